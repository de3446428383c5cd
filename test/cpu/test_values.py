"""The CPU gives the GPU's answer where that is not the obvious one."""

import pytest

from cpu.running import CORNERS, MIXED, esimd_run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("case", "level", "driver"),
    [
        (case, level, driver)
        for case in CORNERS["-O2"].names()
        for level, driver in (("-O2", "esimd-c++"), ("-O0", "icpx"))
        if driver == "esimd-c++" or not case.startswith("lowered_here")
    ],
)
def test_corner(case, level, driver):
    assert esimd_run(CORNERS[level].executable(driver), case).stdout == "PASS\n"


@pytest.mark.parametrize("case", MIXED.names())
def test_ordinary_kernel_beside_an_esimd_one(case):
    assert esimd_run(MIXED.executable(), case).stdout == "PASS\n"
