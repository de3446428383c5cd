"""An ESIMD kernel tested against NumPy, with no GPU: `pytest examples/pytest_kernel`."""

from pathlib import Path

import numpy as np

import esimd_runtime


def test_row_sums():
    program = esimd_runtime.build(Path(__file__).with_name("row_sums.cpp"), check=True)
    matrix = np.random.default_rng(0).random((100, 64), np.float32)
    sums = np.zeros(100, np.float32)
    program["RowSums"].launch(100, matrix=matrix, sums=sums, width=64)
    np.testing.assert_allclose(sums, matrix.sum(axis=1), rtol=1e-5)
