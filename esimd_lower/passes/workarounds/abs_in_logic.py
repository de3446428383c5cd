"""Defect: the back end folds `abs` into an extension, and that into whatever reads it (`operandCanBeBaled` in
GenXBaling.cpp). A logic instruction cannot take it, so the kernel does not build. On every device.

Trigger: `and`, `or` or `xor` of an absolute value, also through casts. The back end makes its own extensions.

Why the rewrite is right: it adds zero to the operand. A sum can take `abs`.
"""

from esimd_lower._ir.detours import Rewrite
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import COPIES, Body, Cures, Devices, workaround

_CARRIERS = {*COPIES, "zext", "sext", "trunc"}


@workaround()
def abs_in_logic(body: Body, devices: Devices) -> Cures:
    sources = (call.value for call in body.having("absi", "llvm.abs"))
    absolute = body.reached_from(sources, lambda user, _: user.operation in _CARRIERS)
    for step in body.having("and", "or", "xor") if absolute else ():
        for position, operand in enumerate(step.operands):
            if operand in absolute:
                yield step, Rewrite(with_opaque_operand, (position,))
