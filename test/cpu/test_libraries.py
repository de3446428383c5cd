"""What tuned libraries and `invoke_simd` programs do runs, and is checked, like all else."""

import re

import pytest

from cpu.running import Cases, esimd_run
from support.building import without_summary

pytestmark = pytest.mark.slow

LIBRARIES = Cases("libraries", ("-O2", "-g", "-fsycl-device-code-split=off"))
INVOKING = ("-g", "-fno-sycl-device-code-split-esimd", "-Xclang", "-fsycl-allow-func-ptr")
# At -O2, icpx cannot link this program.
INVOKING_BY = {
    "esimd-c++": Cases("invoking", ("-O2", *INVOKING, "-fsycl-device-code-split=off")),
    "icpx": Cases("invoking", ("-O0", *INVOKING, "-fsycl-device-code-split=off")),
}
FINDINGS = {
    "short_source": "out-of-bounds: ",
    "short_target": "out-of-bounds: ",
    "aligned_owords": "misaligned: ",
    "unknown_at_run_time": "unknown-message: .*0x0400059e",
    "slm_too_small": "out-of-bounds: ",
    "slm_too_large": "invalid-slm-size: ",
    "overrun": "out-of-bounds: ",
    "divergent_call": "barrier-divergence: ",
}


def cases(*, faulty):
    programs = [*((LIBRARIES, driver) for driver in INVOKING_BY), *((p, d) for d, p in INVOKING_BY.items())]
    return [
        pytest.param(program, driver, case, id=f"{case}-{driver}")
        for program, driver in programs
        for case in program.names()
        if (case in FINDINGS) == faulty
    ]


@pytest.mark.parametrize("options", [[], ["--check=races"]], ids=["plain", "checked"])
@pytest.mark.parametrize(("program", "driver", "case"), cases(faulty=False))
def test_runs(program, driver, case, options):
    done = esimd_run(*options, program.executable(driver), case)
    assert (done.stdout, without_summary(done.stderr)) == ("PASS\n", "")


@pytest.mark.parametrize(("program", "driver", "case"), cases(faulty=True))
def test_fault_is_reported_at_its_line(program, driver, case):
    done = esimd_run("--check", program.executable(driver), case, status=1)
    assert re.search(f"{program.line_of(case)}: error: {FINDINGS[case]}", done.stderr), done.stderr
