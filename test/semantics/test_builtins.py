"""SPIR-V's and OpenCL's built-in functions against NumPy and Python's own."""

import itertools
import math

import numpy as np
import pytest

from semantics import harness, values
from semantics.harness import Case, Pointers, runner_for

OCL = "__spirv_ocl_"
STEMS = {
    OCL + "printf",
    OCL + "prefetch",
    *(f"__spirv_GenericCastToPtrExplicit_To{x}" for x in ("Global", "Local")),
}
WIDTHS = itertools.cycle((0, 3, 8, 0, 20))  # 0 for a scalar


def _each(function):
    return np.vectorize(function, otypes=["f8"])


def _by_magnitude(relation):
    return lambda x, y: np.where(relation(abs(x), abs(y)), x, y)


def _smooth(x):
    return x * x * (3 - 2 * x)


# The model, and the range of the operands.
SMALL, UNIT, POSITIVE = (-4, 4), (-0.99, 0.99), (1.1, 30)
ALSO_NATIVE = {
    "cos": np.cos,
    "exp": np.exp,
    "exp2": np.exp2,
    "exp10": lambda x: 10**x,
    "sin": np.sin,
    "tan": np.tan,
}
ALSO_NATIVE |= {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: x**-0.5,
}
FLOATS = {
    **{
        kind + name: (model, POSITIVE)
        for name, model in ALSO_NATIVE.items()
        for kind in ("", "native_", "half_")
    },
    **{name: (getattr(np, f"arc{name[1:]}"), UNIT) for name in ("acos", "asin", "atan", "asinh", "atanh")},
    **{
        f"a{name}pi": (lambda x, name=name: getattr(np, f"arc{name}")(x) / np.pi, UNIT)
        for name in ("cos", "sin", "tan")
    },
    **{
        f"{name}pi": (lambda x, name=name: getattr(np, name)(np.pi * x), (0.05, 0.45))
        for name in ("cos", "sin", "tan")
    },
    **{
        name: (getattr(np, name), SMALL)
        for name in ("cbrt", "cosh", "sinh", "tanh", "expm1", "degrees", "radians")
    },
    **{name: (getattr(np, name), SMALL) for name in ("floor", "ceil", "rint", "trunc", "fabs", "sign")},
    **{name: (_each(getattr(math, name)), SMALL) for name in ("erf", "erfc")},
    "acosh": (np.arccosh, POSITIVE),
    "log1p": (np.log1p, UNIT),
    "logb": (lambda x: np.floor(np.log2(x)), POSITIVE),
    "lgamma": (_each(math.lgamma), (3, 30)),
    "tgamma": (_each(math.gamma), (1, 7)),
    "round": (lambda x: np.trunc(x + np.copysign(0.5, x)), SMALL),
    "half_recip": (lambda x: 1 / x, POSITIVE),
    **dict.fromkeys(("native_divide", "half_divide"), (np.divide, POSITIVE, POSITIVE)),
    **{
        f"{name}{kind}": (getattr(np, name), SMALL, SMALL)
        for name in ("fmin", "fmax")
        for kind in ("", "_common")
    },
    **{name: (getattr(np, name), SMALL, POSITIVE) for name in ("fmod", "hypot")},
    **dict.fromkeys(("pow", "powr"), (np.power, (1.1, 4), SMALL)),
    "copysign": (np.copysign, SMALL, SMALL),
    "atan2": (np.arctan2, SMALL, SMALL),
    "atan2pi": (lambda y, x: np.arctan2(y, x) / np.pi, SMALL, SMALL),
    "fdim": (lambda x, y: np.maximum(x - y, 0), SMALL, SMALL),
    "remainder": (_each(math.remainder), POSITIVE, POSITIVE),
    "maxmag": (_by_magnitude(np.greater), SMALL, SMALL),
    "minmag": (_by_magnitude(np.less), SMALL, SMALL),
    "step": (lambda edge, x: 1.0 * (x >= edge), SMALL, SMALL),
    "fclamp": (np.clip, SMALL, (-2, -1), (1, 2)),
    "mix": (lambda x, y, part: x + (y - x) * part, (1, 2), (3, 4), (0, 1)),
    "smoothstep": (
        lambda low, high, x: _smooth(np.clip((x - low) / (high - low), 0, 1)),
        (-3, -2),
        (1, 2),
        UNIT,
    ),
}


def lanewise(stem, detail, draw, model, ulps=0):
    width = next(WIDTHS)

    def trial(rng, memory):
        operands = draw(rng, width or 1)
        expected = model(*operands)
        return (operands, expected) if width else ([item[0] for item in operands], expected[0])

    return Case(stem, f"{detail}x{width}", trial, ulps=ulps, by_bits=False)


def of_floats(name, dtype, model, *ranges):
    def draw(rng, count):
        return [rng.uniform(*limits, count).astype(dtype) for limits in ranges]

    return lanewise(
        OCL + name, dtype, draw, lambda *xs: model(*(x.astype("f8") for x in xs)).astype(dtype), 6
    )


def of_integers(stem, dtype, arity, model):
    def exactly(*operands):
        return values.wrapped(map(model, *(item.tolist() for item in operands)), dtype)

    return lanewise(
        stem, dtype, lambda rng, n: [values.integers(rng, dtype, n) for _ in range(arity)], exactly
    )


def signed_and_unsigned(sign, dtype):
    info = np.iinfo(dtype)
    models = {
        "abs": (1, abs),
        "abs_diff": (2, lambda x, y: abs(x - y)),
        "add_sat": (2, lambda x, y: min(max(x + y, info.min), info.max)),
        "sub_sat": (2, lambda x, y: min(max(x - y, info.min), info.max)),
        "hadd": (2, lambda x, y: (x + y) >> 1),
        "rhadd": (2, lambda x, y: (x + y + 1) >> 1),
        "min": (2, min),
        "max": (2, max),
        "clamp": (3, lambda x, low, high: min(max(x, low), high)),
        "mul_hi": (2, lambda x, y: x * y >> info.bits),
        "mul24": (2, lambda x, y: x * y),
        "mad24": (3, lambda x, y, z: x * y + z),
    }
    return (of_integers(f"{OCL}{sign}_{name}", dtype, *model) for name, model in models.items())


BITS = {
    OCL + "clz": (1, lambda x: 32 - x.bit_length()),
    OCL + "ctz": (1, lambda x: ((x | 1 << 32) & -(x | 1 << 32)).bit_length() - 1),
    OCL + "popcount": (1, int.bit_count),
    "__spirv_BitCount": (1, int.bit_count),
    "__spirv_BitReverse": (1, lambda x: int(f"{x:032b}"[::-1], 2)),
    OCL + "rotate": (2, lambda x, count: x << count % 32 | x >> 32 - count % 32),
    OCL + "bitselect": (3, lambda x, y, mask: x & ~mask | y & mask),
}
TESTS = {
    "IsNan": np.isnan,
    "IsInf": np.isinf,
    "IsFinite": np.isfinite,
    "IsNormal": lambda x: np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny),
    "SignBitSet": np.signbit,
}
ATOMICS = {
    "Load": lambda old: old,
    "IIncrement": lambda old: old + 1,
    "IDecrement": lambda old: old - 1,
    **dict.fromkeys(("Store", "Exchange"), lambda old, x: x),
    **dict.fromkeys(
        ("CompareExchange", "CompareExchangeWeak"), lambda old, new, wanted: new if old == wanted else old
    ),
    **{"IAdd": np.add, "ISub": np.subtract, "FAddEXT": np.add, "And": np.bitwise_and},
    **{"Or": np.bitwise_or, "Xor": np.bitwise_xor},
    **dict.fromkeys(("SMin", "UMin", "FMinEXT"), min),
    **dict.fromkeys(("SMax", "UMax", "FMaxEXT"), max),
}


def in_memory(stem, trial):
    """`trial(rng)` gives the operands around a pointer, its target before and after, and the result."""

    def with_pointer(rng, memory):
        before, after, _, new, result = trial(rng)
        memory.contents[harness.GUARD :][: new.nbytes] = np.frombuffer(new.tobytes(), "u1")
        return [*before, Pointers(memory.locate(0), 0), *after], result

    def set_up(rng, memory):
        state = rng.bit_generator.state
        old = trial(rng)[2]
        rng.bit_generator.state = state  # so that the trial draws the same again
        memory.contents[harness.GUARD :][: old.nbytes] = np.frombuffer(old.tobytes(), "u1")

    return Case(stem, "pointer", with_pointer, space="address", setup=set_up)


def atomic(name, model):
    arity = 0 if name in ("Load", "IIncrement", "IDecrement") else 2 if "Compare" in name else 1
    dtype = {"F": "f4", "U": "u4"}.get(name[0], "i4")

    def trial(rng):
        old, *operands = rng.integers(-2, 2, 1 + arity).astype(dtype)
        result = None if name == "Store" else old
        return (
            [],
            ["i32 1", *["i32 0"] * max(arity, 1), *operands],
            old,
            np.array(model(old, *operands), dtype),
            result,
        )

    return in_memory(f"__spirv_Atomic{name}", trial)


def with_carry(name, sign):
    def trial(rng):
        left, right = values.integers(rng, "u4", 4), values.integers(rng, "u4", 4)
        exact = left.astype("i8") + sign * right.astype("i8")
        return [], [left, right], left, np.array([exact, exact >> 32 != 0]).astype("u4"), None

    return in_memory(f"__spirv_{name}", trial)


def two_results(name, operands, model):
    def trial(rng):
        x = np.float32(rng.choice(operands))
        returned, stored = map(np.float32, model(x))
        return [x], [], x, stored, returned

    return in_memory(OCL + name, trial)


def cases():
    for (name, model), dtype in zip(FLOATS.items(), itertools.cycle(("f4", "f8", "f4")), strict=False):
        yield of_floats(name, dtype, *model)
    yield from (of_floats(name, "f2", *FLOATS[name]) for name in ("tanh", "atan2", "round", "fmod"))
    yield from itertools.chain(signed_and_unsigned("s", "i2"), signed_and_unsigned("u", "u4"))
    yield from (of_integers(stem, "u4", *model) for stem, model in BITS.items())
    for name, model in TESTS.items():
        yield lanewise(
            f"__spirv_{name}",
            "f4",
            lambda rng, n: [values.floats(rng, "f4", n)],
            lambda x, m=model: m(x).astype("u1"),
        )
    for name, model in (("ldexp", np.ldexp), ("pown", lambda x, n: (x.astype("f8") ** n).astype("f4"))):
        yield lanewise(
            OCL + name,
            "f4",
            lambda rng, n: [rng.uniform(-4, 4, n).astype("f4"), rng.integers(-5, 6, n, "i4")],
            model,
            1,
        )

    def fixed(stem, draw, model):
        return Case(stem, "vector", lambda rng, memory: (operands := draw(rng), model(*operands)))

    for name, model in (("Any", np.any), ("All", np.all)):
        yield fixed(f"__spirv_{name}", lambda rng: [values.mask(rng, 4).astype("i1")], model)
    yield fixed("__spirv_Dot", lambda rng: list(rng.integers(-9, 9, (2, 4)).astype("f4")), np.dot)
    yield fixed(
        OCL + "select",
        lambda rng: list(rng.integers(-9, 9, (3, 4), "i4")),
        lambda x, y, z: np.where(z < 0, y, x),
    )
    yield fixed(
        "__spirv_RoundFToTF32INTEL",
        lambda rng: [np.float32(1 + 2**-11 + 2**-12)],
        lambda x: np.float32(1 + 2**-10),
    )
    yield from (atomic(*item) for item in ATOMICS.items())
    yield from (with_carry("IAddCarry", 1), with_carry("ISubBorrow", -1))
    yield two_results("modf", [-2.75, 3, 0.5, np.inf], np.modf)
    yield two_results("sincos", [0], lambda x: (0, 1))


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", CASES, ids=str)
@pytest.mark.slow
def test_against_model(runner, case):
    runner.check(case)


KERNEL = r"""
@pattern = internal addrspace(2) constant [13 x i8] c"%d %.2f %ld\0A\00"
declare spir_func i32 @_Z18__spirv_ocl_printfPU3AS2cz(ptr addrspace(2), ...)
declare spir_func void @_Z20__spirv_ocl_prefetchPU3AS1cm(ptr addrspace(1), i64)
declare spir_func ptr addrspace(1) @_Z41__spirv_GenericCastToPtrExplicit_ToGlobalPU3AS4ci(ptr addrspace(4), i32)
declare spir_func ptr addrspace(3) @_Z40__spirv_GenericCastToPtrExplicit_ToLocalPU3AS4ci(ptr addrspace(4), i32)
define spir_kernel void @spaces(ptr addrspace(1) %out) "VCFunction" "VCSLMSize"="8" {
  call spir_func void @_Z20__spirv_ocl_prefetchPU3AS1cm(ptr addrspace(1) null, i64 4)
  %global = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
  %local = addrspacecast ptr addrspace(3) inttoptr (i32 4 to ptr addrspace(3)) to ptr addrspace(4)
  %same = call spir_func ptr addrspace(1) @_Z41__spirv_GenericCastToPtrExplicit_ToGlobalPU3AS4ci(ptr addrspace(4) %global, i32 5)
  %null = call spir_func ptr addrspace(1) @_Z41__spirv_GenericCastToPtrExplicit_ToGlobalPU3AS4ci(ptr addrspace(4) %local, i32 5)
  %slm = call spir_func ptr addrspace(3) @_Z40__spirv_GenericCastToPtrExplicit_ToLocalPU3AS4ci(ptr addrspace(4) %local, i32 4)
  %offset = ptrtoint ptr addrspace(3) %slm to i32
  %address = ptrtoint ptr addrspace(1) %null to i64
  store i32 7, ptr addrspace(1) %same
  call spir_func i32 (ptr addrspace(2), ...) @_Z18__spirv_ocl_printfPU3AS2cz(ptr addrspace(2) @pattern, i32 %offset, float 1.5, i64 %address)
  ret void
}
"""  # noqa: E501


def test_printing_and_casts_between_address_spaces(capfd):
    out = harness.pages(4096)
    harness.Program(KERNEL).launch("spaces", out)
    assert (capfd.readouterr().out, out[0]) == ("4 1.50 0\n", 7)
