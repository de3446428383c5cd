"""Defect: a raw send whose descriptor is no constant is taken for a load of one byte a lane
(`getDstLenBytes` in visa/G4_SendDescs.cpp). So what reads or writes the rest of its result may change places
with it. On every device with LSC.

Trigger: such a send, if it has a result.

Why the rewrite is right: it adds zeros. The one for the descriptor is computed from each register of the old
value, and the one for the result from each of its own, even if nothing uses it. So the order follows from the
flow of data.
"""

import functools

from esimd_lower._genx.devices import Feature
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.editing import replace_operand
from esimd_lower._ir.values import zero
from esimd_lower.passes.workarounds.opaque import keep_alive, opaque_copy, plus, zero_from
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_DWORDS = 8  # in the least register


@workaround(lambda device: Feature.LSC in device.features)
def variable_descriptor(body: Body, devices: Devices) -> Cures:
    for send in body.having("raw.send2", "raw.sends2"):
        if GENX[send.stem].arguments(send)["descriptor"].is_local and send.value.size % 4 == 0:
            yield send, Rewrite(_in_order)


def _in_order(emit: Emitter, send: Instruction, proceed: Proceed) -> Value:
    given = GENX[send.stem].arguments(send)
    old = opaque_copy(emit, zero(send.type) if given["old"].is_undefined else given["old"])
    descriptor = emit.add(given["descriptor"], _zero_from_all(emit, emit.view(old, types.I32)))
    for name, value in (("descriptor", descriptor), ("old", old)):
        replace_operand(send, list(given).index(name), value)
    result = emit.view(proceed(send), types.I32)
    keep_alive(emit, after := _zero_from_all(emit, result))
    return emit.bitcast(plus(emit, result, after), send.type)


def _zero_from_all(emit: Emitter, dwords: Value) -> Value:
    zeros = [zero_from(emit, emit.lane(dwords, lane)) for lane in range(0, dwords.lanes, _DWORDS)]
    return functools.reduce(emit.add, zeros)
