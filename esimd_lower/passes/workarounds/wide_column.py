"""Defect: the back end mishandles 64-bit lanes that lie 32 bytes apart. Where it splits their move, the parts
get wrong operands, and a write with a mask crashes it. On every device.

Trigger: a write of such a region, or a read at a variable offset.

Why the rewrite is right: it moves the same lanes one by one. Under a mask, it first chooses between the new
and the old ones.
"""

from collections.abc import Iterator

from esimd_lower._genx.decode import decode_as, decode_if_sound
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import TRUE, constant, i32, undefined
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_STRIDE = 4  # lanes
_ONE_LANE = i32(0), i32(1), i32(0)


@workaround()
def wide_column(body: Body, devices: Devices) -> Cures:
    for step in body.having("wrregioni", "wrregionf", "rdregioni", "rdregionf"):
        region = decode_if_sound(Region, step) if step.value.bits == 64 else None
        if (
            region
            and region.lanes > 1
            and not region.is_indirect
            and region.steps[1] == _STRIDE
            and (region.values or isinstance(region.offset, Value))
        ):
            yield step, Rewrite(_lane_by_lane)


def _offsets(emit: Emitter, region: Region) -> Iterator[Value]:
    for step in region.steps:
        if isinstance(region.offset, Value):
            yield emit.add(emit.lane(region.offset, 0), 8 * step)
        else:
            yield constant(types.I16, region.offset[0] + 8 * step)


def _lane_by_lane(emit: Emitter, step: Instruction, _: Proceed) -> Value:
    region, unknown = decode_as(Region, step)[0], undefined(types.I32)
    read, write = (GENX[f"{way}region{step.stem[-1]}"] for way in ("rd", "wr"))
    vector, offsets = region.vector, list(_offsets(emit, region))
    lanes = (
        read.call(emit, types.vector(1, vector.element), vector, *_ONE_LANE, at, unknown) for at in offsets
    )
    if not region.values:
        return opaque_copy(emit, emit.join(list(lanes)))
    new = (
        emit.select(region.mask, region.values, opaque_copy(emit, emit.join(list(lanes))))
        if region.mask
        else region.values
    )
    new = opaque_copy(emit, new)
    for lane, at in enumerate(offsets):
        vector = write.call(
            emit, vector.type, vector, emit.shuffle(new, [lane]), *_ONE_LANE, at, unknown, TRUE
        )
    return vector
