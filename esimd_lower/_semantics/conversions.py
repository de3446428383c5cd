"""Conversions: saturating ones, those with a rounding mode, bfloat16 and tf32."""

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


def neighbour(emit: Emitter, value: Value, is_rising: Value) -> Value:
    """The next float above or below."""
    raw = emit.as_integer(value)
    raw = emit.select(
        emit.compare(value, "!=", 0), raw, emit.shl(emit.resize(emit.not_(is_rising), raw.bits), raw.bits - 1)
    )
    is_growing = emit.xor(emit.compare(raw, "<", 0, signed=True), is_rising)
    return emit.as_float(emit.add(raw, emit.select(is_growing, constant(raw.type, 1), -1)))


def _to_integer(emit: Emitter, result: str, value: Value, *, rounding: str, signed: bool) -> Value:
    whole = emit.intrinsic(rounding, emit.resize_float(value, max(32, value.bits)))
    return to_integer_saturated(emit, result, whole, signed=signed)


def _to_float(
    emit: Emitter, result: str, value: Value, *, rounding: str, signed: bool | None = None
) -> Value:
    """To the nearest, and then one step back if that lies on the wrong side. `signed` is None for a float."""
    element = types.element(result)
    if signed is None:
        nearest = emit.resize_float(value, types.element_bits(result))
        given, back = (emit.resize_float(item, 64) for item in (value, nearest))
    else:  # compared as integers, with room for what has been rounded up
        nearest = emit.cast("sitofp" if signed else "uitofp", value, element)
        finite = emit.extreme(">", emit.extreme("<", emit.resize_float(nearest, 64), 2.0**65), -(2.0**65))
        given, back = emit.resize(value, 128, signed=signed), emit.cast("fptosi", finite, types.integer(128))
    if rounding == "roundeven":
        return nearest
    is_low, is_high = (emit.compare(back, relation, given, signed=True) for relation in "<>")
    inwards = emit.select(emit.compare(given, "<", 0, signed=True), is_low, is_high)
    is_wrong = {"ceil": is_low, "floor": is_high, "trunc": inwards}[rounding]
    return emit.select(is_wrong, neighbour(emit, nearest, is_low), nearest)


for _mode, _rounding in {"rte": "roundeven", "rtz": "trunc", "rtp": "ceil", "rtn": "floor"}.items():
    semantics(f"__spirv_FConvert_{_mode}", rounding=_rounding)(_to_float)
    for _sign in "SU":
        semantics(f"__spirv_ConvertFTo{_sign}_{_mode}", rounding=_rounding, signed=_sign == "S")(_to_integer)
        semantics(f"__spirv_Convert{_sign}ToF_{_mode}", rounding=_rounding, signed=_sign == "S")(_to_float)
