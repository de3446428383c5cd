"""Floating-point arithmetic and the extended math unit.

Current headers reach that unit through SPIR-V's `native` functions. The CPU runtime's versions of those
are wrong by up to hundreds of units in the last place, so they get the same semantics as the GenX stems.
"""

from collections.abc import Callable

from esimd_lower._cpu.semantics.builder import Value, bits, constant, lanes, zero
from esimd_lower._cpu.semantics.rules import Operation, semantics


def _widened(op: Operation, compute: Callable[..., Value], *operands: Value) -> Value:
    """Halves are computed as floats and rounded once."""
    width = bits(op.result_type)
    return op.resize_float(compute(*(op.resize_float(x, max(32, width)) for x in operands)), width)


@semantics("rndd", function="floor")
@semantics("rndu", function="ceil")
@semantics("rnde", function="roundeven")
@semantics("rndz", function="trunc")
@semantics("ieee.sqrt", function="sqrt")
@semantics("sqrt", function="sqrt")
@semantics("__spirv_ocl_native_sqrt", function="sqrt")
def exact(op: Operation, value: Value, *, function: str) -> Value:
    return _widened(op, lambda x: op.llvm(function, x), value)


@semantics("exp", function="exp2")
@semantics("log", function="log2")
@semantics("sin", function="sin")
@semantics("cos", function="cos")
@semantics("__spirv_ocl_native_exp2", function="exp2")
@semantics("__spirv_ocl_native_log2", function="log2")
@semantics("__spirv_ocl_native_sin", function="sin")
@semantics("__spirv_ocl_native_cos", function="cos")
def transcendental(op: Operation, value: Value, *, function: str) -> Value:
    return _widened(op, lambda x: op.opencl(function, x), value)


@semantics("pow")
@semantics("__spirv_ocl_native_powr")
def power(op: Operation, base: Value, exponent: Value) -> Value:
    """The back end's three instructions. So the base's sign is lost, and 0 to the power of 0 is NaN."""
    logarithm = transcendental(op, absolute(op, base), function="log2")
    return transcendental(op, op.fmul(logarithm, exponent), function="exp2")


@semantics("llvm.fma")
@semantics("llvm.fmuladd")
@semantics("__spirv_ocl_fma")
@semantics("__spirv_ocl_mad")
def multiply_add(op: Operation, left: Value, right: Value, addend: Value) -> Value:
    """Rounded once. For halves, x86 would round to float and then again."""
    if bits(left.type) != 16:
        return op.llvm("fma", left, right, addend)
    product, addend = (
        op.fmul(op.resize_float(left, 32), op.resize_float(right, 32)),
        op.resize_float(addend, 32),
    )
    total = op.fadd(product, addend)
    # The product is exact. Knuth's two-sum gives what the sum lost, and an inexact sum is made odd,
    # which keeps it off the ties of the second rounding.
    share = op.fsub(total, product)
    lost = op.fadd(op.fsub(product, op.fsub(total, share)), op.fsub(addend, share))
    raw = op.as_integer(total)
    was_rounded_away = op.compare(op.xor(raw, op.as_integer(lost)), "<", 0, signed=True)
    odd = op.or_(op.sub(raw, op.resize(was_rounded_away, 32)), constant(raw.type, 1))
    return op.resize_float(op.select(op.compare(lost, "!=", 0), op.as_float(odd), total), 16)


@semantics("inv")
@semantics("__spirv_ocl_native_recip")
def reciprocal(op: Operation, value: Value) -> Value:
    return op.fdiv(constant(value.type, 1), value)


@semantics("rsqrt")
@semantics("__spirv_ocl_native_rsqrt")
def reciprocal_root(op: Operation, value: Value) -> Value:
    return _widened(op, lambda x: reciprocal(op, op.llvm("sqrt", x)), value)


@semantics("ieee.div")
def divide(op: Operation, dividend: Value, divisor: Value) -> Value:
    return op.fdiv(dividend, divisor)


@semantics("frc")
def fraction(op: Operation, value: Value) -> Value:
    return _widened(op, lambda x: op.fsub(x, op.llvm("floor", x)), value)


@semantics("absf")
def absolute(op: Operation, value: Value) -> Value:
    raw = op.as_integer(value)
    return op.as_float(op.and_(raw, constant(raw.type, 2 ** (bits(raw.type) - 1) - 1)))


@semantics("fmin", relation="<")
@semantics("fmax", relation=">")
def extreme(op: Operation, left: Value, right: Value, *, relation: str) -> Value:
    return op.resize_float(op.extreme(relation, left, right), bits(op.result_type))


@semantics("sat")
def saturate(op: Operation, value: Value) -> Value:
    """Clamp to [0, 1]. NaN becomes 0."""
    positive = op.select(op.compare(value, ">", 0), value, zero(value.type))
    return op.select(op.compare(positive, "<", 1), positive, constant(value.type, 1))


@semantics("dp4")
def dot_of_fours(op: Operation, left: Value, right: Value) -> Value:
    """Every lane of a group of four gets the group's dot product."""
    count = lanes(left.type)
    op.require(count % 4 == 0, f"{count} elements are not groups of four")
    total = op.fmul(left, right)
    for neighbour in (1, 2):
        total = op.fadd(total, op.pick(total, (lane ^ neighbour for lane in range(count))))
    return total
