"""Defect: in a function that `invoke_simd` calls, only the sub-group's lanes are on. So the back end marks
its instructions to ignore that mask, but forgets raw sends (`GetExecSizeFromByte` in GenXCisaBuilder.cpp).
One that is wider than the sub-group loses its other lanes. On every device.

Trigger: a raw send of more than 8 lanes, outside a kernel's own body.

Why the rewrite is right: it sets the bit that says to ignore the mask, and ESIMD code runs for all lanes.
"""

from esimd_lower._ir import Emitter, Instruction, Value, editing, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import constant
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_SENDS = ("raw.send2", "raw.sends2", "raw.send2.noresult", "raw.sends2.noresult")
_EXEC_SIZE = 1  # the operand: the logarithm of the lanes in its low four bits
_SIXTEEN_LANES, _NO_MASK = 4, 0x80


@workaround()
def masked_raw_send(body: Body, devices: Devices) -> Cures:
    for send in () if body.function.is_kernel else body.having(*_SENDS):
        if _SIXTEEN_LANES <= (send.operands[_EXEC_SIZE].unsigned or 0) < _NO_MASK:
            yield send, Rewrite(_for_all_lanes)


def _for_all_lanes(emit: Emitter, send: Instruction, proceed: Proceed) -> Value:
    size = send.operands[_EXEC_SIZE].unsigned or 0
    editing.replace_operand(send, _EXEC_SIZE, constant(types.I8, size | _NO_MASK))
    return proceed(send)
