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
    registers_moved: int = 0
    """By a message, as data."""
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

    def counted(self, key: str) -> int:
        return (self.traffic or {}).get(key, 0)


@dataclass
class Loop:
    """The cost of one trip that passes each of its instructions once."""

    file: str | None
    line: int | None
    depth: int
    instructions: int
    messages: int
    bytes: int
    spills: int
    steps: list[int]

    def __str__(self) -> str:
        place = f" at {Place(self.file, self.line)}" if self.file and self.line else ""
        messages = f"{self.messages} message{'s' * (self.messages != 1)}"
        costs = f"{self.instructions} instructions, {messages}, {self.bytes} bytes"
        return f"loop{place}: one trip has {costs}" + (f", {self.spills} spills" if self.spills else "")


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
class Model:
    bound: str | None
    """`memory`, `vector` or `matrix`. None for a GPU without published peaks."""
    text: str
    nanoseconds: dict[str, float]
    threads: int


@dataclass
class Kernel:
    symbol: str
    name: str
    device: str
    instructions: int
    registers: int
    """Those that it touches. The allocator spreads values over more than it needs."""
    register_file: int
    peak_pressure: int | None
    spill_bytes: int
    private_bytes: int
    slm_bytes: int
    threads_per_eu: int
    dpas: int
    estimated_cycles: int | None
    messages: dict[str, int]
    lines: list[Line]
    steps: list[Step]
    kind: str = "esimd"
    local_accessors: int = 0
    executed_instructions: int | None = None
    executed_messages: int | None = None
    moved_bytes: int | None = None
    """To and from global memory, in a profile."""
    cache_lines: int | None = None
    loops: list[Loop] = field(default_factory=list)
    model: Model | None = None
    advice: list[Advice] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        nested = {
            "lines": [dict(vars(line)) for line in self.lines],
            "loops": [
                {key: value for key, value in vars(loop).items() if key != "steps"} for loop in self.loops
            ],
            "model": self.model and asdict(self.model),
            "advice": list(map(asdict, self.advice)),
        }
        return {key: value for key, value in vars(self).items() if key != "steps"} | nested


EXECUTED = {
    "executed_instructions": "executed instructions",
    "executed_messages": "executed messages",
    "cache_lines": "cache lines",
}
MEASURES = {
    **EXECUTED,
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
SHOWN = {key: title for key, title in MEASURES.items() if key != "registers"}


def shown(kernel: Kernel, key: str) -> str | None:
    """A figure, with what it would mislead without."""
    if (value := getattr(kernel, key)) is None:
        return None
    if key == "peak_pressure":
        return f"{value} of {kernel.register_file}"
    if key == "slm_bytes" and kernel.local_accessors:
        return f"{value} + accessors"
    return str(value)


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
