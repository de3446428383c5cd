"""What a check is: an object that is told of each event in a kernel, and may emit code there."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from esimd_lower._checks.extents import Extent
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.operations import Barrier, Fence, MemoryOp, Region
from esimd_lower._ir import Instruction, Value
from esimd_lower._native.abi import Trait
from esimd_lower._native.declarations import LayerFunction
from esimd_lower._semantics.access import Access

Admitted = Mapping[Instruction, Sequence[Value | None]]
"""For each memory operation of an instruction, the lanes that may go ahead. None stands for all."""


class Lanes(NamedTuple):
    """An access at run time."""

    op: MemoryOp
    access: Access
    addresses: Value
    """An i64 for each lane, to be compared with the extent."""
    extent: Extent


class Doubt(NamedTuple):
    arises: Value
    facts: Value | None = None
    """A vector of i64, for the judge."""


class Question(NamedTuple):
    """`doubt(emit, lanes, *arguments)` is the kernel's quick test. Only if it fails is `judge` called."""

    doubt: Callable[..., Doubt]
    judge: LayerFunction
    arguments: tuple[object, ...] = ()
    counts_as_atomic: bool = False


class Instrument:
    """One is made for each kernel. `subjects` are the kernel and the functions that it still calls."""

    traits = Trait(0)

    def __init__(self, subjects: Sequence[Subject]) -> None:
        pass

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        """For all but prefetches, and fixed places inside a variable."""
        return None

    def before_fence(self, step: Step, fence: Fence) -> None:
        pass

    def before_barrier(self, step: Step, barrier: Barrier) -> None:
        pass

    def before_region(self, step: Step, region: Region) -> None:
        pass

    def on_values(self, subject: Subject, admitted: Admitted) -> None:
        """For a check that follows what a function computes. It comes after the other events."""
