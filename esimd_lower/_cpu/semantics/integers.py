"""Integer arithmetic. In a stem such as `sushl`, the letters give the result's sign, then the operands'."""

import itertools
from collections.abc import Callable

from esimd_lower._cpu.semantics.builder import Value, bits, constant, zero
from esimd_lower._cpu.semantics.rules import Operation, semantics


def limits(width: int, signed: bool) -> tuple[int, int]:
    return (-(2 ** (width - 1)), 2 ** (width - 1) - 1) if signed else (0, 2**width - 1)


def saturate(op: Operation, value: Value, *, to_signed: bool, from_signed: bool) -> Value:
    lowest, highest = limits(bits(value.type), from_signed)
    low, high = limits(bits(op.result_type), to_signed)
    if low > lowest:
        value = op.extreme(">", value, low, signed=from_signed)
    if high < highest:
        value = op.extreme("<", value, high, signed=from_signed)
    return op.resize(value, bits(op.result_type), signed=from_signed)


def _shift_operands(op: Operation, value: Value, count: Value, signed: bool) -> tuple[Value, Value]:
    """Shifts work on at least 32 bits, and use the low 5 bits of the count, or 6 for a 64-bit result."""
    period = max(32, bits(op.result_type))
    count = op.resize(count, max(period, bits(value.type)))
    return op.resize(value, bits(count.type), signed=signed), op.and_(count, constant(count.type, period - 1))


def shift_left(op: Operation, value: Value, count: Value, *, to_signed: bool, from_signed: bool) -> Value:
    return op.resize(op.shl(*_shift_operands(op, value, count, from_signed)), bits(op.result_type))


def shift_left_saturated(
    op: Operation, value: Value, count: Value, *, to_signed: bool, from_signed: bool
) -> Value:
    value, count = _shift_operands(op, value, count, from_signed)
    if from_signed and not to_signed:
        value, from_signed = op.extreme(">", value, 0, signed=True), False
    shifted = op.shl(value, count)
    is_exact = op.compare((op.ashr if from_signed else op.lshr)(shifted, count), "==", value)
    low, high = (constant(value.type, limit) for limit in limits(bits(value.type), from_signed))
    nearest = op.select(op.compare(value, "<", 0, signed=from_signed), low, high)
    return saturate(op, op.select(is_exact, shifted, nearest), to_signed=to_signed, from_signed=from_signed)


def _dot_of_bytes(op: Operation, left: Value, right: Value, signed: bool) -> Value:
    def byte(dword: Value, index: int) -> Value:
        on_top = op.shl(dword, constant(dword.type, 24 - 8 * index))
        return (op.ashr if signed else op.lshr)(on_top, constant(dword.type, 24))

    total = zero(left.type)
    for index in range(4):
        total = op.add(total, op.mul(byte(left, index), byte(right, index)))
    return total


def dp4a(
    op: Operation, addend: Value, left: Value, right: Value, *, to_signed: bool, from_signed: bool
) -> Value:
    return op.add(addend, _dot_of_bytes(op, left, right, from_signed))


def dp4a_saturated(
    op: Operation, addend: Value, left: Value, right: Value, *, to_signed: bool, from_signed: bool
) -> Value:
    dot = op.resize(_dot_of_bytes(op, left, right, from_signed), 64, signed=True)
    total = op.add(op.resize(addend, 64, signed=from_signed), dot)
    return saturate(op, total, to_signed=to_signed, from_signed=True)


_SIGNED_FAMILIES: dict[str, Callable[..., Value]] = {
    "trunc.sat": saturate,
    "shl": shift_left,
    "shl.sat": shift_left_saturated,
    "dp4a": dp4a,
    "dp4a.sat": dp4a_saturated,
}
for (_name, _emit), _to, _from in itertools.product(_SIGNED_FAMILIES.items(), "su", "su"):
    semantics(_to + _from + _name, to_signed=_to == "s", from_signed=_from == "s")(_emit)


@semantics("absi")
def absolute(op: Operation, value: Value) -> Value:
    """The most negative number stays as it is."""
    return op.select(op.compare(value, "<", 0, signed=True), op.sub(zero(value.type), value), value)


@semantics("smin", relation="<", signed=True)
@semantics("smax", relation=">", signed=True)
@semantics("umin", relation="<", signed=False)
@semantics("umax", relation=">", signed=False)
def extreme(op: Operation, left: Value, right: Value, *, relation: str, signed: bool) -> Value:
    return op.resize(op.extreme(relation, left, right, signed=signed), bits(op.result_type), signed=signed)


@semantics("smulh", signed=True)
@semantics("umulh", signed=False)
def multiply_high(op: Operation, left: Value, right: Value, *, signed: bool) -> Value:
    width = bits(left.type)
    op.require(width <= 32, "the hardware multiplies at most 32 bits")
    product = op.mul(op.resize(left, 2 * width, signed=signed), op.resize(right, 2 * width, signed=signed))
    high = op.resize(op.lshr(product, constant(product.type, width)), width)
    return op.resize(high, bits(op.result_type), signed=signed)
