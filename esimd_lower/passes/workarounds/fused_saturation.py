"""Defect: the back end saturates in the instruction that computes the operand (`processSat` in
GenXBaling.cpp), and drops an extension in between (`simplifyTruncSat` in GenXPatternMatch.cpp). So a sum does
not wrap first, a truncation does not cut, and an unsigned operand may count as signed. A choice of one
lane becomes a masked move, which leaves the other float unsaturated. On every device.

Trigger: a saturating conversion of integers, unless its operand is known to be exact. A constant with
different lanes may be computed too. The `abs` of the most negative number is meant to keep its spare bit.
Or a saturation of floats that a mask has chosen.

Why the rewrite is right: it adds zero to the operand, in lanes of another width. That sum cannot saturate.
"""

from esimd_lower._genx.intrinsics import GENX, signed_variants
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import plus_zero, with_opaque_operand
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, has_mask, workaround


@workaround()
def fused_saturation(body: Body, devices: Devices) -> Cures:
    for call in body.having(*signed_variants("trunc.sat").split()):
        operand = call.operands[0]
        is_immediate = not operand.is_local and len(set(operand.integers or ())) < 2
        if not is_immediate and not _is_exact(body, operand, _takes_signed(call)):
            yield call, Rewrite(_of_finished_value)
    for call in body.having("sat"):
        sources = body.sources_of(call.operands[0], ("bitcast", "freeze", "rdregionf"))
        if any(step.opcode == "select" or has_mask(step) for step in sources):
            yield call, Rewrite(with_opaque_operand, (0,))


def _takes_signed(call: Instruction) -> bool:
    return call.stem[1] == "s"


def _is_exact(body: Body, value: Value, is_signed: bool) -> bool:
    """Whether saturating in its own instruction changes nothing. That one takes its operands as signed."""
    if not (step := body.definitions.get(value.text)):
        return False
    if step.operation in ("absi", "llvm.abs") or (step in body.accesses and body.accesses[step].is_message):
        return True
    if step.opcode == "ashr":
        return is_signed and all(step.operands[1].integers or [0])
    bounds = body.integers.without_wrapping(step) if step.opcode in ("add", "sub") else None
    return bounds is not None and (is_signed or bounds[0] >= 0)


def _of_finished_value(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    value = call.operands[0]
    if value.size % 4:
        value = emit.resize(value, 32, signed=_takes_signed(call))
    parts = emit.view(value, types.I32 if value.bits != 32 else types.I16)
    return GENX[call.stem].call(emit, call.type, emit.bitcast(plus_zero(emit, parts), value.type))
