"""Ordinary kernels under the checks and under DPC++'s address sanitizer, beside Intel's CPU runtime alone."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from cpu_rows import plain_environment
from measuring import Row
from support.building import build_program, command, run

_SOURCE = Path(__file__).parent / "cpu/ordinary.cpp"
_FLAGS = ("-O2", "-g", "-fsycl-device-code-split=per_kernel")
_LIMITS = {"--check": 10, "--check=all": 40, "DPC++'s address sanitizer": None}
_RUNS, _PLAIN_RUNS, _ROUNDS = 4, 50, 2


def checks() -> Iterator[Row]:
    plain = build_program(_SOURCE, *_FLAGS)
    sanitized = build_program(_SOURCE, *_FLAGS, "-Xarch_device", "-fsanitize=address")

    def seconds(way: str, workload: str) -> float:
        if way.startswith("--"):
            return float(run(command("esimd-run"), way, plain, workload, _RUNS).stdout)
        program, runs = (sanitized, 1) if way else (plain, _PLAIN_RUNS)
        return float(run(program, workload, runs, env=plain_environment()).stdout)

    rows: dict[str, list[Row]] = {way: [] for way in _LIMITS}
    for workload in ("stencil", "product", "softmax", "histogram"):
        rounds = [[seconds(way, workload) for way in ("", *_LIMITS)] for _ in range(_ROUNDS)]
        peer, *others = map(min, zip(*rounds, strict=True))
        for way, own in zip(_LIMITS, others, strict=True):
            rows[way].append(Row(f"{workload}: {way}", own, peer, "s"))
    for way, limit in _LIMITS.items():
        yield from rows[way]
        yield Row(f"geometric mean: {way}", geometric_mean(row.ratio for row in rows[way]), 1, "", limit)
