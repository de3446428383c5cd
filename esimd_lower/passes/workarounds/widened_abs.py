"""Defect: the back end folds `abs` into a sign extension (`operandCanBeBaled` in GenXBaling.cpp), where the
most negative number becomes positive and does not wrap to itself. On every device.

Trigger: a sign extension of an absolute value by way of copies and casts. One that reads the value itself is
`abs<Wider>`, which is meant not to wrap.

Why the rewrite is right: it adds zero to the operand. The sum wraps before it is extended.
"""

from esimd_lower._ir.detours import Rewrite
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import COPIES, Body, Cures, Devices, workaround


@workaround()
def widened_abs(body: Body, devices: Devices) -> Cures:
    sources = [call.value for call in body.having("absi", "llvm.abs")]
    absolute = body.reached_from(sources, lambda user, _: user.operation in (*COPIES, "zext", "trunc"))
    for step in body.having("sext", "ashr") if absolute else ():
        if step.operands[0] in absolute and step.operands[0] not in sources:
            yield step, Rewrite(with_opaque_operand, (0,))
