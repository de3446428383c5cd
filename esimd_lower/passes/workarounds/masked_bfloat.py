"""Defect: the finalizer turns the move that widens a bfloat16 into a shift, and drops its mask (`fixBFMove`
in HWConformity.cpp). On every device.

Trigger: a widened bfloat16 goes into a choice, a write with a mask, or a phi, of which LLVM may make one.

Why the rewrite is right: it only gives the result a second use, which keeps the two steps apart. The
back end would widen a single lane once for each use, so that has zero added.
"""

from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import opaque_copy, with_result_in_use
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, has_mask, workaround

_VIEWS = ("bitcast", "freeze", "rdregionf", "wrregionf", "shufflevector", "insertelement", "extractelement")


@workaround()
def masked_bfloat(body: Body, devices: Devices) -> Cures:
    for step in body.having("bf.cvt", "__spirv_ConvertBF16ToFINTEL"):
        if step.value.element == types.F32:
            copies = body.reached_from([step.value], _may_be_copy)
            if any(_may_mask(user, value) for value in copies for user in body.users.get(value.text, ())):
                yield step, Rewrite(with_result_in_use if step.value.lanes > 1 else _plus_zero)


def _plus_zero(emit: Emitter, step: Instruction, proceed: Proceed) -> Value:
    return opaque_copy(emit, proceed(step))


def _may_be_copy(user: Instruction, _: Value) -> bool:
    """What a write with a mask leaves is a mixture, which no single move can make."""
    return user.operation in _VIEWS and not has_mask(user)


def _may_mask(user: Instruction, value: Value) -> bool:
    """The back end may invert a constant mask, and then writes the old lanes under it."""
    if has_mask(user):
        return user.operands[1] == value or not user.operands[-1].is_local
    return user.opcode in ("select", "phi")
