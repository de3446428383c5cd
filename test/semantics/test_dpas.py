"""DPAS in every precision against NumPy's matrix product."""

import itertools

import numpy as np
import pytest

from semantics import values
from semantics.harness import Case, runner_for

pytestmark = pytest.mark.slow

CODES = {"u2": 3, "s2": 4, "u4": 5, "s4": 6, "u8": 7, "s8": 8, "bf16": 9, "fp16": 10, "tf32": 12}
BITS = {name: 32 if name == "tf32" else 16 if name.endswith("16") else int(name[1]) for name in CODES}


def encode(matrix, kind):
    """The bits of each number."""
    if kind == "fp16":
        return matrix.astype("f2").view("u2")
    if kind in ("bf16", "tf32", "f4"):
        return matrix.astype("f4").view("u4") >> (16 if kind == "bf16" else 0)
    return matrix % 2 ** BITS[kind]


def draw(rng, kind, shape):
    """Floats are small multiples of 1/4, so every sum is exact in any order."""
    if BITS.get(kind, 32) <= 8:
        return rng.integers(2 ** BITS[kind], size=shape) - (2 ** (BITS[kind] - 1) if kind[0] == "s" else 0)
    matrix = rng.integers(-60, 60, shape) / 4
    if rng.random() < 0.3:
        matrix.flat[rng.integers(matrix.size)] = rng.choice([np.inf, -np.inf, np.nan])
    return matrix


def pack(fields, kind):
    """Dwords of the fields along the last axis, the first in the lowest bits."""
    return (
        (fields.astype("u8") << (np.arange(fields.shape[-1]) * BITS[kind]).astype("u8"))
        .sum(-1)
        .astype("u4")
        .ravel()
    )


def register(matrix, kind):
    """Floats in a result's format. A `half` vector holds a bfloat16's bits."""
    if kind != "bf16":
        return matrix.astype("f2" if kind == "fp16" else "f4").ravel()
    mantissa, exponent = np.frexp(matrix.ravel())
    bits = encode(np.ldexp(np.rint(mantissa * 256) / 256, exponent), kind).astype("u2")
    return np.ma.array(bits, mask=np.isnan(mantissa)).view("f2")


def product(a_kind, b_kind, rows, columns, c_kind, result_kind):
    inner = 8 * min(8, 32 // max(BITS[a_kind], BITS[b_kind]))

    def trial(rng, memory):
        a, b = draw(rng, a_kind, (rows, inner)), draw(rng, b_kind, (inner, columns))
        a_dwords = pack(encode(a, a_kind).reshape(-1, 32 // BITS[a_kind]), a_kind)
        b_dwords = pack(encode(b, b_kind).reshape(-1, 32 // BITS[b_kind], columns).transpose(0, 2, 1), b_kind)
        if a_kind == "tf32":  # the low bits are no part of the number
            a_dwords |= rng.integers(2**13, size=a_dwords.size, dtype="u4")
        exact = (a[:, :, None] * b).sum(axis=1)
        if c_kind is None:
            settings = rows << 24 | 8 << 16 | CODES[a_kind] << 8 | CODES[b_kind]
            operands = [b_dwords, a_dwords, f"i32 {settings}"]
        else:
            is_integer = c_kind == "i4"
            c = values.integers(rng, "i4", exact.size) if is_integer else draw(rng, c_kind, exact.size)
            exact = exact.ravel() + c
            settings = (CODES[b_kind], CODES[a_kind], 8, rows, 1, 1)
            c = c if is_integer else np.ma.getdata(register(c, c_kind))
            operands = [c, b_dwords, a_dwords, *(f"i32 {number}" for number in settings)]
        return operands, values.wrapped(exact.flat, "i4") if result_kind == "i4" else register(
            exact, result_kind
        )

    stem = "dpas2" if c_kind else "dpas.nosrc0"
    return Case(stem, f"{a_kind}-{b_kind}-{rows}x{columns}-{c_kind}-{result_kind}", trial, by_bits=False)


def cases():
    shapes = itertools.cycle([(1, 8), (2, 16), (3, 8), (8, 16), (1, 16)])
    for a_kind, b_kind in itertools.product(("u2", "s2", "u4", "s4", "u8", "s8"), repeat=2):
        yield product(a_kind, b_kind, *next(shapes), "i4", "i4")
    yield product("s8", "u4", 8, 8, None, "i4")
    for kind in ("bf16", "fp16", "tf32"):
        yield product(kind, kind, 8, 16, "f4", "f4")
        yield product(kind, kind, 5, 8, None, "f4")
    for kind in ("bf16", "fp16"):
        for c_kind, result_kind in [(kind, kind), (kind, "f4"), ("f4", kind), (None, kind)]:
            yield product(kind, kind, 3, 16, c_kind, result_kind)


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_the_model(runner, case):
    runner.check(case)
