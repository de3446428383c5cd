"""Defect: DPAS reads its matrix A in place if that is a part of a vector, and aligned like one of its rows.
But the test compares an offset in bytes with a number of elements (`isRegionOKForIntrinsic` in
GenXBaling.cpp). So the kernel does not build. On every device.

Trigger: A is a part of a vector, from an offset that may be constant and no multiple of a row.

Why the rewrite is right: it adds zero to A. The sum has a variable of its own.
"""

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.dpas import Shape
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Value
from esimd_lower._ir.detours import Rewrite
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_POSITION_OF_A = {"dpas2": 2, "dpasw": 2, "dpas.nosrc0": 1, "dpasw.nosrc0": 1}


@workaround()
def dpas_alignment(body: Body, devices: Devices) -> Cures:
    for call in body.having(*_POSITION_OF_A):
        shape, position = Shape.of_call(call), _POSITION_OF_A[call.stem]
        if not _is_aligned(body, call.operands[position], shape.bytes_of_a // shape.rows):
            yield call, Rewrite(with_opaque_operand, (position,))


def _is_aligned(body: Body, value: Value, size: int) -> bool:
    for step in body.sources_of(value, ("bitcast", "freeze", "rdregioni", "rdregionf", "shufflevector")):
        if step.opcode == "shufflevector":
            first = (step.operands[2].elements or [step.operands[2]])[0].integer or 0
            if first * step.value.bits // 8 % size:
                return False
        region = decode_if_sound(Region, step) if step.operation.startswith("rdregion") else None
        if region and body.may_be_constant_between(region.offset, size):
            return False
    return True
