"""The functions of SPIR-V and its OpenCL library that no GenX intrinsic matches, such as `sycl::atan2`."""

import math
from collections.abc import Callable

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant
from esimd_lower._native.abi import SLM_WINDOW
from esimd_lower._semantics import state
from esimd_lower._semantics.conversions import neighbour
from esimd_lower._semantics.floats import transcendental, widened
from esimd_lower._semantics.integers import high_half, limits
from esimd_lower._semantics.math_library import call_by_lane, call_library
from esimd_lower._semantics.rules import semantics

OPENCL = "__spirv_ocl_"
SECOND_RESULTS = {
    **dict.fromkeys((OPENCL + name for name in ("sincos", "modf", "fract")), ""),
    **dict.fromkeys((OPENCL + name for name in ("frexp", "remquo", "lgamma_r")), types.I32),
}
"""These store one through their last operand. Its element is that of the first, unless one is given."""
CASTS_IF_THERE = tuple(
    f"__spirv_GenericCastToPtrExplicit_To{space}" for space in ("Global", "Local", "Private")
)

_ALSO_NATIVE = "cos exp exp2 exp10 log log2 log10 sin tan"
_IN_LIBRARY = (
    "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt cosh cospi erf erfc expm1 fdim "
    "fmod hypot ldexp lgamma log1p logb maxmag minmag pow powr remainder sinh sinpi tanh tanpi tgamma"
)
for _name in _ALSO_NATIVE.split():
    semantics(" ".join(OPENCL + kind + _name for kind in ("", "native_", "half_")), function=_name)(
        transcendental
    )
for _name in _IN_LIBRARY.split():
    semantics(OPENCL + _name, function=_name)(transcendental)


def _formula(stem: str, compute: Callable[..., Value]) -> None:
    """Scalar operands of a vector function count for each lane."""

    def build(emit: Emitter, result: str, *operands: Value) -> Value:
        is_vector = types.is_vector(result)
        return compute(
            emit, *(emit.spread(item, types.lanes(result)) if is_vector else item for item in operands)
        )

    semantics(stem)(build)


def _clamp(emit: Emitter, value: Value, low: Value | int, high: Value | int, signed: bool = True) -> Value:
    return emit.extreme("<", emit.extreme(">", value, low, signed=signed), high, signed=signed)


def _smooth_step(emit: Emitter, low: Value, high: Value, value: Value) -> Value:
    part = _clamp(emit, emit.fdiv(emit.fsub(value, low), emit.fsub(high, low)), 0, 1)
    return emit.fmul(emit.fmul(part, part), emit.fadd(emit.fmul(part, -2), 3))


def _sign(emit: Emitter, value: Value) -> Value:
    unit = emit.intrinsic("copysign", constant(value.type, 1), value)
    return emit.select(
        emit.compare(value, "!=", 0), unit, emit.select(emit.compare(value, "==", 0), value, 0)
    )


def _scaled(factor: float) -> Callable[..., Value]:
    return lambda emit, x: emit.resize_float(emit.fmul(emit.resize_float(x, 64), factor), x.bits)


def _integer_power(emit: Emitter, base: Value, exponent: Value) -> Value:
    power = call_library(emit, "pow", emit.resize_float(base, 64), emit.cast("sitofp", exponent, types.F64))
    return emit.resize_float(power, base.bits)


def _integer_root(emit: Emitter, value: Value, degree: Value) -> Value:
    """Only an odd one keeps a negative number's sign."""
    wide, is_odd = emit.resize_float(value, 64), emit.resize(degree, 1)
    exponent = emit.fdiv(constant(wide.type, 1), emit.cast("sitofp", degree, types.F64))
    root = call_library(emit, "pow", emit.intrinsic("fabs", wide), exponent)
    even = emit.select(emit.not_(emit.compare(wide, "<", 0)), root, math.nan)
    return emit.resize_float(emit.select(is_odd, emit.intrinsic("copysign", root, wide), even), value.bits)


def _next_after(emit: Emitter, value: Value, goal: Value) -> Value:
    is_rising = emit.compare(value, "<", goal)
    moved = emit.select(
        emit.or_(is_rising, emit.compare(value, ">", goal)), neighbour(emit, value, is_rising), goal
    )
    return emit.select(emit.is_nan(value), value, moved)


def _select(emit: Emitter, if_clear: Value, if_set: Value, selector: Value) -> Value:
    relation = "<" if types.is_vector(selector.type) else "!="
    return emit.select(emit.compare(selector, relation, 0, signed=True), if_set, if_clear)


_FORMULAS: dict[str, Callable[..., Value]] = {
    "copysign": lambda emit, x, y: emit.intrinsic("copysign", x, y),
    "fclamp": _clamp,
    "mix": lambda emit, x, y, part: emit.fadd(x, emit.fmul(emit.fsub(y, x), part)),
    "step": lambda emit, edge, x: emit.select(emit.compare(x, "<", edge), constant(x.type, 0), 1),
    "smoothstep": _smooth_step,
    "sign": _sign,
    "degrees": _scaled(180 / math.pi),
    "radians": _scaled(math.pi / 180),
    "pown": _integer_power,
    "rootn": _integer_root,
    "nextafter": _next_after,
    "nan": lambda emit, code: constant(types.with_element(code.type, types.floating(code.bits)), math.nan),
    "ilogb": lambda emit, x: call_by_lane(emit, "ilogb", types.I32, emit.resize_float(x, 64)),
    "select": _select,
    "u_abs": lambda emit, x: x,
}
for _name, _compute in _FORMULAS.items():
    _formula(OPENCL + _name, _compute)


def _integer_formulas(sign: str) -> dict[str, Callable[..., Value]]:
    signed = sign == "s"

    def average(emit: Emitter, x: Value, y: Value, rounding: int) -> Value:
        total = emit.add(*(emit.resize(item, 2 * x.bits, signed=signed) for item in (x, y)))
        return emit.resize(emit.lshr(emit.add(total, rounding), 1), x.bits)

    def saturated_product(emit: Emitter, *operands: Value) -> Value:
        bits = operands[0].bits
        x, y, z = (emit.resize(item, 2 * bits, signed=signed) for item in operands)
        return emit.resize(_clamp(emit, emit.add(emit.mul(x, y), z), *limits(bits, signed), signed), bits)

    return {
        "add_sat": lambda emit, x, y: emit.intrinsic(f"{sign}add.sat", x, y),
        "sub_sat": lambda emit, x, y: emit.intrinsic(f"{sign}sub.sat", x, y),
        "abs_diff": lambda emit, x, y: emit.sub(*(emit.extreme(side, x, y, signed=signed) for side in "><")),
        "clamp": lambda emit, x, low, high: _clamp(emit, x, low, high, signed),
        "hadd": lambda emit, x, y: average(emit, x, y, 0),
        "rhadd": lambda emit, x, y: average(emit, x, y, 1),
        "mad_hi": lambda emit, x, y, z: emit.add(high_half(emit, x.type, x, y, signed=signed), z),
        "mad_sat": saturated_product,
        "upsample": lambda emit, x, y: emit.or_(
            emit.shl(emit.resize(x, 2 * x.bits), x.bits), emit.resize(y, 2 * x.bits)
        ),
        "mul24": lambda emit, x, y: emit.mul(x, y),
        "mad24": lambda emit, x, y, z: emit.add(emit.mul(x, y), z),
    }


for _letter in "su":
    for _name, _compute in _integer_formulas(_letter).items():
        _formula(f"{OPENCL}{_letter}_{_name}", _compute)


@semantics(OPENCL + "sincos")
def sine_and_cosine(emit: Emitter, result: str, value: Value, cosine: Value) -> Value:
    emit.write(cosine, transcendental(emit, result, value, function="cos"))
    return transcendental(emit, result, value, function="sin")


@semantics(OPENCL + "modf")
def split_at_point(emit: Emitter, result: str, value: Value, whole_part: Value) -> Value:
    whole = widened(emit, result, lambda x: emit.intrinsic("trunc", x), value)
    emit.write(whole_part, whole)
    rest = emit.select(emit.compare(value, "==", whole), constant(result, 0), emit.fsub(value, whole))
    return emit.intrinsic("copysign", rest, value)


@semantics(OPENCL + "fract")
def fraction(emit: Emitter, result: str, value: Value, whole_part: Value) -> Value:
    """It stays below 1, and is zero for an infinity."""
    whole, one = widened(emit, result, lambda x: emit.intrinsic("floor", x), value), constant(result, 1)
    emit.write(whole_part, whole)
    rest = emit.select(emit.not_(emit.compare(value, "==", whole)), emit.fsub(value, whole), 0)
    return emit.select(emit.compare(rest, ">=", one), emit.as_float(emit.sub(emit.as_integer(one), 1)), rest)


@semantics(OPENCL + "frexp", function="frexp")
@semantics(OPENCL + "remquo", function="remquo")
@semantics(OPENCL + "lgamma_r", function="lgamma_r")
def with_integer(emit: Emitter, result: str, *operands: Value, function: str) -> Value:
    *numbers, pointer = operands
    lanes = range(types.lanes(result))
    places = [emit.as_pointer(emit.offset(pointer, 4 * lane), types.PRIVATE) for lane in lanes]
    wide = [emit.resize_float(item, 64) for item in numbers]
    found = (emit.call(function, types.F64, *(emit.lane(item, n) for item in wide), places[n]) for n in lanes)
    return emit.resize_float(emit.join([emit.as_vector(lane) for lane in found]), types.element_bits(result))


def _test(stem: str, compute: Callable[..., Value]) -> None:
    """The answer is 1 or 0, in a byte or a bit."""
    semantics(f"__spirv_{stem}")(
        lambda emit, result, *operands: emit.resize(compute(emit, *operands), types.element_bits(result))
    )


def _magnitude_is(relation: str, emit: Emitter, value: Value, limit: float = math.inf) -> Value:
    return emit.compare(emit.intrinsic("fabs", value), relation, limit)


_SMALLEST_NORMAL = {16: 2.0**-14, 32: 2.0**-126, 64: 2.0**-1022}
_test("IsNan", lambda emit, x: emit.is_nan(x))
_test("IsInf", lambda emit, x: _magnitude_is("==", emit, x))
_test("IsFinite", lambda emit, x: _magnitude_is("<", emit, x))
_test(
    "IsNormal",
    lambda emit, x: emit.and_(
        _magnitude_is("<", emit, x), _magnitude_is(">=", emit, x, _SMALLEST_NORMAL[x.bits])
    ),
)
_test("SignBitSet", lambda emit, x: emit.compare(emit.as_integer(x), "<", 0, signed=True))
_test("Any", lambda emit, x: emit.any(emit.compare(x, "!=", 0)))
_test("All", lambda emit, x: emit.all(emit.compare(x, "!=", 0)))


@semantics("__spirv_IAddCarry", opcode="add")
@semantics("__spirv_ISubBorrow", opcode="sub")
def with_carry(emit: Emitter, _: str, pair: Value, left: Value, right: Value, *, opcode: str) -> None:
    total = emit.binary(opcode, left, right)
    carry = emit.compare(total, "<", left) if opcode == "add" else emit.compare(left, "<", right)
    emit.write(pair, total)
    emit.write(emit.offset(pair, types.allocation_size(total.type)), emit.resize(carry, total.bits))


@semantics(" ".join(CASTS_IF_THERE))
def cast_if_there(emit: Emitter, result: str, pointer: Value, _: Value) -> Value:
    """Null if the pointer is into the other memory. Private and global memory count as one."""
    space = types.address_space(result) or 0
    distance = emit.sub(emit.resize(pointer, 64), emit.resize(state.of_item(emit, "slm"), 64))
    is_there = emit.compare(distance, "<" if space == types.LOCAL else ">=", SLM_WINDOW)
    return emit.as_pointer(emit.select(is_there, emit.resize(pointer, 64), 0), space)


@semantics(OPENCL + "printf")
def print_formatted(emit: Emitter, result: str, pattern: Value, *values: Value) -> Value:
    require(not any(types.is_vector(item.type) for item in values), "the CPU cannot print a vector")
    promoted = (emit.resize_float(item, 64) if types.is_float(item.type) else item for item in values)
    return emit.call_variadic("printf", result, emit.as_pointer(pattern, types.PRIVATE), *promoted)


@semantics(OPENCL + "prefetch dummy.mov")
def wait_for(emit: Emitter, _: str, *operands: Value) -> None:
    """These hide the time that the GPU's messages take. Here every access is over when it returns."""
