from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Emitter, Value
from esimd_lower._ir.values import FALSE
from esimd_lower._native import abi


class Bounds(Instrument):
    """An access must lie inside the live allocation that its pointer came from. If nothing uses what a
    load gives, the back end deletes it, so that is only a warning."""

    def before_access(self, step: Step, op: MemoryOp) -> Question:
        return Question(
            _may_be_outside, abi.JUDGE_BOUNDS, (None if step.is_unused == FALSE else step.is_unused,)
        )


def _may_be_outside(emit: Emitter, lanes: Lanes, is_unused: Value | None) -> Doubt:
    limit, size, count = lanes.extent.read(emit, "limit"), lanes.access.bytes, lanes.addresses.lanes
    starts = emit.select(emit.compare(limit, ">=", size), emit.add(emit.sub(limit, size), 1), 0)
    offsets = emit.sub(lanes.addresses, emit.splat(lanes.extent.read(emit, "start"), count))
    return Doubt(
        emit.any(emit.and_(lanes.access.mask, emit.compare(offsets, ">=", emit.splat(starts, count)))),
        is_unused and emit.as_vector(emit.resize(is_unused, 64)),
    )
