"""Floating-point arithmetic, and the math unit, which the headers reach by SPIR-V's `native` functions."""

from collections.abc import Callable

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant
from esimd_lower._semantics.math_library import call_library
from esimd_lower._semantics.rules import semantics


def widened(emit: Emitter, result: str, compute: Callable[..., Value], *operands: Value) -> Value:
    """Halves are computed as floats and rounded once."""
    bits = types.element_bits(result)
    wide = (
        emit.resize_float(item, max(32, bits)) if types.is_float(item.type) else item for item in operands
    )
    return emit.resize_float(compute(*wide), bits)


@semantics("rndd __spirv_ocl_floor", function="floor", may_overflow=False)
@semantics("rndu __spirv_ocl_ceil", function="ceil", may_overflow=False)
@semantics("rnde __spirv_ocl_rint", function="roundeven", may_overflow=False)
@semantics("rndz __spirv_ocl_trunc", function="trunc", may_overflow=False)
@semantics("__spirv_ocl_round", function="round", may_overflow=False)
@semantics("sqrt ieee.sqrt __spirv_ocl_sqrt __spirv_ocl_native_sqrt __spirv_ocl_half_sqrt", function="sqrt")
def exact(emit: Emitter, result: str, value: Value, *, function: str) -> Value:
    return widened(emit, result, lambda x: emit.intrinsic(function, x), value)


@semantics("exp", function="exp2")
@semantics("log", function="log2")
@semantics("sin", function="sin")
@semantics("cos", function="cos")
def transcendental(emit: Emitter, result: str, *operands: Value, function: str) -> Value:
    return widened(emit, result, lambda *wide: call_library(emit, function, *wide), *operands)


@semantics("pow __spirv_ocl_native_powr")
def power(emit: Emitter, result: str, base: Value, exponent: Value) -> Value:
    """The back end's three instructions. So the base's sign is lost, and 0 to the power of 0 is NaN."""
    logarithm = transcendental(emit, result, absolute(emit, result, base), function="log2")
    return transcendental(emit, result, emit.fmul(logarithm, exponent), function="exp2")


@semantics("llvm.fma llvm.fmuladd __spirv_ocl_fma __spirv_ocl_mad")
def multiply_add(emit: Emitter, _: str, left: Value, right: Value, addend: Value) -> Value:
    """Rounded once. For halves, x86 would round to float and then again."""
    if left.bits != 16:
        return emit.intrinsic("fma", left, right, addend)
    left, right, addend = (emit.resize_float(item, 32) for item in (left, right, addend))
    product = emit.fmul(left, right)
    total = emit.fadd(product, addend)
    # The product is exact. Knuth's two-sum gives what the sum lost, and an inexact sum is made odd,
    # which keeps it off the ties of the second rounding.
    share = emit.fsub(total, product)
    lost = emit.fadd(emit.fsub(product, emit.fsub(total, share)), emit.fsub(addend, share))
    raw = emit.as_integer(total)
    was_rounded_away = emit.compare(emit.xor(raw, emit.as_integer(lost)), "<", 0, signed=True)
    odd = emit.or_(emit.sub(raw, emit.resize(was_rounded_away, 32)), 1)
    return emit.resize_float(emit.select(emit.compare(lost, "!=", 0), emit.as_float(odd), total), 16)


@semantics("inv __spirv_ocl_native_recip __spirv_ocl_half_recip")
def reciprocal(emit: Emitter, _: str, value: Value) -> Value:
    return emit.fdiv(constant(value.type, 1), value)


@semantics("rsqrt __spirv_ocl_rsqrt __spirv_ocl_native_rsqrt __spirv_ocl_half_rsqrt")
def reciprocal_root(emit: Emitter, result: str, value: Value) -> Value:
    return widened(emit, result, lambda x: reciprocal(emit, result, emit.intrinsic("sqrt", x)), value)


@semantics("ieee.div __spirv_ocl_native_divide __spirv_ocl_half_divide")
def divide(emit: Emitter, _: str, dividend: Value, divisor: Value) -> Value:
    return emit.fdiv(dividend, divisor)


@semantics("frc")
def fraction(emit: Emitter, result: str, value: Value) -> Value:
    return widened(emit, result, lambda x: emit.fsub(x, emit.intrinsic("floor", x)), value)


@semantics("absf __spirv_ocl_fabs", may_overflow=False)
def absolute(emit: Emitter, _: str, value: Value) -> Value:
    return emit.intrinsic("fabs", value)


@semantics("fmin __spirv_ocl_fmin __spirv_ocl_fmin_common", relation="<", may_overflow=False)
@semantics("fmax __spirv_ocl_fmax __spirv_ocl_fmax_common", relation=">", may_overflow=False)
def extreme(emit: Emitter, result: str, left: Value, right: Value, *, relation: str) -> Value:
    return emit.resize_float(emit.extreme(relation, left, right), types.element_bits(result))


@semantics("sat", may_overflow=False)
def saturate(emit: Emitter, _: str, value: Value) -> Value:
    """Clamp to [0, 1]. NaN becomes 0."""
    positive = emit.select(emit.compare(value, ">", 0), value, 0)
    return emit.select(emit.compare(positive, "<", 1), positive, 1)


@semantics("dp4", is_lanewise=False)
def dot_of_fours(emit: Emitter, _: str, left: Value, right: Value) -> Value:
    """Every lane of a group of four gets the group's dot product."""
    require(left.lanes % 4 == 0, f"{left.lanes} elements are not groups of four")
    total = emit.fmul(left, right)
    for neighbour in (1, 2):
        total = emit.fadd(total, emit.shuffle(total, (lane ^ neighbour for lane in range(left.lanes))))
    return total
