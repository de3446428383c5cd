"""What `esimd-run` says of findings: while the program runs, and when it has ended."""

import argparse
import signal
import sys
from pathlib import Path

from esimd_lower._findings import report, suppressions, traffic
from esimd_lower._findings.finding import Finding
from esimd_lower._findings.outcome import Outcome, read_outcome
from esimd_lower._findings.records import files_in
from esimd_lower._tools.files import write_atomically


class Reporter:
    def __init__(self, folder: Path, program: str, options: argparse.Namespace) -> None:
        self._folder, self._program, self._options = folder, program, options
        self.suppressions = [
            item for path in options.suppress for item in suppressions.read_suppressions(path)
        ]
        self._sizes: list[int] = []
        self._is_due = False
        self._shown: dict[str, Finding] = {}

    def look(self) -> None:
        """Print what was new at the last look. Waiting for one look lets a short launch finish its count."""
        if self._is_due:
            self._show(read_outcome(self._folder, self.suppressions))
        sizes = sorted(path.stat().st_size for path in files_in(self._folder))
        self._sizes, self._is_due = sizes, sizes != self._sizes

    def _show(self, outcome: Outcome) -> None:
        for key, finding in outcome.folded.items():
            if key not in self._shown or self._shown[key].message != finding.message:
                self._shown[key] = finding
                print(finding, file=sys.stderr, flush=True)

    def conclude(self, status: int) -> int:
        """The status with which to end."""
        options, outcome = self._options, read_outcome(self._folder, self.suppressions)
        self._show(outcome)
        for key, finding in outcome.folded.items():
            if finding.count != self._shown[key].count:
                place = f"{finding.location}: " if finding.location else ""
                print(f"{place}note: {finding.kind}: {finding.count} times in all", file=sys.stderr)
        if options.profile == "":
            print(*traffic.as_text(outcome.traffic), sep="\n", file=sys.stderr)
        elif options.profile:
            write_atomically(options.profile, traffic.as_json(outcome.traffic))
        advice = "build with -g and run with 'esimd-run --check' to find the line"
        crashes = outcome.crashes(None if options.check else advice)
        for line in (*report.summary(outcome, options.check, options.mode), *crashes):
            print(f"esimd-run: {line}", file=sys.stderr)
        self._write_files(outcome)
        failing = outcome.findings if options.warnings_as_errors else outcome.errors
        # A refusal reaches the program as an exception. One that it does not catch ends in `abort`.
        return 1 if failing or crashes or (outcome.was_refused and status == -signal.SIGABRT) else status

    def _write_files(self, outcome: Outcome) -> None:
        options = self._options
        if options.check_json is not None:
            write_atomically(options.check_json, report.as_json(outcome, options.check))
        if options.check_sarif is not None:
            from esimd_lower._findings.sarif import as_sarif

            write_atomically(options.check_sarif, as_sarif(outcome, self._program))
        if (path := options.write_suppressions) is not None:
            suppressions.add_to_file(path, outcome.findings)
