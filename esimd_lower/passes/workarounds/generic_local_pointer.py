"""Defect: the back end makes a constant of the first local accessor's address (GenXSLMResolution.cpp). If
that is cast to a generic pointer, the tag that marks it as local forms a constant expression, which is broken
up too late to be lowered. The build stops or crashes, on every device.

Trigger: a cast to a generic pointer of what may be such a constant, unless it only leads to loads and stores,
from which the back end removes it.

Why the rewrite is right: it adds zero to the pointer.
"""

from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround


@workaround()
def generic_local_pointer(body: Body, devices: Devices) -> Cures:
    for cast in body.having("addrspacecast"):
        if types.address_space(cast.operands[0].type) == types.LOCAL and _survives(body, cast.value):
            yield cast, Rewrite(_of_unknown_pointer)


def _survives(body: Body, pointer: Value) -> bool:
    for user in body.users.get(pointer.text, ()):
        if user.opcode == "getelementptr":
            if _survives(body, user.value):
                return True
        elif (
            user.opcode not in ("load", "store") or "volatile" in user.flags or pointer in user.operands[:-1]
        ):
            return True
    return False


def _of_unknown_pointer(emit: Emitter, cast: Instruction, _: Proceed) -> Value:
    return emit.as_pointer(opaque_copy(emit, cast.operands[0]), types.GENERIC)
