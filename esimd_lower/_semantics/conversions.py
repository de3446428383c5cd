"""Conversions: saturating ones, bfloat16 and tf32."""

from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant
from esimd_lower._native.abi import Format
from esimd_lower._semantics.integers import limits
from esimd_lower._semantics.rules import semantics

_SIGN, _EXPONENT, _QUIET = 0x8000_0000, 0x7F80_0000, 0x0040_0000
_BFLOAT_DROPS = 16
TF32_DROPS = 13
"""Mantissa bits of a float that tf32 lacks, as does half."""


def _round_mantissa(emit: Emitter, value: Value, dropped: int) -> Value:
    """A float's bits with the low ones cleared, to nearest and ties to even. NaN stays NaN."""
    raw = emit.as_integer(value)
    rounded = emit.add(emit.add(raw, emit.and_(emit.lshr(raw, dropped), 1)), 2 ** (dropped - 1) - 1)
    return emit.and_(emit.select(emit.is_nan(value), emit.or_(raw, _QUIET), rounded), -(2**dropped))


def to_bfloat(emit: Emitter, value: Value) -> Value:
    return emit.resize(emit.lshr(_round_mantissa(emit, value, _BFLOAT_DROPS), _BFLOAT_DROPS), 16)


def from_bfloat(emit: Emitter, value: Value) -> Value:
    return emit.as_float(emit.shl(emit.resize(value, 32), _BFLOAT_DROPS))


@semantics("bf.cvt __spirv_ConvertFToBF16INTEL __spirv_ConvertBF16ToFINTEL", converts=Format.BF16)
def convert_bfloat(emit: Emitter, _: str, value: Value) -> Value:
    """A `half` here holds the bits of a bfloat16."""
    return from_bfloat(emit, value) if value.bits == 16 else to_bfloat(emit, value)


@semantics("tf32.cvt __spirv_RoundFToTF32INTEL", converts=Format.FLOAT)
def to_tf32(emit: Emitter, _: str, value: Value) -> Value:
    """Denormals are flushed to zero."""
    value = emit.resize_float(value, 32)
    raw = emit.as_integer(value)
    is_denormal = emit.compare(emit.and_(raw, _EXPONENT), "==", 0)
    return emit.select(is_denormal, emit.and_(raw, _SIGN), _round_mantissa(emit, value, TF32_DROPS))


@semantics("fptosi.sat", signed=True)
@semantics("fptoui.sat", signed=False)
def to_integer_saturated(emit: Emitter, result: str, value: Value, *, signed: bool) -> Value:
    """Rounds towards zero. NaN becomes 0."""
    value, width = emit.resize_float(value, max(32, value.bits)), types.element_bits(result)
    low, high = limits(width, signed)
    # Both bounds are exact as floats, which `high` itself need not be.
    too_low, too_high = emit.compare(value, "<", low), emit.compare(value, ">=", high + 1)
    fits = emit.and_(emit.compare(value, ">=", low), emit.compare(value, "<", high + 1))
    opcode = "fptosi" if signed or width < 32 else "fptoui"
    whole = emit.cast(opcode, emit.select(fits, value, 0), types.integer(max(32, width)))
    whole = emit.select(too_low, constant(whole.type, low), whole)
    return emit.resize(emit.select(too_high, constant(whole.type, high), whole), width)
