"""Defect: the back end leaves out the unused lanes in front of an instruction in steps of 4
(`splitDeadElements` in GenXLegalization.cpp). With 64-byte registers a mask can start only at a multiple of
8, so the instruction gets the mask of other lanes. So it does if it is split by the short rows of an operand.

Trigger: an instruction with a mask, unless one of its first four lanes is surely used. An offset that is not
constant proves nothing, as it may become so when a loop is unrolled. Or one of 64-bit lanes that takes rows.

Why the rewrite is right: it only adds a use of the first lane, or adds zero to the rows.
"""

from collections.abc import Iterator

from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.live_lanes import EVERY, LiveLanes
from esimd_lower.passes.workarounds.opaque import keep_alive, with_opaque_operand
from esimd_lower.passes.workarounds.workaround import WRITES, Body, Cures, Devices, has_mask, workaround

_STEP = 4


@workaround(lambda device: device.register_bytes == 64)
def mask_offset(body: Body, devices: Devices) -> Cures:
    live = LiveLanes(body)
    for step, first_lanes in _masked(body, live):
        if not any(live.is_surely_used(step.value, lane) for lane in first_lanes):
            yield step, Rewrite(_using_first_lane)
        is_wide = step.value.bits == 64 and step.operation in ("select", *WRITES)
        for position in range(1, 3 if step.opcode == "select" else 2) if is_wide else ():
            sources = body.sources_of(step.operands[position], ("bitcast", "freeze"))
            if any(_has_short_rows(live, source) for source in sources):
                yield step, Rewrite(with_opaque_operand, (position,))


def _has_short_rows(live: LiveLanes, step: Instruction) -> bool:
    region = live.region(step)[0] if step.operation in ("rdregioni", "rdregionf") else None
    return bool(region and 1 < region.width < min(2 * _STEP, region.lanes))


def _masked(body: Body, live: LiveLanes) -> Iterator[tuple[Instruction, list[int]]]:
    """With the lanes of the result that its first lanes go to, where those are known."""
    for step in body.having("select", "zext", "sext", "uitofp", "sitofp", "ieee.sqrt"):
        source = step.operands[0]
        if source.lanes > _STEP and (source.element == types.I1 or step.stem):
            yield step, list(range(_STEP))
    for step in body.having(*WRITES):
        region, lanes = live.region(step) if has_mask(step) else (None, None)
        if region and region.mask and region.mask.lanes > _STEP and not _is_loaded(body, region.offset):
            yield step, (lanes or [EVERY])[:_STEP]


def _is_loaded(body: Body, offset: Value | tuple[int, ...]) -> bool:
    """Then it stays variable, and the back end takes all lanes of the write for used."""
    step = body.definitions.get(offset.text) if isinstance(offset, Value) else None
    if step and step.opcode in ("zext", "sext", "trunc", "shl", "mul", "add"):
        return _is_loaded(body, step.operands[0])
    return step in body.accesses


def _using_first_lane(emit: Emitter, step: Instruction, proceed: Proceed) -> Value:
    result = proceed(step)
    if step.stem in WRITES:
        keep_alive(emit, result, emit.lane(GENX[step.stem].arguments(step)["offset"], 0))
    else:
        keep_alive(emit, result)
    return result
