"""Defect: whether `abs` of the most negative number wraps before a sign extension depends on whether the back
end folds the two (`operandCanBeBaled` in GenXBaling.cpp). It does so across copies, where the source has
wrapped. It does not where it emulates 64-bit integers, although `abs<int64_t>` is meant not to wrap.

Trigger: a sign extension of an absolute value, by way of copies and casts, or directly to 64 bits.

Why the rewrite is right: the first gets zero added to its operand, and the sum wraps. The second is extended
with zeros, as an absolute value has no sign.
"""

from esimd_lower._ir import Emitter, Instruction, Value
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import COPIES, Body, Cures, Devices, workaround


@workaround()
def widened_abs(body: Body, devices: Devices) -> Cures:
    sources = [call.value for call in body.having("absi", "llvm.abs")]
    absolute = body.reached_from(sources, lambda user, _: user.operation in (*COPIES, "zext", "trunc"))
    for step in body.having("sext", "ashr") if absolute else ():
        if step.operands[0] in absolute and step.operands[0] not in sources:
            yield step, Rewrite(with_opaque_operand, (0,))
        elif step.operands[0] in sources and step.opcode == "sext" and step.value.bits == 64:
            yield step, Rewrite(_without_sign)


def _without_sign(emit: Emitter, step: Instruction, _: Proceed) -> Value:
    return emit.resize(step.operands[0], 64)
