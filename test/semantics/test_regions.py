"""Regions with constant, variable and per-row offsets against NumPy's indexing."""

import itertools

import numpy as np
import pytest

from semantics import values
from semantics.harness import Case, one_quick_each, runner_for

# The parent's length, then the region's rows, vstride, width and stride.
SHAPES = [
    (16, 1, 0, 16, 1),
    (33, 1, 0, 7, 3),
    (64, 3, 16, 4, 2),
    (7, 1, 0, 1, 1),
    (24, 4, 1, 3, 0),
    (200, 5, 2, 4, 9),
]
DTYPES = itertools.cycle(["u1", "f2", "f4", "u8", "u2", "u4", "f8"])


def region(shape, addressing, writes, masked):
    length, rows, vstride, width, stride = shape
    dtype = np.dtype(next(DTYPES))
    steps = np.arange(width) * stride
    room = length - (rows - 1) * vstride - steps[-1]

    def trial(rng, memory):
        parent = values.raw(rng, dtype, length)
        if addressing == "rows":
            starts = rng.integers(-2, length + 2, rows)
            offset = (starts * dtype.itemsize).astype("i2")
        else:
            anywhere = rng.choice(
                [rng.integers(room), rng.integers(room), rng.integers(-3, length + 3), 4000]
            )
            first = {"constant": room - 1, "overhanging": room + 1, "variable": anywhere}[addressing]
            starts = first + np.arange(rows) * vstride
            byte = first * dtype.itemsize
            offset = np.int16(byte) if addressing == "variable" else f"i16 {byte}"
        indices = (starts[:, None] + steps).ravel()
        inside = (indices >= 0) & (indices < length)
        geometry = [f"i32 {vstride}", f"i32 {width}", f"i32 {stride}", offset, "i32 0"]
        if not writes:
            return [parent, *geometry], np.ma.array(parent.take(indices, mode="clip"), mask=~inside)
        new, expected = values.raw(rng, dtype, rows * width), parent.copy()
        mask = values.mask(rng, len(new)) if masked else np.ones(len(new), bool)
        for lane in np.flatnonzero(mask & inside):
            expected[indices[lane] :][:1] = new[lane : lane + 1]
        return [parent, new, *geometry, mask if masked else "i1 true"], expected

    stem = ("wrregion" if writes else "rdregion") + ("f" if dtype.kind == "f" else "i")
    return Case(stem, f"{dtype}-{'x'.join(map(str, shape))}-{addressing}{'-masked' * masked}", trial)


def constant_rows(rng, memory):
    parent = values.raw(rng, "u4", 9)
    return [parent, "i32 0", "i32 1", "i32 0", "<3 x i16> <i16 32, i16 0, i16 12>", "i32 0"], parent[
        [8, 0, 3]
    ]


def reduction(stem, model, width):
    def trial(rng, memory):
        mask = np.full(width, rng.random() < 0.5)
        mask[rng.choice([0, width - 1, rng.integers(width)])] ^= rng.random() < 0.5
        return [mask], model(mask)

    return Case(stem, str(width), trial)


def cases():
    for shape, addressing in itertools.product(SHAPES, ("constant", "overhanging", "variable", "rows")):
        for writes, masked in [(False, False), (True, False), (True, True)]:
            yield region(shape, addressing, writes, masked)
    yield Case("rdregioni", "constant-rows", constant_rows)
    for width in (1, 7, 16, 33, 100):
        yield reduction("any", np.any, width)
        yield reduction("all", np.all, width)


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", one_quick_each(CASES))
def test_matches_the_model(runner, case):
    runner.check(case)
