"""Defect: to give a message a legal number of lanes, the back end pads the comparison that makes its mask
(`extendMemoryOperation` in GenXLoadStoreLegalization.cpp). For `<=` of unsigned integers, `>=` of signed
ones, and `==`, `<=` and `>=` of floats, the padding compares as true. The added lanes then go to wild
addresses. On every device.

Trigger: a message with a mask, unless it has 1, 4, 8, 16 or at least 32 lanes, or the mask is a strict
comparison of integers. LLVM can make a comparison of most other masks.

Why the rewrite is right: it combines the mask with one that is all on. Its padding is then off.
"""

from esimd_lower._ir import Value
from esimd_lower._ir.detours import Rewrite
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_SAFE_LANES = (1, 4, 8, 16)
_MOST_LANES = 32
_STRICT = {"ult", "ugt", "slt", "sgt"}


@workaround()
def padded_comparison(body: Body, devices: Devices) -> Cures:
    for message, op in body.accesses.items():
        mask = op.mask
        is_padded = mask and mask.is_local and mask.lanes < _MOST_LANES and mask.lanes not in _SAFE_LANES
        if mask and is_padded and mask in message.operands and not _is_strict(body, mask):
            yield message, Rewrite(with_opaque_operand, (message.operands.index(mask),))


def _is_strict(body: Body, mask: Value) -> bool:
    step = body.definitions.get(mask.text)
    return bool(step and step.opcode == "icmp" and _STRICT.intersection(step.flags))
