"""What kernels reported while they ran. `layer/findings.c` writes it, a file for each process."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import decode_text


@dataclass
class Finding:
    kind: str
    """Such as `assertion` or `deadlock`."""
    message: str
    kernel: str
    site: dict[str, Any]
    """`location`, the `inlined` calls below it, and whatever else the translation recorded."""
    details: dict[str, Any]
    global_id: list[int]
    """This and the other ids are those of the first occurrence, in SYCL's order."""
    local_id: list[int]
    group_id: list[int]
    count: int

    @property
    def location(self) -> str | None:
        """`file.cpp:LINE` in the user's source. An assertion knows its own even without `-g`."""
        if self.kind == "assertion":
            return f"{self.details['file']}:{self.details['line']}"
        location: str | None = self.site["location"]
        return location

    def __str__(self) -> str:
        times = f"; {self.count} times in all" if self.count > 1 else ""
        lines = [
            f"{self.location + ': ' if self.location else ''}error: {self.kind}: {self.message}",
            f"  in kernel '{self.kernel}', work-item {self.global_id} of group {self.group_id}{times}",
        ]
        return "\n".join(lines if self.location else [*lines, "  note: add -g to see the source line"])


class KernelError(LoweringError):
    """A kernel ran, and something was found wrong with it."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = findings

    def __str__(self) -> str:
        return self.message


@dataclass
class Outcome:
    findings: list[Finding]
    was_refused: bool
    """Whether the layer refused something, which it has said at the time."""


def read_outcome(folder: str | os.PathLike[str]) -> Outcome:
    """Findings of one kind at one place are merged, across kernels' copies, launches and processes."""
    merged: dict[str, Finding] = {}
    was_refused = False
    for path in sorted(Path(folder).iterdir(), key=lambda path: path.stat().st_mtime_ns):
        for line in decode_text(path.read_bytes()).split("\n")[:-1]:
            count, _, text = line.partition(" ")
            fields = json.loads(text)
            if fields["kind"] == "refusal":
                was_refused = True
                continue
            finding = _finding(fields, int(count))
            # Without a line, sites can only be told apart by their numbers.
            place = finding.location or fields["site_number"]
            first = merged.setdefault(
                json.dumps([finding.kind, finding.kernel, place, finding.site]), finding
            )
            first.count += finding.count if first is not finding else 0
    return Outcome(list(merged.values()), was_refused)


def _finding(fields: dict[str, Any], count: int) -> Finding:
    ids = (fields[key][: fields["dimensions"]][::-1] for key in ("global_id", "local_id", "group_id"))
    global_id, local_id, group_id = ids
    described = (fields["kind"], fields["message"], fields["kernel"], fields["site"], fields["details"])
    return Finding(*described, global_id, local_id, group_id, count)
