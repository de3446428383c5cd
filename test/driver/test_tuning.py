"""Tuned machine code gives the source's results with less work, and the checks still see the source."""

from statistics import geometric_mean

import pytest

from esimd_lower.passes.options import TUNINGS
from support.backend import compare, compile_images
from support.building import ROOT, build_program, command, run
from support.executed import executed, program

pytestmark = pytest.mark.slow

OVERRUN = """\
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
int main(int count, char **) {
  sycl::queue queue;
  int *in = sycl::malloc_shared<int>(15 * 16, queue), *out = sycl::malloc_shared<int>(16, queue);
  queue.single_task<class Sum>([=, end = 256 * count]() SYCL_ESIMD_KERNEL {
    simd<int, 16> sum = 0;
    for (int k = 0; k < end; k += 16)
      sum += block_load<int, 16>(in + k);
    block_store(out, sum);
  }).wait();
}
"""


def test_every_rewrite_has_a_lit_test_and_a_row_in_the_manual():
    assert sorted(path.stem for path in ROOT.glob("test/Tuning/*.ll")) == sorted(TUNINGS)
    page = (ROOT / "docs/tuning.md").read_text()
    assert [name for name in TUNINGS if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize(
    ("device", "width", "offset"),
    [("bmg", 4096, 0), ("bmg", 1408, 4), ("bmg", 128, 0), ("dg2", 1408, 0), ("pvc", 1408, 0)],
)
def test_results_and_counts(device, width, offset):
    ours, theirs = (executed(linked, device, width, offset) for linked in (program(), program(driver="icpx")))
    assert len(ours.checksums) == len(ours.instructions) > 0
    assert ours.checksums == pytest.approx(theirs.checksums, rel=1e-3)
    most = 1 if width == 4096 else 1.1
    assert [
        name for name, count in ours.instructions.items() if count > most * theirs.instructions[name]
    ] == []
    assert [name for name, count in ours.messages.items() if count > theirs.messages[name]] == []
    if width == 4096:
        assert geometric_mean(ours.messages.values()) < 0.4 * geometric_mean(theirs.messages.values())


@pytest.mark.parametrize("device", ["dg2", "bmg"])
def test_no_kernel_gains_spills(device):
    ours, theirs = (compile_images(linked.images, device) for linked in (program(), program(driver="icpx")))
    assert compare(ours, theirs, worst=float("inf"))


def test_one_option_turns_it_off():
    has_twin = [
        b"detour.twin" in image.read_bytes()
        for linked in (program("--esimd-no-tuning"), program())
        for image in linked.images
    ]
    assert not any(has_twin[: len(program("--esimd-no-tuning").images)])
    assert any(has_twin)


def test_a_check_reports_the_access_of_the_source(tmp_path):
    (tmp_path / "sum.cpp").write_text(OVERRUN)
    executable = build_program(tmp_path / "sum.cpp", "-g", "-O2", driver="esimd-c++")
    found = run(command("esimd-run"), "--check", executable, status=1).stderr
    assert "sum.cpp:10: error: out-of-bounds: read of 64 bytes at offset 960" in found
    found = run(command("esimd-run"), "--check", "--binary", "--device=bmg", executable, status=1).stderr
    assert "sum.cpp:10: error: out-of-bounds: read of 512 bytes at offset 512" in found
