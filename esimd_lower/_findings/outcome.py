"""What a run has found and counted."""

import collections
import json
import os
import signal
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from esimd_lower._errors import LoweringError
from esimd_lower._findings.finding import ERROR, WARNING, Finding
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.kinds import KINDS
from esimd_lower._findings.records import Record, files_in, ids_of, records_in
from esimd_lower._findings.sites import site_of
from esimd_lower._findings.suppressions import Suppression
from esimd_lower._findings.traffic import Profile
from esimd_lower._native.records import REMARKS

_SAID_OF_LAUNCHES = {
    "CHECKED_AS_BINARY": "binary",
    "COMPARED": "compared",
    "EXCUSED": "excused",
    "DECLINED": "declined ",
    "UNCOMPARED": "uncompared ",
    "UNCOMPARED_WITHOUT_IR": "uncompared its binary has no SPIR-V",
    "UNCOMPARED_VARYING": "uncompared its course depends on rounding, on order or on undefined values",
    "UNCOMPARED_UNBUILT": "uncompared it cannot be built",
    "UNCOMPARED_WITH_ERRORS": "uncompared its IR has errors",
    "UNCOMPARED_TOO_LARGE": "uncompared it writes more than 512 MiB",
    "UNCOMPARED_AGAIN": "uncompared an earlier launch has differed",
}


@dataclass
class Outcome:
    folded: dict[str, Finding] = field(default_factory=dict)
    """By what makes findings one: their kind, and their lines."""
    suppressed: dict[str, Finding] = field(default_factory=dict)
    checked: collections.Counter[str] = field(default_factory=collections.Counter)
    """The launches of each kernel, by its name."""
    unchecked: collections.Counter[str] = field(default_factory=collections.Counter)
    """Those of the kernels that the runtime has run, by symbol."""
    remarks: collections.Counter[tuple[str, str]] = field(default_factory=collections.Counter)
    """Launches, by what there is to say of them and by kernel: `binary` if it was checked as machine code,
    `compared`, `excused` if it differed only as it may, or `uncompared` and the reason. `declined` and its
    reason is said of a symbol."""
    traffic: Profile = field(default_factory=dict)
    was_refused: bool = False
    """Whether the layer refused something, which it has said at the time."""
    suspects: dict[int, list[str]] = field(default_factory=dict)
    """For each signal that has ended a process, the symbols of the kernels that were running."""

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

    def reasons(self, wanted: str) -> dict[str, list[str]]:
        """The kernels with this remark, by its reason."""
        found: dict[str, list[str]] = {}
        for remark, kernel in self.remarks:
            kind, _, reason = remark.partition(" ")
            if kind == wanted:
                found.setdefault(reason, []).append(kernel)
        return found

    def crashes(self, note: str | None) -> list[LoweringError]:
        if not self.suspects:
            return []
        from esimd_lower._ir.names import readable  # which loads LLVM

        errors = []
        for number, symbols in self.suspects.items():
            first, *others = dict.fromkeys(shortened(readable(symbol)) for symbol in symbols)
            message = f"it crashed with {signal.Signals(number).name} ({signal.strsignal(number)})"
            message += "".join(f", or '{other}' did, which ran at the same time" for other in others)
            errors.append(LoweringError(message, kernel=first, note=note))
        return errors

    def absorb(self, other: "Outcome") -> None:
        for own, new in ((self.folded, other.folded), (self.suppressed, other.suppressed)):
            for key, finding in new.items():
                _fold(own, key, finding)
        self.checked += other.checked
        self.unchecked += other.unchecked
        self.remarks += other.remarks


def read_outcome(folder: str | os.PathLike[str], suppressions: Sequence[Suppression] = ()) -> Outcome:
    """It may be called while the files still grow."""
    return outcome_of(
        (item for path in files_in(folder) for item in records_in(path.read_bytes())), suppressions
    )


def outcome_of(records: Iterable[Record], suppressions: Sequence[Suppression]) -> Outcome:
    outcome = Outcome()
    for record in records:
        if record.problem in REMARKS:
            _note(outcome, record)
        elif finding := _finding(record):
            is_suppressed = any(item.matches(finding) for item in suppressions)
            _fold(outcome.suppressed if is_suppressed else outcome.folded, _key(finding, record), finding)
    return outcome


def _note(outcome: Outcome, record: Record) -> None:
    problem, kernel = record.problem, record.own.kernel
    if problem == "REFUSED":
        outcome.was_refused = True
    elif problem == "SIGNAL":
        outcome.suspects.setdefault(record.facts.number, []).append(kernel)
    elif problem == "TRAFFIC":
        site = site_of(record.own.site)
        outcome.traffic.setdefault((kernel, site["file"], site["line"]), collections.Counter()).update(
            vars(record.facts)
        )
    elif problem in ("CHECKED", "UNCHECKED"):
        getattr(outcome, problem.lower())[kernel] += record.count
    else:
        outcome.remarks[_SAID_OF_LAUNCHES[problem] + record.text, kernel] += record.count


def _is_bad_write(finding: Finding) -> bool:
    """Or a copy that was cut short."""
    return KINDS[finding.kind].is_bad_address and finding.details.get("access") != "read"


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


def _finding(record: Record) -> Finding | None:
    from esimd_lower._findings.wording import words_for  # which a clean run need not load

    if not (words := words_for(record)):
        return None
    own, severity = record.own, WARNING if record.is_warning else ERROR
    ids = ids_of(record, own)
    return Finding(
        words.kind,
        words.message,
        own.kernel,
        site_of(own.site),
        words.details,
        ids["global_id"],
        ids["local_id"],
        ids["group_id"],
        record.count,
        severity,
    )


def _key(finding: Finding, record: Record) -> str:
    """One line of the user's may be many accesses in the headers. Without lines, sites have only numbers."""
    sides = [(finding.site, record.own)]
    sides += [(finding.details["other"]["site"], record.other)] if "other" in finding.details else []
    places = (
        [site["file"], site["line"]] if site["location"] else [finding.kernel, side.site_number]
        for site, side in sides
    )
    return json.dumps([finding.kind, sorted(map(json.dumps, places))])
