"""Findings for people, and for programs. docs/checks.md describes both forms."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from esimd_lower._cpu.findings import Finding

JSON_VERSION = 1


def describe(finding: "Finding") -> str:
    details, place = finding.details, f"{finding.location}: " if finding.location else ""
    who = _work_item(finding.global_id, finding.local_id, finding.group_id)
    lane = f", lane {details['lane']}" if "lane" in details else ""
    times = f"; {finding.count} times in all" if finding.count > 1 else ""
    lines = [
        f"{place}error: {finding.kind}: {finding.message}",
        f"  in kernel '{finding.kernel}', {who}{lane}{times}",
        *_chain(finding.site),
    ]
    if other := details.get("other"):
        place = f"{other['site']['location']}: " if other["site"]["location"] else ""
        who = _work_item(other["global_id"], other["local_id"], other["group_id"])
        size = f"{other['size']} byte{'s' * (other['size'] != 1)}"
        lines += [
            f"{place}note: the other access: {other['access']} of {size} by {who}",
            *_chain(other["site"]),
        ]
    return "\n".join(lines if finding.location else [*lines, "  note: add -g to see the source line"])


def total(findings: Sequence["Finding"]) -> str:
    occurrences = sum(finding.count for finding in findings)
    return (
        f"{len(findings)} finding{'s' * (len(findings) != 1)}, "
        f"{occurrences} occurrence{'s' * (occurrences != 1)} in total"
    )


def as_json(findings: Sequence["Finding"]) -> bytes:
    report = {
        "version": JSON_VERSION,
        "total": len(findings),
        "occurrences": sum(finding.count for finding in findings),
        "findings": [_record(finding) for finding in findings],
    }
    return json.dumps(report, indent=2).encode() + b"\n"


def _record(finding: "Finding") -> dict[str, Any]:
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


def _work_item(global_id: list[int], local_id: list[int], group_id: list[int]) -> str:
    def spell(numbers: list[int]) -> str:
        return str(numbers[0]) if len(numbers) == 1 else str(tuple(numbers))

    return f"work-item {spell(global_id)} (number {spell(local_id)} of group {spell(group_id)})"


def _chain(site: Mapping[str, Any]) -> list[str]:
    """The user's calls above the site, and the headers' below it."""
    callers = [f"    called from {frame['location']}" for frame in site["callers"]]
    inlined = [
        f"    through {frame['function'].partition('<')[0] or 'a lambda'} at {frame['location']}"
        for frame in site["inlined"]
    ]
    return [*callers, *inlined]
