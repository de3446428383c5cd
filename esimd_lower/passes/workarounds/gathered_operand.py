"""Defect: where an instruction cannot read an operand that has an offset for each lane, the back end copies
or splits it (HWConformity.cpp), and errs. The copy for an unsigned operation is signed. That of bytes for
a conversion is read with the wrong stride, on dg2. Both halves of a conversion of two lanes take the first
offset.

Trigger: such a region as an operand of an unsigned operation, or of a conversion. Two lanes may be left of
any conversion once the unused ones are dropped.

Why the rewrite is right: it adds zero to the operand. The sum is in a plain register.
"""

from esimd_lower._ir import Instruction, Value
from esimd_lower._ir.detours import Rewrite
from esimd_lower._ir.values import CASTS
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.signed_operand import UNSIGNED, UNSIGNED_FIRST
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_DOT_PRODUCTS = ("uudp4a", "sudp4a", "uudp4a.sat", "sudp4a.sat")
_UNSIGNED = (*UNSIGNED, *UNSIGNED_FIRST, *_DOT_PRODUCTS, "icmp", "lshr")
_CONVERSIONS = (*sorted(set(CASTS) - {"bitcast"}), "fptosi.sat", "fptoui.sat")
_AT_RISK = tuple(dict.fromkeys((*_UNSIGNED, *_CONVERSIONS)))  # `uitofp` is both
_READS = ("rdregioni", "rdregionf")
_OFFSET = 4  # the operand of a read


@workaround()
def gathered_operand(body: Body, devices: Devices) -> Cures:
    if not any(map(_is_gather, body.having(*_READS))):
        return
    for step in body.having(*_AT_RISK):
        for position, operand in enumerate(step.operands):
            if _is_gathered(body, operand):
                yield step, Rewrite(with_opaque_operand, (position,))


def _is_gather(step: Instruction) -> bool:
    return step.operation in _READS and step.operands[_OFFSET].lanes > 1


def _is_gathered(body: Body, value: Value) -> bool:
    return any(map(_is_gather, body.sources_of(value, ("bitcast", "freeze", *_READS))))
