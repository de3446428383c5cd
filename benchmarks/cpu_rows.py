"""ESIMD kernels under esimd-run, beside the same work as plain SYCL on the same CPU runtime."""

import functools
import os
import time
from collections.abc import Callable
from pathlib import Path

from esimd_lower._tools import toolchain
from support.building import build_program, command, run

WORKLOADS = {
    "stencil": "five-point stencil",
    "arithmetic": "arithmetic-bound loop",
    "gather": "table gather",
    "transcendental": "transcendental (exp and sin)",
}
AWKWARD = {
    "groups": "the stencil in groups of one",
    "narrow-stencil": "the stencil with 8 lanes",
    "narrow-arithmetic": "the loop with 8 lanes",
    "bytes": "gather of bytes",
    "transposed": "matrix transposition",
    "barrier": "a barrier around little work",
}
"""Shapes that suit a CPU badly. They are left out of the mean."""
RUNS, ROUNDS, START_ROUNDS = 40, 3, 7


@functools.cache
def executable() -> Path:
    """Each kernel is its own image, so that a run builds only the one that it launches."""
    source = Path(__file__).parent / "cpu/workloads.cpp"
    return build_program(source, "-O2", "-fsycl-device-code-split=per_kernel", driver="esimd-c++")


def run_esimd(workload: str, runs: int, *options: str) -> float:
    return float(run(command("esimd-run"), *options, executable(), "esimd", workload, runs).stdout)


def plain_environment() -> dict[str, str]:
    """No layer, and the runtime's defaults; the variables only say where it is."""
    libraries = [os.environ.get("LD_LIBRARY_PATH"), os.fspath(toolchain.dpcpp_root() / "lib")]
    return os.environ | {
        "LD_LIBRARY_PATH": ":".join(filter(None, libraries)),
        "OCL_ICD_VENDORS": os.fspath(toolchain.cpu_runtime()),
        "ONEAPI_DEVICE_SELECTOR": "opencl:cpu",
    }


def run_plain(workload: str, runs: int) -> float:
    return float(run(executable(), "plain", workload, runs, env=plain_environment()).stdout)


def _whole_process(launch: Callable[[str, int], float]) -> float:
    start = time.perf_counter()
    launch("start", 1)
    return time.perf_counter() - start


def measure() -> list[tuple[str, float, float]]:
    """Each row's name, our seconds and the peer's. The two take turns, and each keeps its best."""
    rows = []
    for workload, name in (WORKLOADS | AWKWARD).items():
        ours, peer = zip(
            *((run_esimd(workload, RUNS), run_plain(workload, RUNS)) for _ in range(ROUNDS)), strict=True
        )
        rows.append((name, min(ours), min(peer)))
    ours, peer = zip(
        *((_whole_process(run_esimd), _whole_process(run_plain)) for _ in range(START_ROUNDS)), strict=True
    )
    return [*rows, ("start with a warm cache", min(ours), min(peer))]
