"""Floating-point instructions and conversions against NumPy in double precision."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from semantics import values
from semantics.harness import Case, one_quick_each, runner_for

WIDTHS = values.widths()

# Stem: the model, the SPIR-V function that means the same, and the allowed error in units in the last place.
MATH = {
    "inv": (lambda x: 1 / x, "recip", 0),
    "sqrt": (np.sqrt, "sqrt", 0),
    "rsqrt": (lambda x: 1 / np.sqrt(x), "rsqrt", 2),
    "exp": (np.exp2, "exp2", 3),
    "log": (np.log2, "log2", 3),
    "sin": (np.sin, "sin", 4),
    "cos": (np.cos, "cos", 4),
}
ROUNDING = {
    "rndd": np.floor,
    "rndu": np.ceil,
    "rnde": np.rint,
    "rndz": np.trunc,
    "frc": lambda x: x - np.floor(x),
}


def lanewise(stem, dtype, model, arity=1, ulps=0, scalar=False):
    width = 1 if scalar else next(WIDTHS)

    def trial(rng, memory):
        operands = [values.floats(rng, dtype, width) for _ in range(arity)]
        expected = model(*(operand.astype("f8") for operand in operands)).astype(dtype)
        return ([operand[0] for operand in operands], expected[0]) if scalar else (operands, expected)

    return Case(stem, dtype if scalar else f"{dtype}x{width}", trial, ulps=ulps, by_bits=False)


def conversion(stem, draw, model, detail="", **options):
    width = next(WIDTHS)

    def trial(rng, memory):
        operands = draw(rng, width)
        return operands, model(*operands)

    return Case(stem, f"{detail}x{width}", trial, **options)


def to_integer(source, result):
    info = np.iinfo(result)

    def model(operand):
        lanes = [0 if math.isnan(x) else int(min(max(x, info.min), info.max)) for x in operand.tolist()]
        return np.array(lanes, result)

    stem = "fptosi.sat" if info.min else "fptoui.sat"
    return conversion(
        stem, lambda rng, width: [values.floats(rng, source, width)], model, f"{result}-{source}"
    )


def keep_mantissa(operand, kept, smallest_exponent, rounding):
    """As doubles that have `kept` bits after the point, and fewer below 2**smallest_exponent."""
    exponent = np.maximum(np.frexp(operand.astype("f8"))[1] - 1, smallest_exponent)
    unit = np.ldexp(1.0, exponent - kept)
    return rounding(operand / unit) * unit


def near_ties(rng, width):
    """Often halfway between two values of bfloat16 or tf32, or a NaN with a small payload."""
    bits = values.floats(rng, "f4", width).view("u4")
    bits = np.choose(
        rng.integers(4, size=width), [bits, bits, bits >> 16 << 16 | 0x8000, bits >> 13 << 13 | 0x1000]
    )
    return [bits.view("f4")]


def to_bfloat(operand):
    rounded = keep_mantissa(operand, 7, -126, np.rint).astype("f4").view("u4") >> 16
    return np.where(np.isnan(operand), operand.view("u4") >> 16 | 0x40, rounded).astype("u2")


def from_bfloat(operand):
    return np.stack([np.zeros_like(operand), operand], axis=1).ravel().view("f4")


def to_tf32(operand):
    flushed = np.where(np.abs(operand) < np.finfo("f4").tiny, np.copysign(0, operand), operand).astype("f4")
    rounded = keep_mantissa(flushed, 10, -126, np.rint).astype("f4").view("u4")
    return np.where(np.isnan(operand), (operand.view("u4") | 1 << 22) >> 13 << 13, rounded)


def round_stochastically(operand, random):
    last_place = np.ldexp(1.0, np.maximum(np.frexp(operand)[1], -125) - 24)
    nudged = operand + np.copysign(last_place * (random % 2**13), operand)
    return keep_mantissa(np.where(operand == 0, operand, nudged), 10, -14, np.trunc).astype("f2")


def dot_of_fours(rng, memory):
    left, right = (rng.integers(-999, 999, 12).astype("f4") for _ in range(2))
    return [left, right], (left * right).reshape(3, 4).sum(axis=1).repeat(4)


def power(stem, dtype):
    """Bases are powers of two and products are whole, so that each of the three steps is exact."""
    bases = np.array([0, -0.0, 1, -1, 2, -4, 0.25, np.inf, -np.inf, np.nan], dtype)
    exponents = np.array([0, 1, -2, 3, 7, np.inf, -np.inf, np.nan], dtype)
    return conversion(
        stem,
        lambda rng, width: [rng.choice(bases, width), rng.choice(exponents, width)],
        lambda x, y: np.exp2(y * np.log2(np.abs(x))),
        dtype,
        by_bits=False,
    )


def fused(stem, dtype):
    def draw(rng, width):
        """Products that are often ties, beside addends of any size."""
        top = 2 ** (np.finfo(dtype).nmant // 2 + 2)
        left, right = (rng.integers(-top, top, width).astype(dtype) for _ in range(2))
        return [left, right, np.ldexp(rng.uniform(-1, 1, width), rng.integers(-24, 12, width)).astype(dtype)]

    def nearest(left, right, addend):
        exact = Fraction(left) * Fraction(right) + Fraction(addend)
        unit = Fraction(2) ** (math.frexp(exact)[1] - np.finfo(dtype).nmant - 1)
        return float(round(exact / unit) * unit)

    def model(*operands):
        return np.array(list(map(nearest, *(operand.tolist() for operand in operands))), dtype)

    return conversion(stem, draw, model, dtype, by_bits=False)


def cases():
    for stem, dtype in itertools.product(("pow", "__spirv_ocl_native_powr"), ("f4", "f2")):
        yield power(stem, dtype)
    for stem in ("llvm.fma", "llvm.fmuladd", "__spirv_ocl_fma", "__spirv_ocl_mad"):
        yield from (fused(stem, dtype) for dtype in ("f2", "f4", "f8"))
    for (stem, (model, native, ulps)), dtype in itertools.product(MATH.items(), ("f4", "f2")):
        yield lanewise(stem, dtype, model, 1, ulps)
        yield lanewise(f"__spirv_ocl_native_{native}", dtype, model, 1, ulps)
        yield lanewise(f"__spirv_ocl_native_{native}", dtype, model, 1, ulps, scalar=True)
    for stem, model in [*ROUNDING.items()] * 2:
        yield lanewise(stem, "f4", model)
    for dtype in ("f2", "f4", "f8"):
        yield lanewise("absf", dtype, np.abs)
        yield lanewise("sat", dtype, lambda x: np.nan_to_num(x).clip(0, 1))
        yield lanewise("fmin", dtype, np.fmin, 2)
        yield lanewise("fmax", dtype, np.fmax, 2)
        yield lanewise("ieee.sqrt", dtype, np.sqrt)
        yield lanewise("ieee.div", dtype, np.divide, 2)
        for result in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"):
            yield to_integer(dtype, result)
    yield Case("dp4", "f4x12", dot_of_fours)
    for _ in range(2):
        yield conversion("bf.cvt", near_ties, lambda x: to_bfloat(x).view("f2"), "narrow")
        yield conversion("bf.cvt", lambda rng, width: [values.raw(rng, "f2", width)], from_bfloat, "widen")
        yield conversion("__spirv_ConvertFToBF16INTEL", near_ties, to_bfloat)
        yield conversion(
            "__spirv_ConvertBF16ToFINTEL", lambda rng, n: [values.raw(rng, "u2", n)], from_bfloat
        )
        yield conversion("tf32.cvt", near_ties, to_tf32)
        yield conversion(
            "srnd",
            lambda rng, n: [
                values.floats(rng, "f4", n) / rng.choice(np.float32([1, 2**16])),
                values.raw(rng, "u2", n),
            ],
            round_stochastically,
            by_bits=False,
        )


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", one_quick_each(CASES))
def test_matches_the_model(runner, case):
    runner.check(case)
