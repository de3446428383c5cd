"""Defect: the back end crashes on an RGBA message of 8 lanes whose mask is a constant with all lanes off. On
pvc, where it widens such a message to 16 lanes.

Trigger: an RGBA message whose mask is not known to have a lane on, and may become constant.

Why the rewrite is right: it adds to the mask one whose lanes are all off.
"""

from esimd_lower._genx.devices import Feature
from esimd_lower._ir import Emitter, Instruction, Value, editing
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import opaque_zero
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_NARROW = 8  # lanes


@workaround(lambda device: Feature.LEGACY_PORTS in device.features and device.register_bytes == 64)
def empty_rgba_mask(body: Body, devices: Devices) -> Cures:
    for message, op in body.accesses.items():
        mask, is_rgba = op.mask, "scatter4" in message.operation or "gather4" in message.operation
        if (
            is_rgba
            and mask
            and mask.lanes == _NARROW
            and not any(mask.integers or ())
            and not body.varies(mask)
        ):
            yield message, Rewrite(_with_unknown_mask, (message.operands.index(mask),))


def _with_unknown_mask(emit: Emitter, message: Instruction, proceed: Proceed, position: int) -> Value:
    never = emit.splat(emit.compare(opaque_zero(emit), "!=", 0), _NARROW)
    editing.replace_operand(message, position, emit.or_(message.operands[position], never))
    return proceed(message)
