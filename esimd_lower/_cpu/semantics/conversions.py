"""Conversions: saturating ones, bfloat16, tf32 and stochastic rounding."""

from esimd_lower._cpu.semantics.builder import I32, I64, Builder, Value, bits, constant, like, zero
from esimd_lower._cpu.semantics.integers import limits
from esimd_lower._cpu.semantics.rules import Operation, semantics

_SIGN, _EXPONENT, _QUIET = 0x8000_0000, 0x7F80_0000, 0x0040_0000
_BFLOAT_DROPS = 16
TF32_DROPS = 13
"""Mantissa bits of a float that tf32 lacks, as does half."""
_SMALLEST_NORMAL_HALF, _SMALLEST_HALF = 2.0**-14, 2.0**-24


def _masked(b: Builder, raw: Value, mask: int) -> Value:
    return b.and_(raw, constant(raw.type, mask))


def _round_mantissa(b: Builder, value: Value, dropped: int) -> Value:
    """A float's bits with the low ones cleared, to nearest and ties to even. NaN stays NaN."""
    raw = b.as_integer(value)
    odd = _masked(b, b.lshr(raw, constant(raw.type, dropped)), 1)
    rounded = b.add(b.add(raw, odd), constant(raw.type, 2 ** (dropped - 1) - 1))
    return _masked(
        b, b.select(b.is_nan(value), b.or_(raw, constant(raw.type, _QUIET)), rounded), -(2**dropped)
    )


@semantics("__spirv_ConvertFToBF16INTEL")
def to_bfloat(b: Builder, value: Value) -> Value:
    rounded = _round_mantissa(b, value, _BFLOAT_DROPS)
    return b.resize(b.lshr(rounded, constant(rounded.type, _BFLOAT_DROPS)), 16)


@semantics("__spirv_ConvertBF16ToFINTEL")
def from_bfloat(b: Builder, value: Value) -> Value:
    raw = b.resize(b.as_integer(value), 32)
    return b.as_float(b.shl(raw, constant(raw.type, _BFLOAT_DROPS)))


@semantics("bf.cvt")
def convert_bfloat(op: Operation, value: Value) -> Value:
    """A `half` here holds the bits of a bfloat16."""
    return from_bfloat(op, value) if bits(value.type) == 16 else to_bfloat(op, value)


@semantics("tf32.cvt")
def to_tf32(op: Operation, value: Value) -> Value:
    """Denormals are flushed to zero."""
    value = op.resize_float(value, 32)
    raw = op.as_integer(value)
    is_denormal = op.compare(_masked(op, raw, _EXPONENT), "==", 0)
    return op.select(is_denormal, _masked(op, raw, _SIGN), _round_mantissa(op, value, TF32_DROPS))


@semantics("srnd")
def round_stochastically(op: Operation, value: Value, random: Value) -> Value:
    """Add the low 13 bits of `random` to the mantissa, then truncate to half."""
    op.require(bits(value.type) == 32, "only float can be rounded, to half")
    raw = op.as_integer(value)
    noise = _masked(op, op.resize(op.as_integer(random), 32), 2**TF32_DROPS - 1)
    cut = _masked(op, op.add(raw, noise), -(2**TF32_DROPS))
    normal = op.as_float(cut)
    step = constant(value.type, _SMALLEST_HALF)
    denormal = op.fmul(op.llvm("trunc", op.fdiv(normal, step)), step)
    is_small = op.compare(op.as_float(_masked(op, cut, _SIGN - 1)), "<", _SMALLEST_NORMAL_HALF)
    return op.resize_float(op.select(op.is_nan(value), value, op.select(is_small, denormal, normal)), 16)


@semantics("fptosi.sat", signed=True)
@semantics("fptoui.sat", signed=False)
def to_integer_saturated(op: Operation, value: Value, *, signed: bool) -> Value:
    """Rounds towards zero. NaN becomes 0."""
    value, width = op.resize_float(value, max(32, bits(value.type))), bits(op.result_type)
    low, high = limits(width, signed)
    # Both bounds are exact as floats, which `high` itself need not be.
    too_low, too_high = op.compare(value, "<", low), op.compare(value, ">=", high + 1)
    fits = op.and_(op.compare(value, ">=", low), op.compare(value, "<", high + 1))
    convert = op.fptosi if signed or width < 32 else op.fptoui
    result = convert(op.select(fits, value, zero(value.type)), like(value.type, I64 if width > 32 else I32))
    result = op.select(too_low, constant(result.type, low), result)
    return op.resize(op.select(too_high, constant(result.type, high), result), width)
