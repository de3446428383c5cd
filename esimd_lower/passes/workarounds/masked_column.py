"""Defect: the back end crashes on a masked write of 64-bit lanes that lie 32 bytes apart. On devices with
64-byte registers.

Trigger: such a write, or one without a mask whose lanes are chosen by one: the back end joins the two.

Why the rewrite is right: it chooses between the new and the old lanes first, adds zero, and writes them all.
"""

from esimd_lower._genx.decode import decode_as, decode_if_sound
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Value, editing
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import constant
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_WRITES = ("wrregioni", "wrregionf")
_STRIDE = 4  # lanes
_NEW, _MASK = 1, 7  # operands of a write


@workaround(lambda device: device.register_bytes == 64)
def masked_column(body: Body, devices: Devices) -> Cures:
    for step in body.having(*_WRITES):
        new = step.operands[_NEW]
        region = decode_if_sound(Region, step) if new.bits == 64 and new.lanes > 1 else None
        if region and (region.vstride if region.width == 1 else region.stride) == _STRIDE:
            source = body.definitions.get(new.text)
            if region.mask or (source and source.operation in (*_WRITES, "select")):
                yield step, Rewrite(_chosen_first)


def _chosen_first(emit: Emitter, write: Instruction, proceed: Proceed) -> Value:
    vector, new, *shape, every = write.operands
    if mask := decode_as(Region, write)[0].mask:
        old = GENX[write.stem.replace("wr", "rd")].call(emit, new.type, vector, *shape)
        new = emit.select(mask, new, old)
        editing.replace_operand(write, _MASK, constant(every.type, 1))
    editing.replace_operand(write, _NEW, opaque_copy(emit, new))
    return proceed(write)
