"""Bit counts, bit fields, rotations and boolean functions."""

from esimd_lower._cpu.semantics.builder import I1, Value, bits, constant, zero
from esimd_lower._cpu.semantics.rules import Operation, semantics

_ZERO_IS_ALLOWED = I1(0)


def _modulo_width(op: Operation, count: Value) -> Value:
    return op.and_(count, constant(count.type, bits(count.type) - 1))


def _unless_zero(op: Operation, value: Value, position: Value) -> Value:
    """A search that finds no bit gives all ones."""
    return op.select(op.compare(value, "==", 0), constant(value.type, -1), position)


@semantics("cbit")
def count_bits(op: Operation, value: Value) -> Value:
    return op.resize(op.llvm("ctpop", value), bits(op.result_type))


@semantics("lzd")
def leading_zeros(op: Operation, value: Value) -> Value:
    return op.llvm("ctlz", value, _ZERO_IS_ALLOWED)


@semantics("fbl")
def first_bit_from_low(op: Operation, value: Value) -> Value:
    return _unless_zero(op, value, op.llvm("cttz", value, _ZERO_IS_ALLOWED))


@semantics("ufbh")
def first_bit_from_high(op: Operation, value: Value) -> Value:
    return _unless_zero(op, value, leading_zeros(op, value))


@semantics("sfbh")
def first_bit_unlike_sign(op: Operation, value: Value) -> Value:
    sign = op.ashr(value, constant(value.type, bits(value.type) - 1))
    return first_bit_from_high(op, op.xor(value, sign))


@semantics("bfrev")
def reverse_bits(op: Operation, value: Value) -> Value:
    return op.llvm("bitreverse", value)


@semantics("rol", leftwards=True)
@semantics("ror", leftwards=False)
def rotate(op: Operation, value: Value, count: Value, *, leftwards: bool) -> Value:
    """An operand that is narrower than the result is zero-extended first."""
    width = max(bits(value.type), bits(op.result_type))
    value, count = op.resize(value, width), op.resize(count, width)
    opposite = op.sub(zero(count.type), count)
    left, right = (count, opposite) if leftwards else (opposite, count)
    rotated = op.or_(op.shl(value, _modulo_width(op, left)), op.lshr(value, _modulo_width(op, right)))
    return op.resize(rotated, bits(op.result_type))


def _low_ones(op: Operation, width: Value) -> Value:
    return op.not_(op.shl(constant(width.type, -1), _modulo_width(op, width)))


@semantics("bfi")
def insert_field(op: Operation, width: Value, offset: Value, field: Value, base: Value) -> Value:
    offset = _modulo_width(op, offset)
    mask = op.shl(_low_ones(op, width), offset)
    return op.or_(op.and_(op.shl(field, offset), mask), op.and_(base, op.not_(mask)))


@semantics("sbfe")
def extract_signed_field(op: Operation, width: Value, offset: Value, value: Value) -> Value:
    mask = _low_ones(op, width)
    field = op.and_(op.ashr(value, _modulo_width(op, offset)), mask)
    sign = op.xor(mask, op.lshr(mask, constant(mask.type, 1)))
    return op.sub(op.xor(field, sign), sign)


@semantics("bfn")
def boolean_function(op: Operation, first: Value, second: Value, third: Value, table: int) -> Value:
    """Each result bit is bit `first + 2 * second + 4 * third` of `table`."""
    choices = [constant(first.type, -(table >> row & 1)) for row in range(8)]
    for selector in (first, second, third):
        pairs = zip(choices[::2], choices[1::2], strict=True)
        choices = [
            op.xor(if_clear, op.and_(selector, op.xor(if_clear, if_set))) for if_clear, if_set in pairs
        ]
    return op.resize(choices[0], bits(op.result_type))
