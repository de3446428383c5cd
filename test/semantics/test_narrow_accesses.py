"""Through the real headers, 1- and 2-byte accesses change exactly the intended bytes and no neighbour."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from support.building import build_program, command, run

pytestmark = pytest.mark.slow

SPACES = ("surface", "pointer", "slm")
WAYS = ("scatter", "masked-scatter", "copy")
BYTES, FROM, TO = 512, 3, 131


@pytest.fixture(scope="module", params=["icpx", "esimd-c++"])
def results(request):
    source = Path(__file__).with_name("narrow_accesses.cpp")
    program = build_program(source, "-fno-sycl-esimd-force-stateless-mem", driver=request.param)
    rows = [list(map(int, line.split())) for line in run(command("esimd-run"), program).stdout.splitlines()]
    return {(size, SPACES[space], length, WAYS[way]): after for size, space, length, way, *after in rows}


@pytest.mark.parametrize(("size", "space", "way"), list(itertools.product((1, 2), SPACES, WAYS)))
def test_only_the_intended_elements_change(results, size, space, way):
    for length in (1, 7, 8, 16, 40):
        expected = (np.arange(BYTES // size) * 0x0301 + 5).astype(f"u{size}")
        lanes = np.array([lane for lane in range(length) if way != "masked-scatter" or lane % 3 != 1])
        from_step, to_step = (1, 1) if way == "copy" else (3, 2)
        expected[TO + lanes * to_step] = expected[FROM + lanes * from_step]
        assert results[size, space, length, way] == expected.tolist(), f"length {length}"
