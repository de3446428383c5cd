"""Defect: a choice between two vectors by one condition needs that condition in all lanes. The back end
forgets to spread it if one instruction both chooses and writes a region (`noSplitProcessing` in
GenXLegalization.cpp). So only the first lane obeys it. On every device.

Trigger: a short region is written with such a choice, or with a phi, of which LLVM may make one.

Why the rewrite is right: it only gives the chosen vector a second use, which keeps the two steps apart.
"""

from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import keep_alive
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_MOST_LANES = 32


@workaround()
def select_into_region(body: Body, devices: Devices) -> Cures:
    most_bytes = 2 * max(device.register_bytes for device in devices)
    for write in body.having("wrregioni", "wrregionf"):
        part = write.operands[1]
        step = body.definitions.get(part.text)
        while step and step.opcode == "bitcast":
            step = body.definitions.get(step.operands[0].text)
        is_choice = step and (
            step.opcode == "phi" or (step.opcode == "select" and step.operands[0].type == types.I1)
        )
        if (
            is_choice
            and 1 < part.lanes <= _MOST_LANES
            and part.size <= most_bytes
            and part.element in types.NUMBERS
        ):
            yield write, Rewrite(_with_second_use)


def _with_second_use(emit: Emitter, write: Instruction, proceed: Proceed) -> Value:
    keep_alive(emit, write.operands[1])
    return proceed(write)
