"""Defect: the back end makes `llvm.usub.sat` a saturating sum with a negated operand (`lowerUSubWithSat` in
GenXLowering.cpp), which then counts as signed. So it is wrong if that has its top bit set. On every device.

Trigger: that intrinsic. Or a difference with an unsigned minimum or maximum, of which LLVM makes it. In
unoptimized code, those still look like any other choice, so there it is each difference.

Why the rewrite is right: `a - min(a, b)` is the saturated difference. An operand is combined with zero.
"""

from esimd_lower._ir import Emitter, Instruction, Value
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import or_zero, with_or_zero
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_EXTREMES = ("umin", "umax", "llvm.umin", "llvm.umax")
_VIEWS = ("bitcast", "freeze", "rdregioni", "extractelement", "trunc", "zext")


@workaround()
def saturated_difference(body: Body, devices: Devices) -> Cures:
    for call in body.having("llvm.usub.sat"):
        yield call, Rewrite(_by_minimum)
    if body.function.attribute("sycl-optlevel") == "0":
        for step in (item for item in body.having("sub") if all(value.is_local for value in item.operands)):
            yield step, Rewrite(with_or_zero, (1,))
    for step in body.having("sub", "add") if body.having(*_EXTREMES) else ():
        # LLVM spells the subtraction of a constant as a sum.
        if step.opcode == "sub" or min(step.operands[1].integers or [0]) < 0:
            for position, operand in enumerate(step.operands):
                if any(source.operation in _EXTREMES for source in body.sources_of(operand, _VIEWS)):
                    yield step, Rewrite(with_or_zero, (position,))


def _by_minimum(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    left, right = call.operands
    return emit.sub(left, or_zero(emit, emit.intrinsic("umin", left, right)))
