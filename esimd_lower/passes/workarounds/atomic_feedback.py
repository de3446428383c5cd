"""Defect: if an atomic's result is used for nothing but its own data in a later trip, the back end crashes.
On every device.

Trigger: an atomic whose result may come back to its data.

Why the rewrite is right: it only gives the result another use.
"""

from esimd_lower._genx.operations import Effect
from esimd_lower._ir import flow
from esimd_lower._ir.detours import Rewrite
from esimd_lower.passes.workarounds.opaque import with_result_in_use
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround


@workaround()
def atomic_feedback(body: Body, devices: Devices) -> Cures:
    for message, op in body.accesses.items() if body.having("phi") else ():
        is_atomic = op.is_message and op.effect is Effect.ATOMIC
        if is_atomic and message in flow.dependents(body.users.get(message.result or "", ()), body.users):
            yield message, Rewrite(with_result_in_use)
