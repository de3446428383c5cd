"""Reads what kernels reported while they ran. `findings.c` writes it, a file for each process."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esimd_lower._checks.findings import Finding
from esimd_lower._tools.files import decode_text

_IDS = ("global_id", "local_id", "group_id")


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
