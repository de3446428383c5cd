from collections.abc import Sequence

from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.operations import Barrier, Fence, MemoryOp
from esimd_lower._ir import Emitter
from esimd_lower._native import abi
from esimd_lower._semantics import state


class Races(Instrument):
    """Two work-items must not touch one byte, unless both read, both are atomic, or something orders them.

    That can be a barrier, of which the scheduler tells the C. Or it is a hand-over: a fence, and then an
    atomic that the other work-item reads.
    """

    def __init__(self, subjects: Sequence[Subject]) -> None:
        steps = [step for subject in subjects for step in subject.steps]
        operations = [operation for step in steps for operation in step.operations]
        has_fence = any(isinstance(item, Fence) for item in operations)
        self._hands_over = has_fence and any(step.reads_flag for step in steps)
        if self._hands_over or any(
            isinstance(item, Barrier) and (item.id or item.spans_groups) for item in operations
        ):
            self.traits = abi.Trait.ORDERS_PAIRS

    def before_fence(self, step: Step, fence: Fence) -> None:
        if self._hands_over:
            state.call_host(
                step.emit, abi.NOTE_FENCE, int(abi.Reach.SLM if fence.is_for_slm_only else abi.Reach.ALL)
            )

    def before_access(self, step: Step, op: MemoryOp) -> Question:
        if self._hands_over and step.reads_flag:
            state.call_host(Emitter(after=step.instruction), abi.NOTE_ACQUIRE)
        return Question(_may_race, abi.JUDGE_RACES)


def _may_race(emit: Emitter, lanes: Lanes) -> Doubt:
    return Doubt(emit.compare(lanes.extent.read(emit, "may_race"), "!=", 0))
