"""Defect: before pvc, GPUs have no instruction for a correctly rounded root, and the back end emulates none
for `float` (`FeatureIEEEDivSqrt` in GenX.td). The kernel does not build.

Trigger: `sqrt_ieee` of `float`.

Why the rewrite is right: the plain root `s` is at most one step off. A fused `x - s * neighbour` has the
exact sign, and that tells on which side of the midpoint between them the true root lies. Small inputs are
scaled by an even power of two, so that this difference cannot underflow. For zeros, infinity and NaN, both
tests fail.
"""

from esimd_lower._genx.devices import Feature
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround


@workaround(lambda device: Feature.INTEGERS_64 not in device.features)
def ieee_root(body: Body, devices: Devices) -> Cures:
    roots = body.having("ieee.sqrt")
    return ((call, Rewrite(_corrected)) for call in roots if call.value.element == types.F32)


def _corrected(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    (given,) = call.operands
    is_small = emit.compare(given, "<", 2.0**-96)
    square = emit.select(is_small, emit.fmul(given, 2.0**32), given)
    root = best = GENX["sqrt"].call(emit, square.type, square)
    for step, relation in ((-1, "<="), (1, ">")):
        neighbour = emit.as_float(emit.add(emit.as_integer(root), step))
        rest = emit.intrinsic("fma", emit.fneg(root), neighbour, square)
        best = emit.select(emit.compare(rest, relation, 0), neighbour, best)
    return emit.select(is_small, emit.fmul(best, 2.0**-16), best)
