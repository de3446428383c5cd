"""The example program, which has the default tile: on the CPU, and through the GPU back end."""

import pytest

from support.backend import compile_images
from support.building import ROOT, command, compile_object, link, run, without_summary

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def example():
    return link(compile_object(ROOT / "examples/gemm/main.cpp"), driver="esimd-c++")


def test_passes_and_is_clean(example):
    done = run(command("esimd-run"), "--check", example.executable)
    assert (done.stdout, without_summary(done.stderr)) == ("PASS\n", "")


@pytest.mark.parametrize("device", ["tgllp", "dg2", "pvc", "bmg"])
def test_stays_in_registers(example, device):
    kernels = compile_images(example.images, device)
    assert len(kernels) == 4
    for name, kernel in kernels.items():
        assert kernel.spill_bytes == 0, name
        assert "per_thread_memory_buffers" not in kernel.ze_info, name  # where a tile in memory would show
