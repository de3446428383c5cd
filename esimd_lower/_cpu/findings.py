"""What kernels reported while they ran. `layer/findings.c` writes it, a file for each process."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esimd_lower._checks.report import describe
from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import decode_text

_IDS = ("global_id", "local_id", "group_id")


@dataclass
class Finding:
    kind: str
    """Such as `assertion` or `deadlock`."""
    message: str
    kernel: str
    site: dict[str, Any]
    """`location`, the user's `callers` above it, and the headers' calls `inlined` below it."""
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
        return describe(self)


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
    files = Path(folder).glob("??????")  # as `mkstemp` names them
    for path in sorted(files, key=lambda path: path.stat().st_mtime_ns):
        for line in decode_text(path.read_bytes()).split("\n")[:-1]:
            count, _, text = line.partition(" ")
            fields = json.loads(text)
            if fields["kind"] == "refusal":
                was_refused = True
                continue
            key = _identity(fields)
            finding = _finding(fields, int(count))
            first = merged.setdefault(key, finding)
            first.count += finding.count if first is not finding else 0
    return Outcome(list(merged.values()), was_refused)


def _identity(fields: dict[str, Any]) -> str:
    """One line of the user's may be many accesses in the headers. Without lines, sites have only numbers."""
    details = fields["details"]
    accesses = [fields | details, *([details["other"]] if "other" in details else [])]
    places = (
        json.dumps(
            [item["site"]["location"] or item["site_number"], item["site"]["callers"], item.get("access")]
        )
        for item in accesses
    )
    return json.dumps([fields["kind"], fields["kernel"], sorted(places)])


def _finding(fields: dict[str, Any], count: int) -> Finding:
    other = fields["details"].get("other", {})
    other.pop("site_number", None)
    for work_item in (fields, other):
        work_item |= {key: work_item[key][: fields["dimensions"]][::-1] for key in _IDS if key in work_item}
    described = {key: fields[key] for key in ("kind", "message", "kernel", "site", "details", *_IDS)}
    return Finding(**described, count=count)
