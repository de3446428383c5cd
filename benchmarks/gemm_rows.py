"""The example GEMM under esimd-run, beside plain SYCL on the same CPU runtime and beside NumPy."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from cpu_rows import plain_environment
from first_run_rows import library
from support.building import build_program, command, run

SIZE, ALPHA, BETA = 1024, 1.5, 0.5
_ROUNDS, _RUNS = 3, 10
# Set for another machine, these keep OpenBLAS from its best code.
_BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def measure() -> dict[str, float]:
    """GFLOP/s of each one's fastest run. They take turns, so that a busy moment hits them alike."""
    program = build_program(Path(__file__).with_name("gemm.cpp"), driver="esimd-c++")
    problem = (SIZE, ALPHA, BETA, _RUNS)
    commands = {
        "esimd-run": (command("esimd-run"), program, "esimd", *problem),
        "plain SYCL": (program, "plain", *problem),
        "NumPy": (sys.executable, __file__),
    }
    environment = {name: value for name, value in plain_environment().items() if name not in _BLAS_OVERRIDES}
    a, b, c = matrices = np.random.default_rng(0).uniform(-1, 1, (3, SIZE, SIZE)).astype(np.float32)
    expected = ALPHA * (a.astype(float) @ b) + BETA * c
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        given, written = Path(folder, "given"), Path(folder, "written")
        matrices.tofile(given)
        for name, words in list(commands.items()) * _ROUNDS:
            times = run(*words, given, written, env=environment).stdout.split()
            for result in np.fromfile(written, np.float32).reshape(len(times), SIZE, SIZE):
                np.testing.assert_allclose(result, expected, rtol=0, atol=1e-3, err_msg=name)
            written.unlink()
            seconds[name] += map(float, times)
    return {name: 2e-9 * SIZE**3 / min(times) for name, times in seconds.items()}


def run_from_library(kernel: str, size: int, *options: str) -> float:
    return float(run(command("esimd-run"), *options, library().executable, kernel, size, _RUNS // 2).stdout)


def dpas_seconds() -> float:
    """For the same sizes, in half precision."""
    return min(run_from_library("Gemm<4, 4>", SIZE // 128) for _ in range(_ROUNDS))


def _time_numpy(given: str, written: str) -> None:
    """What gemm.cpp does."""
    a, b, old_c = np.fromfile(given, np.float32).reshape(3, SIZE, SIZE)
    product, times = np.empty_like(a), []
    for _ in range(_RUNS):
        c = old_c.copy()
        start = time.perf_counter()
        np.matmul(a, b, out=product)
        product *= ALPHA
        c *= BETA
        c += product
        times.append(time.perf_counter() - start)
    c.tofile(written)
    print(min(times))


if __name__ == "__main__":
    _time_numpy(*sys.argv[1:])
