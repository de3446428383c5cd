"""Floats of 8 and 4 bits, against tables of all their values."""

import numpy as np
import pytest

from semantics import values
from semantics.harness import Case, runner_for
from semantics.test_dpas import pack

pytestmark = pytest.mark.slow

LANES = 256


def table(exponent_bits, mantissa_bits):
    """The value of each code, as if none were special."""
    exponent, mantissa = np.divmod(np.arange(2 ** (exponent_bits + mantissa_bits)), 2**mantissa_bits)
    sizes = np.ldexp(
        mantissa / 2**mantissa_bits + (exponent > 0), exponent.clip(1) + 1 - 2 ** (exponent_bits - 1)
    )
    return np.concatenate([sizes, -sizes])


FINITE = {"bf8": table(5, 2), "hf8": table(4, 3), "e2m1": table(2, 1)}
VALUES = {name: numbers.copy() for name, numbers in FINITE.items()}
VALUES["bf8"][[0x7C, 0xFC, 0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF]] = [np.inf, -np.inf, *[np.nan] * 6]
VALUES["hf8"][[0x7F, 0xFF]] = np.nan
LAST = {"bf8": 0x7C, "hf8": 0x7F, "e2m1": 7}
CODES = {"bf8": 11, "hf8": 14, "e2m1": 15}


def nearest(name, numbers):
    sizes, half = FINITE[name][: LAST[name] + 1], len(FINITE[name]) // 2
    distance = np.abs(np.minimum(np.abs(numbers.astype("f8")), sizes[-1])[:, None] - sizes)
    is_best = distance == distance.min(axis=1, keepdims=True)
    return (is_best * (2 - np.arange(len(sizes)) % 2)).argmax(axis=1) + half * np.signbit(numbers)


def halves(rng, count=LANES):
    """Many are ties, and none is NaN."""
    raw = values.raw(rng, "u2", count) & rng.choice(np.uint16([0xFFFF, 0xFFC0, 0xFF80, 0xC700]), count)
    return np.where(np.isnan(raw.view("f2")), np.float16("inf"), raw.view("f2"))


def widening(name):
    return lambda rng, _: ([np.arange(256, dtype="u1")], VALUES[name].astype("f2"))


def narrowing(name):
    return lambda rng, _: ([numbers := halves(rng)], nearest(name, numbers).astype("u1"))


def not_numbers(rng, _):
    return [np.float16([np.nan, -np.nan, 1e4, 1.0])], np.uint8([0x7F, 0xFF, 0x7F, 0x38])


def stochastic(rng, _):
    """It rounds away from zero if the noise is at least the distance to the next code, in 256ths."""
    numbers, noise = halves(rng), values.raw(rng, "u1", LANES)
    sizes, size = FINITE["bf8"][:0x7E], np.minimum(np.abs(numbers.astype("f8")), 65536)
    below = np.searchsorted(sizes, size, side="right") - 1
    goes_up = (size - sizes[below]) / (sizes[below + 1] - sizes[below]) + noise / 256 >= 1
    return [numbers, noise], (below + goes_up + 128 * np.signbit(numbers)).astype("u1")


def to_4_bits(conversion, packing):
    def trial(rng, _):
        numbers = rng.integers(-80, 80, (2, 16, 2)) / 8
        raw = numbers.astype("f2").view("u2") if conversion > 3 else numbers.astype("f4").view("u4") >> 16
        codes = nearest("e2m1", numbers.ravel()) if conversion % 3 == 1 else np.rint(numbers).clip(-8, 7) % 16
        (a_low, a_high), (b_low, b_high) = codes.reshape(2, 16, 2).transpose(0, 2, 1).astype("u4")
        order = (a_low, b_low, a_high, b_high) if packing % 2 else (a_low, a_high, b_low, b_high)
        result = (order[0] | order[1] << 4 | order[2] << 16 | order[3] << 20) << (8 if packing > 1 else 0)
        a, b = raw.astype("u2").reshape(2, 32).view("u4")
        return [a, b, values.raw(rng, "u4", 16), f"i8 {conversion}", f"i8 {packing}", "i8 1"], result

    return trial


def lookup(source, field):
    def trial(rng, _):
        entries, packed = values.raw(rng, field, 16), values.raw(rng, source, 32)
        count = 4 // entries.itemsize
        indices = packed[:, None] >> 4 * np.arange(count) & 15
        return [entries.repeat(count).view("u4"), packed], entries[indices].ravel().view("u4")

    return trial


def product(of_a, of_b, is_scaled):
    bits = 4 if of_a == "e2m1" else 8
    inner, per, kind = 256 // bits, 32 // bits, f"u{bits}"

    def draw(rng, name, shape):
        """Few enough bits that every sum is exact."""
        sizes = np.abs(VALUES[name])
        return rng.choice(np.flatnonzero((sizes == 0) | (sizes >= 0.5) & (sizes <= 8)), shape)

    def trial(rng, _):
        a, b, c = draw(rng, of_a, (8, inner)), draw(rng, of_b, (inner, 16)), rng.integers(-9, 9, (8, 16))
        packed = [pack(b.reshape(-1, per, 16).transpose(0, 2, 1), kind), pack(a.reshape(-1, per), kind)]
        left, right, settings = VALUES[of_a][a], VALUES[of_b][b], [CODES[of_b], CODES[of_a], 8, 8]
        if is_scaled:
            for_b, for_a = (rng.integers(126, 129, (inner // 32, count), "u1") for count in (16, 8))
            for_b[0, 3] = 255
            left = left * np.ldexp(1.0, for_a.astype(int) - 127).repeat(32, 0).T
            right = right * np.where(for_b == 255, np.nan, np.ldexp(1.0, for_b.astype(int) - 127)).repeat(
                32, 0
            )
            packed += [for_b.ravel(), for_a.ravel()]
        numbers = [f"i32 {number}" for number in settings + [1, 1] * (not is_scaled)]
        return [c.astype("f4").ravel(), *packed, *numbers], (c + left @ right).astype("f4").ravel()

    return trial


def cases():
    for stem, name in (("qf.cvt", "bf8"), ("hf8.cvt", "hf8")):
        yield Case(stem, "widens", widening(name), by_bits=False)
        yield Case(stem, "narrows", narrowing(name))
    yield Case("hf8.cvt", "nan", not_numbers)
    for stem in ("srnd", "biased.rounding.bf8"):
        yield Case(stem, "half", stochastic)
    for conversion, packing in ((1, 0), (2, 1), (4, 3), (5, 2)):
        yield Case("4bit.downconvert", f"{conversion}-{packing}", to_4_bits(conversion, packing))
    for source, field in (("u1", "u2"), ("u2", "u1")):
        yield Case("packed.4bit.upconvert.lut", source, lookup(source, field))
    for of_a, of_b in (("bf8", "bf8"), ("hf8", "bf8"), ("e2m1", "e2m1")):
        for stem in ("dpas2", "bdpas"):
            yield Case(stem, f"{of_a}-{of_b}", product(of_a, of_b, stem == "bdpas"), by_bits=False)


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_the_model(runner, case):
    runner.check(case)
