"""Defect: if the back end splits an addition with a carry, or a subtraction with a borrow, only the first
part reaches the results. On every device.

Trigger: such an operation that takes several instructions.

Why the rewrite is right: it is the definition. A sum has wrapped if it is less than a term, and a difference
if the first operand is less than the second.
"""

from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.workaround import WITH_CARRY, Body, Cures, Devices, is_split, workaround


@workaround()
def split_carry(body: Body, devices: Devices) -> Cures:
    for call in body.having(*WITH_CARRY):
        if call.type == types.VOID and is_split(call.operands[1], devices):
            yield call, Rewrite(_by_comparing)


def _by_comparing(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    pair, left, right = call.operands
    is_sum = call.stem == WITH_CARRY[0]
    result = emit.add(left, right) if is_sum else emit.sub(left, right)
    carry = emit.compare(result, "<", left) if is_sum else emit.compare(left, "<", right)
    emit.store(result, pair)
    return emit.store(emit.resize(carry, left.bits), emit.offset(pair, types.allocation_size(left.type)))
