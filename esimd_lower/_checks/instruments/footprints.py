from collections.abc import Sequence

from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.operations import Fence, MemoryOp, Space
from esimd_lower._ir import Emitter
from esimd_lower._native import abi


class Footprints(Instrument):
    """Notes the USM that a launch touches, to be compared with what other launches and the host do."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        operations = [item for subject in subjects for step in subject.steps for item in step.operations]
        has_wide_fence = any(isinstance(item, Fence) and not item.is_within_group for item in operations)
        if has_wide_fence and any(
            isinstance(op, MemoryOp) and (op.atomic or op.bypasses_cache) for op in operations
        ):
            self.traits = abi.Trait.MAY_SIGNAL

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        is_noted = op.space is Space.GLOBAL and not self.traits and "volatile" not in step.instruction.flags
        return Question(_is_noted, abi.JUDGE_FOOTPRINT) if is_noted else None


def _is_noted(emit: Emitter, lanes: Lanes) -> Doubt:
    """The judge clears the flag once it has seen enough."""
    return Doubt(emit.compare(lanes.extent._replace(may_change=True).read(emit, "is_noted"), "!=", 0))
