"""Whole programs check their own results, whichever compiler lowered them."""

import pytest

from cpu.running import esimd_run
from support.building import CORPUS

pytestmark = pytest.mark.slow

REFUSED = "invoke_simd_scan"


# From the other end than the lowering's tests, or the two workers would wait for each other's compiles.
@pytest.mark.parametrize("driver", ["icpx", "esimd-c++"])
@pytest.mark.parametrize("name", [name for name in reversed(CORPUS) if name != REFUSED])
def test_program_passes(name, driver):
    done = esimd_run(CORPUS[name].link(driver).executable)
    assert (done.stdout, done.stderr) == ("PASS\n", "")


@pytest.mark.parametrize("driver", ["icpx", "esimd-c++"])
def test_invoke_simd_is_refused_by_name(driver):
    done = esimd_run(CORPUS[REFUSED].link(driver).executable, status=1)
    assert "in kernel 'main::'lambda'(sycl::nd_item<1>)': the CPU cannot run invoke_simd" in done.stderr
    assert "note: add -g" in done.stderr
    assert done.stdout == ""
