from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Emitter
from esimd_lower._native import abi


class Bounds(Instrument):
    """An access must lie inside the live allocation that its pointer came from."""

    def before_access(self, step: Step, op: MemoryOp) -> Question:
        return Question(_may_be_outside, abi.JUDGE_BOUNDS)


def _may_be_outside(emit: Emitter, lanes: Lanes) -> Doubt:
    limit, size, count = lanes.extent.read(emit, "limit"), lanes.access.bytes, lanes.addresses.lanes
    starts = emit.select(emit.compare(limit, ">=", size), emit.add(emit.sub(limit, size), 1), 0)
    offsets = emit.sub(lanes.addresses, emit.splat(lanes.extent.read(emit, "start"), count))
    return Doubt(
        emit.any(emit.and_(lanes.access.mask, emit.compare(offsets, ">=", emit.splat(starts, count))))
    )
