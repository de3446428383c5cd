"""Integer arithmetic. In a stem such as `sushl`, the letters give the result's sign, then the operands'."""

import itertools
from collections.abc import Callable

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import FALSE, constant, zero
from esimd_lower._semantics.rules import semantics


def limits(width: int, signed: bool) -> tuple[int, int]:
    return (-(2 ** (width - 1)), 2 ** (width - 1) - 1) if signed else (0, 2**width - 1)


def saturate(emit: Emitter, result: str, value: Value, *, to_signed: bool, from_signed: bool) -> Value:
    lowest, highest = limits(value.bits, from_signed)
    low, high = limits(types.element_bits(result), to_signed)
    if low > lowest:
        value = emit.extreme(">", value, low, signed=from_signed)
    if high < highest:
        value = emit.extreme("<", value, high, signed=from_signed)
    return emit.resize(value, types.element_bits(result), signed=from_signed)


def shift_operands(
    emit: Emitter, result: str, value: Value, count: Value, signed: bool
) -> tuple[Value, Value]:
    """Shifts work on at least 32 bits, and use the low 5 bits of the count, or 6 for a 64-bit result."""
    period = max(32, types.element_bits(result))
    count = emit.resize(count, max(period, value.bits))
    return emit.resize(value, count.bits, signed=signed), emit.and_(count, period - 1)


def shift_left(
    emit: Emitter, result: str, value: Value, count: Value, *, to_signed: bool, from_signed: bool
) -> Value:
    shifted = emit.shl(*shift_operands(emit, result, value, count, from_signed))
    return emit.resize(shifted, types.element_bits(result))


def shift_left_saturated(
    emit: Emitter, result: str, value: Value, count: Value, *, to_signed: bool, from_signed: bool
) -> Value:
    value, count = shift_operands(emit, result, value, count, from_signed)
    if from_signed and not to_signed:
        value, from_signed = emit.extreme(">", value, 0, signed=True), False
    shifted = emit.shl(value, count)
    is_exact = emit.compare(emit.binary("ashr" if from_signed else "lshr", shifted, count), "==", value)
    low, high = limits(value.bits, from_signed)
    nearest = emit.select(emit.compare(value, "<", 0, signed=from_signed), constant(value.type, low), high)
    shifted = emit.select(is_exact, shifted, nearest)
    return saturate(emit, result, shifted, to_signed=to_signed, from_signed=from_signed)


def field(emit: Emitter, dwords: Value, bits: int, index: int, signed: bool) -> Value:
    """Number `index` of the fields of `bits` bits that each dword holds, extended."""
    return emit.binary("ashr" if signed else "lshr", emit.shl(dwords, 32 - bits * (index + 1)), 32 - bits)


def _dot_of_bytes(emit: Emitter, left: Value, right: Value, signed: bool) -> Value:
    total = zero(left.type)
    for index in range(4):
        total = emit.add(total, emit.mul(*(field(emit, item, 8, index, signed) for item in (left, right))))
    return total


def dp4a(
    emit: Emitter, _: str, addend: Value, left: Value, right: Value, *, to_signed: bool, from_signed: bool
) -> Value:
    return emit.add(addend, _dot_of_bytes(emit, left, right, from_signed))


def dp4a_saturated(
    emit: Emitter,
    result: str,
    addend: Value,
    left: Value,
    right: Value,
    *,
    to_signed: bool,
    from_signed: bool,
) -> Value:
    dot = emit.resize(_dot_of_bytes(emit, left, right, from_signed), 64, signed=True)
    total = emit.add(emit.resize(addend, 64, signed=from_signed), dot)
    return saturate(emit, result, total, to_signed=to_signed, from_signed=True)


_SIGNED_FAMILIES: dict[str, Callable[..., Value]] = {
    "trunc.sat": saturate,
    "shl": shift_left,
    "shl.sat": shift_left_saturated,
    "dp4a": dp4a,
    "dp4a.sat": dp4a_saturated,
}
for (_name, _build), _to, _from in itertools.product(_SIGNED_FAMILIES.items(), "su", "su"):
    semantics(_to + _from + _name, to_signed=_to == "s", from_signed=_from == "s")(_build)


@semantics("absi __spirv_ocl_s_abs")
def absolute(emit: Emitter, _: str, value: Value) -> Value:
    """The most negative number stays as it is."""
    return emit.intrinsic("abs", value, FALSE)


@semantics("smin __spirv_ocl_s_min", relation="<", signed=True)
@semantics("smax __spirv_ocl_s_max", relation=">", signed=True)
@semantics("umin __spirv_ocl_u_min", relation="<", signed=False)
@semantics("umax __spirv_ocl_u_max", relation=">", signed=False)
def extreme(emit: Emitter, result: str, left: Value, right: Value, *, relation: str, signed: bool) -> Value:
    return emit.resize(
        emit.extreme(relation, left, right, signed=signed), types.element_bits(result), signed=signed
    )


@semantics("__spirv_ocl_s_mul_hi", signed=True)
@semantics("__spirv_ocl_u_mul_hi", signed=False)
def high_half(emit: Emitter, result: str, left: Value, right: Value, *, signed: bool) -> Value:
    product = emit.mul(*(emit.resize(item, 2 * left.bits, signed=signed) for item in (left, right)))
    high = emit.resize(emit.lshr(product, left.bits), left.bits)
    return emit.resize(high, types.element_bits(result), signed=signed)


@semantics("ssmul", signed=True)
@semantics("uumul", signed=False)
def multiply(emit: Emitter, result: str, left: Value, right: Value, *, signed: bool) -> Value:
    return emit.mul(*(emit.resize(item, types.element_bits(result), signed=signed) for item in (left, right)))


@semantics("constanti")
def pass_on(emit: Emitter, result: str, value: Value) -> Value:
    return value


@semantics("smulh", signed=True)
@semantics("umulh", signed=False)
def multiply_high(emit: Emitter, result: str, left: Value, right: Value, *, signed: bool) -> Value:
    require(left.bits <= 32, "the hardware multiplies at most 32 bits")
    return high_half(emit, result, left, right, signed=signed)
