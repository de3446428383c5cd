"""Defect: in a function that `invoke_simd` calls, only the sub-group's lanes are on. So the back end marks
its instructions to ignore that mask, but forgets the parts of a comparison that it has split
(`getExecMaskFromWrPredRegion` in GenXCisaBuilder.cpp). Lanes beyond the sub-group are not compared.

Trigger: a comparison that takes several instructions. A shorter one does too if an operand has a stride.

Why the rewrite is right: it compares the same lanes in parts that need no split. It makes the mask from
their bits. Zero is added to an operand and to the mask. The operands of a shorter one are combined with
zero, which packs them.
"""

from esimd_lower._ir import PURE, Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import i32
from esimd_lower.passes.workarounds.opaque import opaque_copy, opaque_zero, with_or_zero
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_PART = 8  # lanes: the least sub-group
_MOST_LANES = 32  # of a flag register


@workaround()
def masked_comparison(body: Body, devices: Devices) -> Cures:
    register = min(device.register_bytes for device in devices)
    for step in body.having("icmp", "fcmp"):
        left = step.operands[0]
        if left.element not in types.NUMBERS or left.lanes <= _PART or not body.may_be_invoked:
            continue
        lanes = min(1 << left.lanes.bit_length() - 1, _MOST_LANES)
        if lanes * left.bits > 16 * register or lanes > register // 2:
            yield step, Rewrite(_in_parts)
        else:
            variable = tuple(place for place, item in enumerate(step.operands) if item.is_local)
            yield step, Rewrite(with_or_zero, variable)


def _in_parts(emit: Emitter, step: Instruction, _: Proceed) -> Value:
    lanes, relation = step.operands[0].lanes, " ".join(step.flags)
    word = 16 if lanes <= 16 else _MOST_LANES
    words = []
    for start in range(0, lanes, word):
        bits = opaque_zero(emit)
        for first in range(start, min(start + word, lanes), _PART):
            chosen = [min(lane, lanes - 1) for lane in range(first, first + _PART)]
            left, right = (emit.shuffle(item, chosen) for item in step.operands)
            holds = emit.compare_by(relation, opaque_copy(emit, left), right)  # or LLVM joins the parts again
            bits = emit.add(bits, emit.shl(emit.resize(emit.pack(holds), 32), first - start))
        words.append(emit.resize(bits, word))
    packed = emit.join([emit.as_vector(bits) for bits in words]) if words[1:] else words[0]
    mask = emit.bitcast(packed, types.vector(word * len(words), types.I1))
    if mask.lanes == lanes:
        return mask
    name = f"llvm.genx.rdpredregion.{types.suffix(step.type)}.{types.suffix(mask.type)}"
    return emit.call(name, step.type, mask, i32(0), attributes=PURE)
