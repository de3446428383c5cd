"""Defect: the back end splits an instruction of two lanes whose regions are not aligned
(`fixUnalignedRegions` in HWConformity.cpp). The second half may get a wrong operand. On every device.

Trigger: a region that ends in two lanes of its own, and is written at a variable offset. On dg2 the back
end makes such a write for the data of a message with two lanes.

Why the rewrite is right: it writes the last lanes one by one, or adds zero to the operand.
"""

from esimd_lower._genx.decode import decode_as, decode_if_sound
from esimd_lower._genx.devices import Feature
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import TRUE, i32, undefined
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_OFFSET = 5  # the operand of a write


@workaround()
def two_lane_split(body: Body, devices: Devices) -> Cures:
    if any(Feature.INTEGERS_64 not in device.features for device in devices):
        for message, op in body.accesses.items():
            is_padded = op.is_message and op.place.lanes == 2 and op.elements > 1
            for data in (item for item in (*op.data, op.old) if is_padded and item and item.is_local):
                yield message, Rewrite(with_opaque_operand, (message.operands.index(data),))
    for step in body.having("wrregioni", "wrregionf"):
        region = decode_if_sound(Region, step) if step.operands[1].lanes & 2 else None
        if region and not region.mask and _is_at_risk(region, step.operands[_OFFSET]):
            yield step, Rewrite(_lane_by_lane)


def _is_at_risk(region: Region, offset: Value) -> bool:
    is_one_row = region.width in (1, region.lanes)
    return is_one_row and not types.is_vector(offset.type) and offset.is_local


def _lane_by_lane(emit: Emitter, write: Instruction, _: Proceed) -> Value:
    region, (vector, values) = decode_as(Region, write)[0], write.operands[:2]
    step, whole = region.vstride if region.width == 1 else region.stride, region.lanes // 4 * 4
    for lanes in filter(None, (range(whole), *(range(n, n + 1) for n in range(whole, region.lanes)))):
        offset = emit.add(write.operands[_OFFSET], lanes[0] * step * vector.bits // 8)
        shape = i32(0), i32(len(lanes)), i32(step)
        part = emit.shuffle(values, lanes)
        vector = GENX[write.stem].call(
            emit, vector.type, vector, part, *shape, offset, undefined(types.I32), TRUE
        )
    return vector
