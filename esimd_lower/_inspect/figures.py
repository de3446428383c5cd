"""What is known of a kernel. docs/inspect.md describes its JSON."""

import collections
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

JSON_VERSION = 1


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file.rpartition('/')[2]}:{self.line}"


@dataclass
class Step:
    """One instruction of the GPU."""

    text: str
    place: Place | None
    label: str = ""
    message: str | None = None
    is_spill: bool = False
    """A store to scratch memory, or the load that brings it back."""
    is_in_loop: bool = False
    origin: int | None = None
    """The number of the vISA instruction that it comes from."""
    pressure: int | None = None


@dataclass
class Line:
    file: str
    line: int
    instructions: int
    messages: int
    spills: int
    pressure: int | None
    traffic: dict[str, int] | None = None
    """From `esimd-run --profile`."""

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)


@dataclass
class Advice:
    kind: str
    text: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{Place(self.file, self.line)}: " if self.file and self.line else ""
        return f"{place}advice: {self.kind}: {self.text}"


@dataclass
class Kernel:
    symbol: str
    name: str
    device: str
    instructions: int
    registers: int
    """Those that it uses."""
    register_file: int
    peak_pressure: int | None
    spill_bytes: int
    private_bytes: int
    slm_bytes: int
    threads_per_eu: int
    dpas: int
    estimated_cycles: int
    messages: dict[str, int]
    lines: list[Line]
    steps: list[Step]
    advice: list[Advice] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        nested = {"lines": list(map(asdict, self.lines)), "advice": list(map(asdict, self.advice))}
        return {key: value for key, value in vars(self).items() if key != "steps"} | nested


MEASURES = {
    "instructions": "instructions",
    "registers": "registers",
    "peak_pressure": "peak pressure",
    "spill_bytes": "spilled bytes",
    "private_bytes": "private bytes",
    "slm_bytes": "SLM bytes",
    "threads_per_eu": "threads per EU",
    "dpas": "DPAS",
    "estimated_cycles": "estimated cycles",
}
"""The numbers of a kernel that can be compared and limited, with their titles."""


def lines_of(steps: list[Step]) -> list[Line]:
    by_place = collections.defaultdict(list)
    for step in steps:
        if step.place:
            by_place[step.place].append(step)
    return [
        Line(
            *place,
            len(own),
            sum(bool(step.message) for step in own),
            sum(step.is_spill for step in own),
            max((step.pressure for step in own if step.pressure is not None), default=None),
        )
        for place, own in sorted(by_place.items())
    ]
