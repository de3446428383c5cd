"""Reads what kernels reported while they ran. `findings.c` writes it, a file for each process."""

import collections
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from esimd_lower._checks.findings import ERROR, Finding
from esimd_lower._checks.host_sites import resolved
from esimd_lower._checks.suppressions import Suppression
from esimd_lower._checks.traffic import Profile
from esimd_lower._tools.files import decode_output

_BAD_ADDRESS = ("out-of-bounds", "use-after-free", "not-usm", "region-out-of-bounds")
_IDS = ("global_id", "local_id", "group_id")


@dataclass
class Outcome:
    folded: dict[str, Finding] = field(default_factory=dict)
    """By what makes findings one: their kind, and their lines."""
    suppressed: dict[str, Finding] = field(default_factory=dict)
    checked: collections.Counter[str] = field(default_factory=collections.Counter)
    """The launches of each kernel, by its name."""
    unchecked: collections.Counter[str] = field(default_factory=collections.Counter)
    """Those of ordinary kernels, by symbol."""
    remarks: collections.Counter[tuple[str, str]] = field(default_factory=collections.Counter)
    """Launches, by what there is to say of them and by kernel: `binary` if it was checked as machine code,
    `compared`, `excused` if it differed only as it may, or `uncompared` and the reason."""
    traffic: Profile = field(default_factory=dict)
    was_refused: bool = False
    """Whether the layer refused something, which it has said at the time."""

    @property
    def findings(self) -> list[Finding]:
        return list(self.folded.values())

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == ERROR]

    def with_remark(self, wanted: str) -> collections.Counter[str]:
        return collections.Counter(
            {kernel: count for (remark, kernel), count in self.remarks.items() if remark == wanted}
        )

    @property
    def uncompared(self) -> dict[str, list[str]]:
        """The kernels, by the reason."""
        found: dict[str, list[str]] = {}
        for remark, kernel in self.remarks:
            kind, _, reason = remark.partition(" ")
            if kind == "uncompared":
                found.setdefault(reason, []).append(kernel)
        return found

    def absorb(self, other: "Outcome") -> None:
        for own, new in ((self.folded, other.folded), (self.suppressed, other.suppressed)):
            for key, finding in new.items():
                _fold(own, key, finding)
        self.checked += other.checked
        self.unchecked += other.unchecked
        self.remarks += other.remarks


def read_outcome(folder: str | os.PathLike[str], suppressions: Sequence[Suppression] = ()) -> Outcome:
    """It may be called while the files still grow."""
    return outcome_of((line for path in files_in(folder) for line in lines_of(path)), suppressions)


def outcome_of(lines: Iterable[tuple[int, str]], suppressions: Sequence[Suppression]) -> Outcome:
    outcome = Outcome()
    for count, text in lines:
        fields = json.loads(text)
        if fields["kind"] == "refusal":
            outcome.was_refused = True
        elif fields["kind"] == "traffic":
            place = fields["kernel"], fields["site"].get("file"), fields["site"].get("line")
            outcome.traffic.setdefault(place, collections.Counter())[fields["measure"]] += count
        elif fields["kind"] in ("checked", "unchecked"):
            getattr(outcome, fields["kind"])[fields["kernel"]] += count
        elif "severity" not in fields:
            outcome.remarks[fields["kind"], fields["kernel"]] += count
        else:
            key, finding = _finding(fields, count)
            is_suppressed = any(item.matches(finding) for item in suppressions)
            _fold(outcome.suppressed if is_suppressed else outcome.folded, key, finding)
    return outcome


def files_in(folder: str | os.PathLike[str]) -> list[Path]:
    return sorted(Path(folder).glob("??????"), key=lambda path: path.stat().st_mtime_ns)  # from `mkstemp`


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each whole line's count, and its JSON."""
    for line in decode_output(path.read_bytes()).split("\n")[:-1]:
        count, _, text = line.partition(" ")
        yield int(count), text


def _is_bad_write(finding: Finding) -> bool:
    """Or a copy that was cut short."""
    return finding.kind in _BAD_ADDRESS and finding.details.get("access") != "read"


def is_withheld(finding: Finding) -> bool:
    """Whether some of its accesses were not carried out as a GPU would."""
    return "withheld" in finding.details or _is_bad_write(finding)


def _gravity(finding: Finding) -> tuple[bool, bool]:
    return finding.severity == ERROR, _is_bad_write(finding)


def _fold(found: dict[str, Finding], key: str, new: Finding) -> None:
    """An error stands for the warnings at its line too, and a bad write for the bad reads."""
    old = found.setdefault(key, new)
    if old is not new:
        kept = found[key] = max(old, new, key=_gravity)
        if "withheld" in old.details | new.details:
            kept.details["withheld"] = True
        kernels = dict.fromkeys([old.kernel, *old.other_kernels, new.kernel])
        kept.other_kernels = [name for name in kernels if name != kept.kernel]
        kept.count = old.count + new.count if old.severity == new.severity else kept.count


def _finding(fields: dict[str, Any], count: int) -> tuple[str, Finding]:
    """One line of the user's may be many accesses in the headers. Without lines, sites have only numbers."""
    other, places = fields["details"].get("other"), []
    for access in filter(None, (fields, other)):
        access["site"] = resolved(access["site"])
        access |= {key: access.get(key, [])[: fields["dimensions"]][::-1] for key in _IDS}
        number = access.pop("site_number")
        line = [access["site"]["file"], access["site"]["line"]]
        places.append(json.dumps(line if access["site"]["location"] else [fields["kernel"], number]))
    described = {
        key: fields[key] for key in ("kind", "severity", "message", "kernel", "site", "details", *_IDS)
    }
    return json.dumps([fields["kind"], sorted(places)]), Finding(**described, count=count)
