"""A finding, and its words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from esimd_lower._errors import LoweringError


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
        return _describe(self)


class KernelError(LoweringError):
    """A kernel ran, and something was found wrong with it."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = findings

    def __str__(self) -> str:
        return self.message


def _describe(finding: Finding) -> str:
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
