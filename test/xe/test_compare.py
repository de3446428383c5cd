"""`--compare` reports what the back end gets wrong, and nothing else."""

import json
import re
import sys

import pytest

from cpu.running import esimd_run
from support.building import run
from workarounds.test_defects import DEFECTS, WRONG, program, witness
from xe.programs import KERNELS

pytestmark = pytest.mark.slow

MISCOMPILED = [name for name, (*_, symptom) in DEFECTS.items() if symptom == WRONG]


def compared(case, **expected):
    return esimd_run("--compare", "--device=bmg", KERNELS.executable("esimd-c++"), case, **expected)


@pytest.mark.parametrize("name", MISCOMPILED)
def test_a_defect_is_reported_and_its_cure_is_not(name, tmp_path):
    options = "--compare", f"--device={DEFECTS[name][1]}", f"--check-json={tmp_path / 'found.json'}"
    done = esimd_run(*options, program(f"--esimd-no-workaround={name}"), witness(name), status=1)
    assert done.stdout == "PASS\n"  # the program goes on with the IR's results
    findings = json.loads((tmp_path / "found.json").read_text())["findings"]
    assert {item["kind"] for item in findings} == {"miscompile"}
    assert re.search(r"compared [1-9]", esimd_run(*options, program(), witness(name)).stderr)


@pytest.mark.parametrize(
    "case", ["approximate_math", "order_of_atomics", "undefined_lanes", "waits_for_the_host", "race"]
)
def test_no_false_alarm(case):
    done = compared(case)
    assert (done.stdout, "miscompile" in done.stderr, "compared" in done.stderr) == ("PASS\n", False, True)


@pytest.mark.parametrize(
    ("case", "reason", "status"),
    [
        ("inline_visa", "not compared, as the CPU cannot run inline assembly", 0),
        ("calls", "not compared, as its function pointers differ", 0),
        ("overrun", "not compared, as its IR has errors", 1),
    ],
)
def test_it_says_what_it_did_not_compare(case, reason, status):
    done = compared(case, status=status)
    assert (done.stdout, reason in done.stderr) == ("PASS\n", True)


def test_ordinary_kernels_are_compared_too():
    assert re.search(r"compared [1-9]", compared("private_memory").stderr)


SLIDING = """#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using sycl::ext::intel::esimd::simd;
void slide(sycl::queue &queue, int *in, int *out) {
  queue.single_task<class Slide>([=]() SYCL_ESIMD_KERNEL {
    simd<int, 64> whole(in);
    simd<int, 16> part(in + 1);
    whole.copy_to(out);
    part.copy_to(out + 64);
  });
}
"""
TESTS = """
import numpy, pytest, esimd_runtime

def slide(flags, **options):
    given, found = numpy.arange(64, dtype="i4"), numpy.zeros(80, "i4")
    esimd_runtime.build("slide.cpp", flags, **options)["Slide"].launch(1, **{"in": given}, out=found)
    return (found[64:] == given[1:17]).all()

UNCURED = ["--esimd-no-workaround=all"]
def test_cured(): assert slide([])
def test_uncured(): assert slide(UNCURED)

def test_own_options():
    assert slide([], binary=True, gpu="bmg") and slide([], compare=True, gpu="bmg")
    assert not slide(UNCURED, binary=True, gpu="bmg")
    with pytest.raises(esimd_runtime.KernelError, match=r"slide.cpp:9: error: miscompile"):
        slide(UNCURED, compare=True, gpu="bmg")
"""


def test_from_python_and_pytest(tmp_path):
    (tmp_path / "slide.cpp").write_text(SLIDING)
    (tmp_path / "test_it.py").write_text(TESTS)

    def pytest_run(*options, status):
        return run(sys.executable, "-m", "pytest", "-q", *options, cwd=tmp_path, status=status).stdout

    assert "3 passed" in pytest_run(status=0)
    for option, words in (("--esimd-binary", "assert np.False_"), ("--esimd-compare", "error: miscompile")):
        printed = pytest_run(option, "--esimd-device=bmg", "-k", "cured", status=1)
        assert words in printed and "FAILED test_it.py::test_uncured" in printed
        assert "1 failed, 1 passed" in printed
