"""The cache by kernel, and how many jobs run at once."""

import os
import time

import pytest

from driver.helpers import cxx, steps
from esimd_lower._driver import jobs
from esimd_lower._tools import parallel, slots

KERNELS = """
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
template <int N> struct Name;
template <int N> void add(sycl::queue &queue, int *p) {
  queue.single_task<Name<N>>([=]() SYCL_ESIMD_KERNEL { *p += N == 1 ? EDITED : N; });
  if constexpr (N > 0) add<N - 1>(queue, p);
}
int main() { sycl::queue queue; add<COUNT - 1>(queue, nullptr); }
"""


@pytest.mark.slow
@pytest.mark.parametrize(("count", "target"), [(9, "spir64"), (3, "intel_gpu_bmg_g21")])
def test_only_an_edited_kernel_is_built_again(tmp_path, count, target):
    (tmp_path / "a.cpp").write_text(KERNELS)
    options = "-O2", f"-DCOUNT={count}", f"-fsycl-targets={target}", "--esimd-verbose", "a.cpp"
    first, second = (cxx(*options, f"-DEDITED={number}", folder=tmp_path) for number in (20, 21))
    for step in ("lowering", "translating", *["compiling"] * (target != "spir64")):
        assert len(steps(first, step)) == count
        assert steps(second, step) == ["Name<1>"]


@pytest.fixture
def tokens(tmp_path, monkeypatch):
    """A job server of make's, with no token yet."""
    os.mkfifo(tmp_path / "pipe")
    descriptor = os.open(tmp_path / "pipe", os.O_RDWR | os.O_NONBLOCK)
    monkeypatch.setenv("MAKEFLAGS", f" -j4 --jobserver-auth=fifo:{tmp_path}/pipe")
    monkeypatch.setenv("MAX_JOBS", "3")
    slots._server.cache_clear()
    yield descriptor
    slots._server.cache_clear()
    os.close(descriptor)


def most_at_once(marks):
    return max(marks[:end].count("+") - marks[:end].count("-") for end in range(len(marks)))


@pytest.mark.parametrize(("count", "most"), [(0, 1), (1, 2), (5, 3)])
def test_work_takes_tokens_and_gives_them_back(tokens, tmp_path, count, most):
    os.write(tokens, b"x" * count)
    log = tmp_path / "log"
    script = ["/bin/sh", "-c", f"printf + >>{log}; sleep 0.3; printf - >>{log}"]
    assert jobs.run([jobs.Job(script, os.environ) for _ in range(4)], lambda: None) is None
    assert most_at_once(log.read_text()) == most

    marks = []
    parallel.map_in_threads(lambda _: (marks.append("+"), time.sleep(0.2), marks.append("-")), range(4))
    assert most_at_once(marks) == most
    os.write(tokens, b"z")
    assert len(os.read(tokens, 99)) == count + 1


def test_a_job_server_that_make_has_closed_leaves_one_job(tokens, monkeypatch):
    monkeypatch.setenv("MAKEFLAGS", " -j4 --jobserver-auth=903,904")
    assert not slots.tokens().take()
