"""Defect: a kernel's parameter whose only use is a cast gets the type of that cast (`getOriginalValue` in
GenXSPIRVReaderAdaptor.cpp). A local accessor then passes for a plain value, and no SLM is reserved for it. On
every device.

Trigger: a local accessor whose only use is a cast to a generic pointer.

Why the rewrite is right: the cast stays as it is. In a detour it is hidden until the types have been read.
"""

from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround


@workaround()
def unreserved_local_accessor(body: Body, devices: Devices) -> Cures:
    for parameter in body.function.parameters if body.function.is_kernel else ():
        if types.address_space(parameter.type) == types.LOCAL:
            users = body.users.get(parameter.name, [])
            if [user.opcode for user in users] == ["addrspacecast"]:
                yield users[0], Rewrite(_unchanged)


def _unchanged(emit: Emitter, cast: Instruction, proceed: Proceed) -> Value:
    return proceed(cast)
