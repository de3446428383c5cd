"""Defect: the routine that emulates IEEE division switches lanes off in its branches (GenXSimdCFRegion.cpp).
But below a function that `invoke_simd` calls, all instructions ignore that mask (`setNoMaskByDefault` in
GenXCisaBuilder.cpp). So one lane's special case overwrites the quotients of others. On dg2.

Trigger: `div_ieee` of a vector, outside a kernel's own body, in a module that has such a function.

Why the rewrite is right: it divides the same lanes one by one.
"""

from esimd_lower._genx.devices import Feature
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Instruction, Value
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround


@workaround(lambda device: Feature.INTEGERS_64 not in device.features)
def invoked_division(body: Body, devices: Devices) -> Cures:
    for call in body.having("ieee.div"):
        if call.value.lanes > 1 and body.may_be_invoked:
            yield call, Rewrite(_lane_by_lane)


def _lane_by_lane(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    lanes = ([emit.shuffle(item, [lane]) for item in call.operands] for lane in range(call.operands[0].lanes))
    return emit.join([GENX["ieee.div"].call(emit, pair[0].type, *pair) for pair in lanes])
