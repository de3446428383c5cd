"""Bit counts, bit fields, rotations, boolean functions and masks."""

from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import FALSE, constant
from esimd_lower._semantics.rules import semantics

_ZERO_IS_ALLOWED = FALSE


def _modulo_width(emit: Emitter, count: Value) -> Value:
    return emit.and_(count, count.bits - 1)


def _unless_zero(emit: Emitter, value: Value, position: Value) -> Value:
    """A search that finds no bit gives all ones."""
    return emit.select(emit.compare(value, "!=", 0), position, -1)


@semantics("any")
def any_lane(emit: Emitter, _: str, mask: Value) -> Value:
    return emit.any(mask)


@semantics("all")
def all_lanes(emit: Emitter, _: str, mask: Value) -> Value:
    return emit.all(mask)


@semantics("cbit __spirv_ocl_popcount __spirv_BitCount")
def count_bits(emit: Emitter, result: str, value: Value) -> Value:
    return emit.resize(emit.intrinsic("ctpop", value), types.element_bits(result))


@semantics("lzd __spirv_ocl_clz")
def leading_zeros(emit: Emitter, _: str, value: Value) -> Value:
    return emit.intrinsic("ctlz", value, _ZERO_IS_ALLOWED)


@semantics("__spirv_ocl_ctz")
def trailing_zeros(emit: Emitter, _: str, value: Value) -> Value:
    return emit.intrinsic("cttz", value, _ZERO_IS_ALLOWED)


@semantics("fbl")
def first_bit_from_low(emit: Emitter, result: str, value: Value) -> Value:
    return _unless_zero(emit, value, trailing_zeros(emit, result, value))


@semantics("ufbh")
def first_bit_from_high(emit: Emitter, result: str, value: Value) -> Value:
    return _unless_zero(emit, value, leading_zeros(emit, result, value))


@semantics("sfbh")
def first_bit_unlike_sign(emit: Emitter, result: str, value: Value) -> Value:
    return first_bit_from_high(emit, result, emit.xor(value, emit.ashr(value, value.bits - 1)))


@semantics("bfrev __spirv_BitReverse")
def reverse_bits(emit: Emitter, _: str, value: Value) -> Value:
    return emit.intrinsic("bitreverse", value)


@semantics("rol __spirv_ocl_rotate", funnel="fshl")
@semantics("ror", funnel="fshr")
def rotate(emit: Emitter, result: str, value: Value, count: Value, *, funnel: str) -> Value:
    """An operand that is narrower than the result is zero-extended first."""
    value = emit.resize(value, max(value.bits, types.element_bits(result)))
    rotated = emit.intrinsic(funnel, value, value, emit.resize(count, value.bits))
    return emit.resize(rotated, types.element_bits(result))


def _low_ones(emit: Emitter, width: Value) -> Value:
    return emit.not_(emit.shl(constant(width.type, -1), _modulo_width(emit, width)))


def _mix(emit: Emitter, if_clear: Value, if_set: Value, selector: Value) -> Value:
    return emit.xor(if_clear, emit.and_(selector, emit.xor(if_clear, if_set)))


@semantics("__spirv_ocl_bitselect")
def select_bits(emit: Emitter, _: str, *operands: Value) -> Value:
    return _mix(emit, *map(emit.as_integer, operands))


@semantics("bfi")
def insert_field(emit: Emitter, _: str, width: Value, offset: Value, field: Value, base: Value) -> Value:
    offset = _modulo_width(emit, offset)
    return _mix(emit, base, emit.shl(field, offset), emit.shl(_low_ones(emit, width), offset))


@semantics("sbfe")
def extract_signed_field(emit: Emitter, _: str, width: Value, offset: Value, value: Value) -> Value:
    mask = _low_ones(emit, width)
    field = emit.and_(emit.ashr(value, _modulo_width(emit, offset)), mask)
    sign = emit.xor(mask, emit.lshr(mask, 1))
    return emit.sub(emit.xor(field, sign), sign)


@semantics("bfn", constants="function")
def boolean_function(
    emit: Emitter, result: str, first: Value, second: Value, third: Value, table: int
) -> Value:
    """Each result bit is bit `first + 2 * second + 4 * third` of `table`."""
    choices = [constant(first.type, -(table >> row & 1)) for row in range(8)]
    for selector in (first, second, third):
        choices = [_mix(emit, *pair, selector) for pair in zip(choices[::2], choices[1::2], strict=True)]
    return emit.resize(choices[0], types.element_bits(result))
