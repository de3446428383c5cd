"""A finding, and its words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from esimd_lower._errors import LoweringError
from esimd_lower._findings.kernel_names import shortened

ERROR, WARNING = "error", "warning"


@dataclass
class Finding:
    kind: str
    """Such as `assertion` or `deadlock`."""
    message: str
    kernel: str
    """Empty for what the host did."""
    site: dict[str, Any]
    """`location`, the user's `callers` above it, and the headers' calls `inlined` below it."""
    details: dict[str, Any]
    global_id: list[int]
    """This and the other ids are those of the first occurrence, in SYCL's order."""
    local_id: list[int]
    group_id: list[int]
    count: int
    severity: str = ERROR
    other_kernels: list[str] = field(default_factory=list)
    """Those that have the same fault at the same line."""

    @property
    def location(self) -> str | None:
        """`file.cpp:LINE` in the user's source. An assertion knows its own even without `-g`."""
        if self.kind == "assertion":
            return f"{self.details['file']}:{self.details['line']}"
        location: str | None = self.site["location"]
        return location

    def __str__(self) -> str:
        return "\n".join(_describe(self))


class KernelError(LoweringError):
    """A kernel ran, and something was found wrong with it."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = findings

    def __str__(self) -> str:
        return self.message


def counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count} {noun}{ending * (count != 1)}"


def related_sites(finding: Finding) -> Iterator[tuple[Mapping[str, Any], str]]:
    """The other places that a finding names, each with what happens there."""
    details = finding.details
    if other := details.get("other"):
        who = _work_item(other) if other["global_id"] else _agent(other["kernel"])
        yield (
            other["site"],
            f"the other access: {other['access']} of {counted(other['size'], 'byte')} by {who}",
        )
    if fence := details.get("fence"):
        yield fence, "this fence does not reach other work-groups"
    if store := details.get("flag_store"):
        yield (
            store,
            "a store to a flag that is polled must be atomic, or have cache_hint_L1<cache_hint::uncached>",
        )
    if origin := details.get("origin"):
        yield origin, f"the undefined value comes from {origin['cause']}"


def _describe(finding: Finding) -> Iterator[str]:
    yield f"{_prefix(finding.location)}{finding.severity}: {finding.kind}: {finding.message}"
    facts = [f"in {_agent(finding.kernel)}" if finding.kernel else "on the host"]
    if finding.other_kernels:
        facts[0] += f" and {counted(len(finding.other_kernels), 'other')}"
    if finding.global_id:
        facts.append(_work_item(vars(finding)))
    if "lane" in finding.details:
        facts.append(f"lane {finding.details['lane']}")
    yield f"  {', '.join(facts)}" + f"; {finding.count} times in all" * (finding.count > 1)
    yield from _chain(finding.site)
    for site, what in related_sites(finding):
        yield f"{_prefix(site['location'])}note: {what}"
        yield from _chain(site)
    if not finding.location and finding.kind != "crash" and (finding.kind != "miscompile" or finding.details):
        yield "  note: add -g to see the source line"


def _prefix(location: str | None) -> str:
    return f"{location}: " if location else ""


def _agent(kernel: str) -> str:
    return f"kernel '{shortened(kernel)}'" if kernel else "a copy or a fill"


def _work_item(ids: Mapping[str, list[int]]) -> str:
    def spell(name: str) -> str:
        return str(ids[name][0]) if len(ids[name]) == 1 else str(tuple(ids[name]))

    return f"work-item {spell('global_id')} (number {spell('local_id')} of group {spell('group_id')})"


def _chain(site: Mapping[str, Any]) -> list[str]:
    """The user's calls above the site, and the headers' below it."""
    callers = [f"    called from {frame['location']}" for frame in site["callers"]]
    inlined = [
        f"    through {frame['function'].partition('<')[0] or 'a lambda'} at {frame['location']}"
        for frame in site["inlined"]
    ]
    return [*callers, *inlined]
