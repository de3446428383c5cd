"""Kernel time under esimd-run's checks, beside the same kernel unchecked."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from cpu_rows import AWKWARD, WORKLOADS, run_esimd
from gemm_rows import ALPHA, BETA, SIZE, run_from_library
from support.building import build_program, command, run

CHECKS = ("memory", "races", "uninit", "nan", "all")
RUNS, GEMM_RUNS, ROUNDS = 5, 2, 2
_FROM_LIBRARY = {
    "DPAS GEMM": ("Gemm<4, 4>", 8),
    "attention": ("Attention<64, 32, 4, true>", 16),
    "quantised GEMV": ("Gemv<4, 128, 4, 8>", 64),
}


def _run_gemm(*options: str) -> float:
    """All its matrices are in one allocation, so the race detector has to track every read."""
    program = build_program(Path(__file__).with_name("gemm.cpp"), driver="esimd-c++")
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder, "given")
        np.ones((3, SIZE, SIZE), np.float32).tofile(given)
        problem = SIZE, ALPHA, BETA, GEMM_RUNS, given, Path(folder, "written")
        return float(run(command("esimd-run"), *options, program, "esimd", *problem).stdout)


def _times(launch: Callable[..., float]) -> dict[str, float]:
    """The ways to run take turns, and each keeps its best."""
    rounds = [[launch(), *(launch(f"--check={check}") for check in CHECKS)] for _ in range(ROUNDS)]
    return dict(zip(("", *CHECKS), map(min, zip(*rounds, strict=True)), strict=True))


def workloads() -> dict[str, Callable[..., float]]:
    """Each takes options for esimd-run, and gives its kernel's seconds."""
    launches: dict[str, Callable[..., float]] = {
        name: partial(run_esimd, workload, RUNS) for workload, name in (WORKLOADS | AWKWARD).items()
    }
    launches |= {name: partial(run_from_library, *problem) for name, problem in _FROM_LIBRARY.items()}
    return launches | {"GEMM": _run_gemm}


def measure() -> dict[str, dict[str, float]]:
    """Each workload's seconds under each check. The empty name stands for none."""
    return {name: _times(launch) for name, launch in workloads().items()}
