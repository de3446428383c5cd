"""Whole programs check their own results, whichever compiler lowered them."""

import pytest

from cpu.running import esimd_run
from support.building import CORPUS

pytestmark = pytest.mark.slow

BUILDS = [(name, driver) for name in reversed(CORPUS) for driver in ("icpx", "esimd-c++")]
BUILDS.remove(("invoke_simd_scan", "icpx"))


# From the other end than the lowering's tests, or the two workers would wait for each other's compiles.
@pytest.mark.parametrize(("name", "driver"), BUILDS)
def test_program_passes(name, driver):
    done = esimd_run(CORPUS[name].link(driver).executable)
    assert (done.stdout, done.stderr) == ("PASS\n", "")


def test_what_icpx_miscompiles_is_refused_with_the_reason():
    done = esimd_run(CORPUS["invoke_simd_scan"].link("icpx").executable, status=1)
    assert "icpx has changed a function of invoke_simd to take a vector" in done.stderr
    assert done.stdout == ""
