"""Recovers the misalignment that the headers hide when they pass `byte_offset >> 4` to a block message."""

from esimd_lower._checks.abi import i32
from esimd_lower._checks.subject import Subject
from esimd_lower._ir import Instruction, Value

_OWORD_BITS, _LOW_BITS = 4, 15
_ROUNDING_EXPRESSIONS = ("DW_OP_and", "DW_OP_shl", "DW_OP_mul")


def dropped_bits(subject: Subject, call: Instruction, owords: Value) -> Value:
    """An i32, which is zero if the bits are lost or the source may have rounded the offset down itself.

    The optimiser removes such rounding in front of the shift. It leaves traces where the rounded offset has
    another use, or in the debug record of its variable. So without debug information nothing can be said.
    """
    shift = subject.origins.definition(owords)
    if not (shift and shift.opcode == "lshr" and shift.operands[1].integer == _OWORD_BITS and call.debug):
        return i32(0)
    offset = shift.operands[0]
    sum = subject.origins.definition(offset)
    terms = [offset, *(sum.operands if sum and sum.opcode == "add" else ())]
    if any(_is_rounded(subject, term) for term in terms if term.is_local):
        return i32(0)
    result = Value("i32", subject.function.fresh("dropped"))
    call.insert_before(f"{result.text} = and {offset}, {_LOW_BITS}")
    return result


def _is_rounded(subject: Subject, value: Value) -> bool:
    masks = (user.operands[1].integer for user in subject.origins.users[value.text] if user.opcode == "and")
    records = (item.text for item in subject.function.instructions() if item.opcode == "#dbg_value")
    return any(mask and not mask & _LOW_BITS for mask in masks) or any(
        f"({value}," in text and any(word in text for word in _ROUNDING_EXPRESSIONS) for text in records
    )
