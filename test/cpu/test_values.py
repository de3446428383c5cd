"""The CPU gives the GPU's answer where that is not the obvious one."""

import pytest

from cpu.running import CORNERS, MIXED, esimd_run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("level", "driver"), [("-O2", "esimd-c++"), ("-O0", "icpx")])
@pytest.mark.parametrize("case", CORNERS["-O2"].names())
def test_corner(case, level, driver):
    assert esimd_run(CORNERS[level].executable(driver), case).stdout == "PASS\n"


@pytest.mark.parametrize("case", MIXED.names())
def test_ordinary_kernel_beside_an_esimd_one(case):
    assert esimd_run(MIXED.executable(), case).stdout == "PASS\n"
