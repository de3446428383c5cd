"""The GEMM and its tile header beside NumPy. A finding raises `KernelError`."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import esimd_runtime
from support.building import ROOT

pytestmark = pytest.mark.slow

TILES = [(2, 8, 2), (1, 3, 3)]
PADDING = -12345


@pytest.fixture(scope="module")
def program():
    source = Path(__file__).with_name("kernels.cpp")
    return esimd_runtime.build(source, [f"-I{ROOT / 'include'}"], check="races")


class Stored:
    """A matrix with padding between its rows, in an allocation that ends with its last element."""

    def __init__(self, values, padding, filler):
        rows, columns = values.shape
        self.stride = columns + padding
        self.memory = np.full(rows * self.stride - padding if values.size else 0, filler, np.float32)
        self.places = np.arange(rows)[:, None] * self.stride + np.arange(columns)
        self.memory[self.places] = values


class Gemm:
    def __init__(self, program, tile, case):
        self.tile, self.transposed = tile, [letter == "T" for letter in case]
        self.kernel = program[f"Kernel<{', '.join(map(str, [*tile, *self.transposed])).lower()}>"]

    def __call__(self, alpha, a, b, beta, c, paddings=(1, 2, 3)):
        (m, n), k = c.shape, a.shape[1]
        a = Stored(a.T if self.transposed[0] else a, paddings[0], np.nan)
        b = Stored(b.T if self.transposed[1] else b, paddings[1], np.nan)
        c = Stored(c, paddings[2], PADDING)
        # Spare work-items on both sides, as a whole work-group has.
        items = (n // self.tile[1] + 2, (m // self.tile[0] // 2 + 1) * 2)
        values = (m, n, k, alpha, a.memory, a.stride, b.memory, b.stride, beta, c.memory, c.stride)
        self.kernel.launch(esimd_runtime.NdRange(items, (1, 2)), *values)
        np.testing.assert_array_equal(np.delete(c.memory, c.places.ravel()), PADDING)
        return c.memory[c.places]


@pytest.fixture(params=list(itertools.product(TILES, ["NN", "NT", "TN", "TT"])), ids=str)
def gemm(program, request):
    return Gemm(program, *request.param)


def operands(random, m, n, k):
    return [random.uniform(-1, 1, shape).astype(np.float32) for shape in ((m, k), (k, n), (m, n))]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5, equal_nan=False)


def test_ragged_sizes(gemm):
    random = np.random.default_rng(6)
    # Every length of tail on each side, alone and after whole tiles; then zeros; then anything.
    sizes = [random.permutation(np.arange(1, 18)) for _ in "mnk"]
    sizes = [
        *zip(*sizes, strict=True),
        *itertools.product((0, 5), repeat=3),
        *random.integers(1, 40, (15, 3)),
    ]
    for size in sizes:
        a, b, c = operands(random, *size)
        result = gemm(1.5, a, b, -0.75, c, paddings=random.integers(0, 5, 3))
        assert_close(result, 1.5 * (a.astype(float) @ b) - 0.75 * c)


def test_zero_beta_does_not_read_c(gemm):
    a, b, c = operands(np.random.default_rng(1), 7, 19, 9)
    assert_close(gemm(2.0, a, b, 0.0, c * np.nan), 2 * (a @ b))
    assert_close(gemm(2.0, a[:, :0], b[:0], 0.0, c * np.nan), 0)


def test_zero_alpha_does_not_read_a_or_b(gemm):
    a, b, c = operands(np.random.default_rng(2), 7, 19, 9)
    assert_close(gemm(0.0, a * np.nan, b * np.nan, 2.0, c), 2 * c)


def test_infinity_stays_in_its_row_and_column(gemm):
    """A tail's zeros must meet only zeros: times infinity they would give NaN."""
    a, b = np.ones((7, 13), np.float32), np.ones((13, 19), np.float32)
    a[0, 12] = b[12, 0] = np.inf
    expected = np.full((7, 19), 13.0)
    expected[0] = expected[:, 0] = np.inf
    assert_close(gemm(1.0, a, b, 0.0, np.zeros_like(expected)), expected)


@pytest.mark.parametrize(("name", "dtype"), [("short", np.int16), ("double", np.float64)])
@pytest.mark.parametrize("shapes", [((3, 15), (6, 32)), ((6, 32), (3, 15))], ids=["load", "store"])
def test_tile_at_every_place(program, name, dtype, shapes):
    """What lies outside the matrix is loaded as zero, and dropped when stored."""
    source = np.arange(1, np.prod(shapes[0]) + 1, dtype=dtype).reshape(shapes[0])
    extended = np.pad(source, ((0, 3), (0, 17)))[: shapes[1][0], : shapes[1][1]]
    for row, column in itertools.product(range(5), range(17)):
        target = np.full(shapes[1], PADDING, dtype)
        expected, window = target.copy(), np.s_[row : row + 2, column : column + 12]
        expected[window] = extended[window]
        program[f"CopyTile<{name}>"].launch(1, source, *source.shape, target, *target.shape, row, column)
        np.testing.assert_array_equal(target, expected)


def test_the_check_sees_a_short_allocation(program):
    """So a clean run means something."""
    source, target = np.ones(2 * 11 - 1), np.zeros(2 * 11)
    with pytest.raises(esimd_runtime.KernelError, match="CopyTile<double>"):
        program["CopyTile<double>"].launch(1, source, 2, 11, target, 2, 11, 0, 0)
