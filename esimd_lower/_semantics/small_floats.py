"""Stochastic rounding, and floats of 8 and 4 bits.

bf8 is E5M2, hf8 is E4M3 without infinities, and E2M1 has no NaN either.
"""

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant
from esimd_lower._native.abi import Format
from esimd_lower._semantics.conversions import TF32_DROPS, from_bfloat
from esimd_lower._semantics.rules import semantics

_HALF_QUIET, _HALF_INFINITY = 0x0200, 0x7C00
_SMALLEST_NORMAL_HALF, _SMALLEST_HALF = 2.0**-14, 2.0**-24
_HF8_NAN = 0x7F
_E2M1_LARGEST = 7
_TO_INT4, _FROM_HALF = (2, 5), (4, 5)  # conversion types of `4bit.downconvert`
_TO_NEAREST_EVEN = 1


def _widened(emit: Emitter, codes: Value, exponent_bits: int, mantissa_bits: int) -> Value:
    """Moved into a half's fields, a code has the right value but for the bias, denormals included."""
    codes, size = emit.resize(codes, 16), exponent_bits + mantissa_bits
    magnitude = emit.shl(emit.and_(codes, 2**size - 1), 10 - mantissa_bits)
    sign = emit.shl(emit.lshr(codes, size), 15)
    value = emit.resize_float(emit.as_float(emit.or_(magnitude, sign)), 32)
    return emit.fmul(value, 2.0 ** (16 - 2 ** (exponent_bits - 1)))


def to_float(emit: Emitter, name: str, codes: Value) -> Value:
    if name == "bf8":
        return _widened(emit, codes, 5, 2)
    if name == "e2m1":
        return _widened(emit, codes, 2, 1)
    is_number = emit.compare(emit.and_(codes, _HF8_NAN), "!=", _HF8_NAN)
    return emit.select(is_number, _widened(emit, codes, 4, 3), float("nan"))


def _narrowed(emit: Emitter, value: Value, exponent_bits: int, mantissa_bits: int, limit: int) -> Value:
    """The code nearest to a float, with ties to even. NaN and what is too large get the code `limit`."""
    bias, dropped, raw = 2 ** (exponent_bits - 1) - 1, 23 - mantissa_bits, emit.as_integer(value)
    size, bits = emit.intrinsic("fabs", value), emit.and_(raw, 2**31 - 1)
    rounded = emit.add(emit.add(bits, emit.and_(emit.lshr(bits, dropped), 1)), 2 ** (dropped - 1) - 1)
    normal = emit.sub(emit.lshr(rounded, dropped), 127 - bias << mantissa_bits)
    # Adding a number whose last place is the smallest denormal rounds to that place.
    ruler = 2.0 ** (24 - bias - mantissa_bits)
    denormal = emit.and_(emit.as_integer(emit.fadd(size, ruler)), 0xFF)
    code = emit.select(emit.compare(size, "<", 2.0 ** (1 - bias)), denormal, normal)
    return emit.or_(
        emit.extreme("<", code, limit), emit.shl(emit.lshr(raw, 31), exponent_bits + mantissa_bits)
    )


def _cut_to_bf8(emit: Emitter, value: Value, addend: Value) -> Value:
    """bf8 is the upper byte of a half. `addend` decides the rounding."""
    raw = emit.as_integer(value)
    is_finite = emit.compare(emit.and_(raw, _HALF_INFINITY), "!=", _HALF_INFINITY)
    special = emit.select(emit.is_nan(value), emit.or_(raw, _HALF_QUIET), raw)
    return emit.resize(emit.lshr(emit.select(is_finite, emit.add(raw, addend), special), 8), 8)


def _require_half(value: Value) -> None:
    require(value.element == types.F16, f"public documents define it for half, not for {value.element}")


@semantics("qf.cvt", converts=Format.BF8)
def convert_bf8(emit: Emitter, result: str, value: Value) -> Value:
    if value.bits == 8:
        return emit.resize_float(to_float(emit, "bf8", value), types.element_bits(result))
    _require_half(value)
    return _cut_to_bf8(emit, value, emit.add(emit.and_(emit.lshr(emit.as_integer(value), 8), 1), 0x7F))


@semantics("hf8.cvt", converts=Format.HF8)
def convert_hf8(emit: Emitter, result: str, value: Value) -> Value:
    """What rounds to more than 448 becomes NaN."""
    if value.bits == 8:
        return emit.resize_float(to_float(emit, "hf8", value), types.element_bits(result))
    _require_half(value)
    return emit.resize(_narrowed(emit, emit.resize_float(value, 32), 4, 3, _HF8_NAN), 8)


@semantics("biased.rounding.bf8", converts=Format.BF8)
def round_to_bf8(emit: Emitter, _: str, value: Value, random: Value) -> Value:
    """Add the low 8 bits of `random` to the mantissa, then truncate."""
    _require_half(value)
    return _cut_to_bf8(emit, value, emit.and_(emit.resize(random, 16), 0xFF))


@semantics("srnd", converts=Format.BF8)
def round_stochastically(emit: Emitter, _: str, value: Value, random: Value) -> Value:
    """Add the low 13 bits of `random` to a float's mantissa, then truncate to half. A half becomes bf8."""
    if value.bits != 32:
        return round_to_bf8(emit, _, value, random)
    noise = emit.and_(emit.resize(random, 32), 2**TF32_DROPS - 1)
    cut = emit.and_(emit.add(emit.as_integer(value), noise), -(2**TF32_DROPS))
    normal = emit.as_float(cut)
    denormal = emit.fmul(emit.intrinsic("trunc", emit.fdiv(normal, _SMALLEST_HALF)), _SMALLEST_HALF)
    is_small = emit.compare(emit.intrinsic("fabs", normal), "<", _SMALLEST_NORMAL_HALF)
    return emit.resize_float(
        emit.select(emit.is_nan(value), value, emit.select(is_small, denormal, normal)), 16
    )


@semantics("4bit.downconvert", constants="conversion packing rounding")
def to_4_bits(
    emit: Emitter, _: str, a: Value, b: Value, bias: Value, conversion: int, packing: int, rounding: int
) -> Value:
    """Each dword of `a` and `b` holds two numbers. The four results saturate, and fill two bytes."""
    require(conversion in (1, 2, 4, 5), f"conversion type {conversion} is unknown")
    require(rounding == _TO_NEAREST_EVEN, "no public document says which bits of the bias are used")

    def converted(dwords: Value, shift: int) -> Value:
        bits = emit.resize(emit.lshr(dwords, shift), 16)
        is_half = conversion in _FROM_HALF
        value = emit.resize_float(emit.as_float(bits), 32) if is_half else from_bfloat(emit, bits)
        if conversion not in _TO_INT4:
            return _narrowed(emit, value, 2, 1, _E2M1_LARGEST)
        value = emit.select(emit.is_nan(value), constant(value.type, 0), value)
        for relation, limit in (("<", -8.0), (">", 7.0)):
            value = emit.select(emit.compare(value, relation, limit), constant(value.type, limit), value)
        return emit.and_(emit.cast("fptosi", emit.intrinsic("rint", value), types.I32), 0xF)

    places = (0, 16, 4, 20) if packing % 2 else (0, 4, 16, 20)
    sources, result = ((a, 0), (a, 16), (b, 0), (b, 16)), constant(a.type, 0)
    for source, place in zip(sources, places, strict=True):
        result = emit.or_(result, emit.shl(converted(*source), place + 8 * (packing // 2)))
    return result


@semantics("packed.4bit.upconvert.lut")
def look_up_4_bits(emit: Emitter, result: str, table: Value, packed: Value) -> Value:
    """Each four bits pick a dword of the table, and take the field at their own place in the result."""
    count, looked_up = packed.bits // 4, constant(result, 0)
    start = emit.spill(table)
    for index in range(count):
        offsets = emit.shl(emit.and_(emit.lshr(emit.resize(packed, 64), 4 * index), 0xF), 2)
        everywhere = constant(types.with_element(result, types.I1), 1)
        entries = emit.gather(emit.offset(start, offsets), everywhere, looked_up)
        width = 32 // count
        looked_up = emit.or_(looked_up, emit.and_(entries, 2**width - 1 << index * width))
    return looked_up
