"""The summary of a run, and its findings as JSON. docs/checks.md describes the format."""

import json
from collections.abc import Sequence
from typing import Any

from esimd_lower._checks.findings import Finding

JSON_VERSION = 1


def total(findings: Sequence[Finding]) -> str:
    occurrences = sum(finding.count for finding in findings)
    return (
        f"{len(findings)} finding{'s' * (len(findings) != 1)}, "
        f"{occurrences} occurrence{'s' * (occurrences != 1)} in total"
    )


def as_json(findings: Sequence[Finding]) -> bytes:
    report = {
        "version": JSON_VERSION,
        "total": len(findings),
        "occurrences": sum(finding.count for finding in findings),
        "findings": [_record(finding) for finding in findings],
    }
    return json.dumps(report, indent=2).encode() + b"\n"


def _record(finding: Finding) -> dict[str, Any]:
    record = {
        "kind": finding.kind,
        "message": finding.message,
        "kernel": finding.kernel,
        "count": finding.count,
        **finding.site,
        "location": finding.location,
        "global_id": finding.global_id,
        "local_id": finding.local_id,
        "group_id": finding.group_id,
        **finding.details,
    }
    if other := finding.details.get("other"):
        record["other"] = other["site"] | {key: value for key, value in other.items() if key != "site"}
    return record
