"""Defect: the back end crashes on a write that has an offset for each lane, if all its values are one lane of
the vector that it writes. On every device.

Trigger: such a write of values that are copied from any vector. It may turn out to be the same.

Why the rewrite is right: it adds zero to the values.
"""

from esimd_lower._ir.detours import Rewrite
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_OFFSET = 5  # the operand of a write
_COPIES = ("shufflevector", "rdregioni", "rdregionf")


@workaround()
def scattered_lane(body: Body, devices: Devices) -> Cures:
    for write in body.having("wrregioni", "wrregionf"):
        if write.operands[_OFFSET].lanes > 1 and any(
            step.operation in _COPIES for step in body.sources_of(write.operands[1], ("bitcast", "freeze"))
        ):
            yield write, Rewrite(with_opaque_operand, (1,))
