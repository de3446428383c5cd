from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.devices import Device, Feature
from esimd_lower._genx.operations import DWORD, OWORD, MemoryOp, Space
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import i32, i64
from esimd_lower._native import abi

_OWORD_BITS = 4
_MOST_DWORDS = 64
_ROUNDING_EXPRESSIONS = ("DW_OP_and", "DW_OP_shl", "DW_OP_mul")


class Alignment(Instrument):
    """An address must be as aligned as its message needs. To miss only the source's claim is a warning."""

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        claimed = 1 if _is_claim_invented(step, op) else op.claimed_alignment
        needed = max(op.needed_alignment, min(claimed, _needed_by_block(op, step.subject.device)))
        dropped = _dropped_bits(step, op.place) if op.scale == OWORD else i32(0)
        wanted = max(needed, claimed)
        return (
            Question(_may_be_misaligned, abi.JUDGE_ALIGNMENT, (wanted, needed, dropped))
            if wanted > 1
            else None
        )


def _needed_by_block(op: MemoryOp, device: Device | None) -> int:
    """The back end turns a plain load or store into the widest message that its claim allows."""
    size = op.lane_bytes
    if size >= OWORD and not (device and Feature.LSC in device.features):
        return OWORD
    takes_dwords = size % 8 == DWORD and size <= _MOST_DWORDS * DWORD
    return 8 if size >= 8 and not takes_dwords else DWORD if size >= DWORD else 1


def _may_be_misaligned(emit: Emitter, lanes: Lanes, wanted: int, needed: int, dropped: Value) -> Doubt:
    dropped = emit.resize(dropped, 64)
    excess = emit.and_(emit.or_(lanes.addresses, emit.splat(dropped, lanes.addresses.lanes)), wanted - 1)
    facts = emit.join([emit.as_vector(fact) for fact in (i64(wanted), i64(needed), dropped)])
    return Doubt(emit.any(emit.and_(lanes.access.mask, emit.compare(excess, "!=", 0))), facts)


def _is_claim_invented(step: Step, op: MemoryOp) -> bool:
    """`copy_from` and `copy_to` on a local accessor claim 16 bytes if their caller says nothing. Without
    debug information they cannot be told from `block_load` and `block_store`."""
    spaces = (types.address_space(parameter.type) for parameter in step.subject.kernel.parameters)
    if (op.claimed_alignment, op.space) != (OWORD, Space.SLM) or types.LOCAL not in spaces:
        return False
    names = [frame.function for frame in step.subject.frames(step.instruction) if frame.in_library]
    return not step.instruction.debug or any(name.startswith(("copy_from", "copy_to")) for name in names)


def _dropped_bits(step: Step, owords: Value) -> Value:
    """The misalignment that the headers hide when they pass `byte_offset >> 4` to a block message.

    It is zero if the source may have rounded the offset down itself. The optimiser removes such rounding in
    front of the shift. It leaves traces where the rounded offset has another use, or in the debug record of
    its variable. So without debug information nothing can be said.
    """
    provenance = step.subject.provenance
    shift = provenance.definition(owords)
    if not (
        shift
        and shift.opcode == "lshr"
        and shift.operands[1].integer == _OWORD_BITS
        and step.instruction.debug
    ):
        return i32(0)
    offset = shift.operands[0]
    sum = provenance.definition(offset)
    terms = [offset, *(sum.operands if sum and sum.opcode == "add" else ())]
    is_rounded = any(_is_rounded(step.subject, term) for term in terms if term.is_local)
    return i32(0) if is_rounded or offset.type != types.I32 else step.emit.and_(offset, OWORD - 1)


def _is_rounded(subject: Subject, value: Value) -> bool:
    masks = (
        user.operands[1].integer for user in subject.provenance.users[value.text] if user.opcode == "and"
    )
    expressions = subject.provenance.debug_expressions.get(value, "")
    return any(mask and not mask % OWORD for mask in masks) or any(
        w in expressions for w in _ROUNDING_EXPRESSIONS
    )
