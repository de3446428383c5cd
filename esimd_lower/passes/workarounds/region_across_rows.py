"""Defect: the back end joins a region of one row with the region of several rows that it lies in. If it
covers whole rows but starts inside one, each row is read past its end (`combineRegions` in
GenXRegionCollapsing.cpp). On every device.

Trigger: a region that may start inside a row of the one that it is taken from, and may be as long as some
rows. A region with gaps or repeats, like a splat, has a row for each lane when seen in narrower ones.

Why the rewrite is right: it adds zero to the vector between the two, so they are not joined.
"""

import itertools

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Value, editing
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import integers
from esimd_lower.passes.workarounds.opaque import opaque_zero
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_READS, _WRITES = ("rdregioni", "rdregionf"), ("wrregioni", "wrregionf")
_VIEWS = ("bitcast", "zext", "sext", "freeze")


@workaround()
def region_across_rows(body: Body, devices: Devices) -> Cures:
    for step in body.having(*_READS, *_WRITES):
        sources = body.sources_of(step.operands[0], _VIEWS)
        outers = [item for item in sources if item.operation in (*_READS, "shufflevector")]
        region = decode_if_sound(Region, step) if outers else None
        if region and _is_one_row(region) and any(_may_cross(body, region, outer) for outer in outers):
            yield step, Rewrite(_of_copy)


def _is_one_row(region: Region) -> bool:
    is_even = region.width == region.lanes or region.vstride == region.width * region.stride
    return is_even and region.lanes > 1 and region.stride > 0


def _may_cross(body: Body, region: Region, outer: Instruction) -> bool:
    parts = region.vector.lanes / outer.value.lanes  # of the region's lanes, in one of the other's
    width = int(parts * _lanes_in_row(outer, parts))
    if width < 2 or region.lanes * region.stride % width or width % region.stride:
        return False
    size = region.vector.bits // 8
    if isinstance(region.offset, Value):
        return body.may_be_constant_between(region.offset, width * size)
    return region.offset[0] // size % width >= region.stride


def _lanes_in_row(step: Instruction, parts: float) -> int:
    """Zero if it is no region, or one of a single row."""
    if step.opcode == "shufflevector":
        if step.operands[2].is_zero:
            return int(parts > 1)
        lanes = [lane.integer or 0 for lane in step.operands[2].elements or ()]
        strides = [after - before for before, after in itertools.pairwise(lanes)] or [1]
        width, stride = next((n for n, item in enumerate(strides, 1) if item != strides[0]), 0), strides[0]
    elif step.operation in _READS and (outer := decode_if_sound(Region, step)):
        width, stride = outer.width * (outer.width < outer.lanes), outer.stride
    else:
        return 0
    return 1 if parts > 1 and stride != 1 else width


def _of_copy(emit: Emitter, step: Instruction, proceed: Proceed) -> Value:
    """Each lane gets a zero of its own, or a splat would stay one."""
    vector = step.operands[0]
    bits = emit.as_integer(vector)
    zeros = emit.splat(emit.resize(opaque_zero(emit), bits.bits), bits.lanes)
    copy = emit.add(
        bits, emit.and_(zeros, integers(bits.element, (1 + lane % 7 for lane in range(bits.lanes))))
    )
    editing.replace_operand(step, 0, emit.bitcast(copy, vector.type))
    return proceed(step)
