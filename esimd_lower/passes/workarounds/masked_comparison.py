"""Defect: in a function that `invoke_simd` calls, only the sub-group's lanes are on. So the back end marks
its instructions to ignore that mask, but forgets the parts of a comparison that it has split
(`getExecMaskFromWrPredRegion` in GenXCisaBuilder.cpp). Lanes beyond the sub-group are not compared.

Trigger: a comparison that takes several instructions. Only 16 or 32 lanes are cured: the back end
splits whatever makes a mask of another length.

Why the rewrite is right: it compares the same lanes in parts that need no split, and makes the mask from
their bits, with zero added.
"""

from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import opaque_zero
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_PART = 8  # lanes: the least sub-group


@workaround()
def masked_comparison(body: Body, devices: Devices) -> Cures:
    register = min(device.register_bytes for device in devices)
    for step in body.having("icmp", "fcmp"):
        left = step.operands[0]
        if left.element in types.NUMBERS and left.lanes in (16, 32):
            is_split = left.size > 2 * register or left.lanes > register // 2
            if is_split and body.may_be_invoked:
                yield step, Rewrite(_in_parts)


def _in_parts(emit: Emitter, step: Instruction, _: Proceed) -> Value:
    lanes, relation, bits = step.operands[0].lanes, " ".join(step.flags), opaque_zero(emit)
    for first in range(0, lanes, _PART):
        left, right = (emit.shuffle(item, range(first, first + _PART)) for item in step.operands)
        holds = emit.compare_by(relation, left, right)
        bits = emit.add(bits, emit.shl(emit.resize(emit.pack(holds), 32), first))
    return emit.bitcast(emit.resize(bits, lanes), step.type)
