"""Defect: `abs` of a constant vector negates all its lanes if any is negative (`processMainInst` in
GenXBaling.cpp). On every device.

Trigger: any `abs` of an integer vector, as its operand may become constant when a loop is unrolled.

Why the rewrite is right: `x < 0 ? 0 - x : x` is the definition, also for the lowest number. LLVM folds that
for a constant, and otherwise makes an `abs` of it again.
"""

from esimd_lower._ir import Emitter, Instruction, Value
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround


@workaround()
def abs_of_constant(body: Body, devices: Devices) -> Cures:
    return ((call, Rewrite(_by_choice)) for call in body.having("absi", "llvm.abs") if call.value.lanes > 1)


def _by_choice(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    value = call.operands[0]
    return emit.select(emit.compare(value, "<", 0, signed=True), emit.negate(value), value)
