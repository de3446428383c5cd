"""What `esimd-run` says of findings: while the program runs, and when it has ended."""

import argparse
import signal
import sys
from pathlib import Path

from esimd_lower._checks import report, suppressions, traffic
from esimd_lower._checks.findings import Finding
from esimd_lower._checks.outcome import Outcome, read_outcome
from esimd_lower._tools.files import write_atomically


class Reporter:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self._folder, self._options = folder, options
        self._suppressions = [
            item for path in options.suppress for item in suppressions.read_suppressions(path)
        ]
        self._sizes: list[int] = []
        self._is_due = False
        self._shown: dict[str, Finding] = {}

    def look(self) -> None:
        """Print what was new at the last look. Waiting for one look lets a short launch finish its count."""
        if self._is_due:
            self._show(read_outcome(self._folder, self._suppressions))
        sizes = sorted(path.stat().st_size for path in self._folder.glob("??????"))
        self._sizes, self._is_due = sizes, sizes != self._sizes

    def _show(self, outcome: Outcome) -> None:
        for key, finding in outcome.folded.items():
            if key not in self._shown or self._shown[key].message != finding.message:
                self._shown[key] = finding
                print(finding, file=sys.stderr, flush=True)

    def conclude(self, status: int) -> int:
        """The status with which to end."""
        options, outcome = self._options, read_outcome(self._folder, self._suppressions)
        self._show(outcome)
        for key, finding in outcome.folded.items():
            if finding.count != self._shown[key].count:
                place = f"{finding.location}: " if finding.location else ""
                print(f"{place}note: {finding.kind}: {finding.count} times in all", file=sys.stderr)
        if options.profile == "":
            print(*traffic.as_text(outcome.traffic), sep="\n", file=sys.stderr)
        elif options.profile:
            write_atomically(options.profile, traffic.as_json(outcome.traffic))
        crashes = self._crashes()
        for line in (*report.summary(outcome, options.check, options.mode), *crashes):
            print(f"esimd-run: {line}", file=sys.stderr)
        self._write_files(outcome)
        failing = outcome.findings if options.warnings_as_errors else outcome.errors
        # A refusal reaches the program as an exception. One that it does not catch ends in `abort`.
        return 1 if failing or crashes or (outcome.was_refused and status == -signal.SIGABRT) else status

    def _crashes(self) -> list[str]:
        if not any(self._folder.glob("crash-*")):
            return []
        from esimd_lower._cpu.crashes import read_crashes  # which loads LLVM

        return list(map(str, read_crashes(self._folder, was_checked=bool(self._options.check))))

    def _write_files(self, outcome: Outcome) -> None:
        options = self._options
        for path, render in ((options.check_json, report.as_json), (options.check_sarif, report.as_sarif)):
            if path is not None:
                write_atomically(path, render(outcome, options.check))
        if (path := options.write_suppressions) is not None:
            suppressions.add_to_file(path, outcome.findings)
