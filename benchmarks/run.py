"""Measure each figure beside its peer, and print the ratios. Exits with 1 if one is past its limit."""

import argparse
import importlib
import sys
from collections.abc import Iterator
from statistics import geometric_mean

import build_rows
import compile_rows
import first_run_rows
import gpu_rows
import ordinary_rows
import size_rows
from esimd_lower._cpu.options import RACE_SHORTCUTS, SPEED_UPS
from measuring import Row


def cpu() -> Iterator[Row]:
    kernels = []
    cpu_rows = importlib.import_module("cpu_rows")
    for name, ours, peer in cpu_rows.measure():
        if "start" in name.lower():
            yield Row(name, ours, peer, "s", 1.5)
        elif name in cpu_rows.AWKWARD.values():
            yield Row(name, ours, peer, "s", 1.3)
        else:
            kernels.append(Row(name, ours, peer, "s", 1 / 0.7))
    gemm_rows = importlib.import_module("gemm_rows")
    gflops = gemm_rows.measure() | {"DPAS": 2e-9 * gemm_rows.SIZE**3 / gemm_rows.dpas_seconds()}
    print("GEMM, GFLOP/s: " + ", ".join(f"{name} {speed:.1f}" for name, speed in gflops.items()))
    kernels.append(Row("GEMM", 1 / gflops["esimd-run"], 1 / gflops["plain SYCL"], "s/GFLOP", 1 / 0.7))
    yield from kernels
    yield Row("mean of these kernels", geometric_mean(row.ratio for row in kernels), 1, "", 1 / 0.95)
    yield Row("half-precision DPAS GEMM, beside NumPy", 1 / gflops["DPAS"], 1 / gflops["NumPy"], "s/GFLOP", 3)


def checks() -> Iterator[Row]:
    times = importlib.import_module("check_rows").measure()
    for check, limit in {"memory": 5, "races": 25}.items():
        yield from (Row(f"{name}: {check}", own[check], own[""], "s", limit) for name, own in times.items())
    for check, limit in {"uninit": 6, "nan": 3, "all": 30}.items():
        means = (geometric_mean(own[key] for own in times.values()) for key in (check, ""))
        yield Row(f"geometric mean: {check}", *means, "s", limit)


def machine_code() -> Iterator[Row]:
    rows = []
    for name, launch in importlib.import_module("check_rows").workloads().items():
        rounds = [(launch("--device=bmg", "--binary"), launch("--device=bmg")) for _ in range(2)]
        rows.append(Row(name, *map(min, zip(*rounds, strict=True)), "s"))
        yield rows[-1]
    yield Row("geometric mean", geometric_mean(row.ratio for row in rows), 1, "", 5)


def speed_ups() -> Iterator[Row]:
    """One that gains under 10% is not worth its code."""
    run_esimd = importlib.import_module("cpu_rows").run_esimd
    for name, workload in zip(SPEED_UPS, ("indexed", "barrier", "arithmetic", "odd"), strict=True):
        rounds = [
            (run_esimd(workload, 10), run_esimd(workload, 10, f"--skip-passes={name}")) for _ in range(3)
        ]
        yield Row(f"{name} ({workload})", *map(min, zip(*rounds, strict=True)), "s", 0.9)
    workloads = importlib.import_module("check_rows").workloads()
    helped = ("five-point stencil", "the stencil with 8 lanes", "GEMM", "a barrier around little work")
    for name, launch in zip(RACE_SHORTCUTS, map(workloads.get, helped), strict=True):
        rounds = [
            (launch("--check=races"), launch("--check=races", f"--skip-passes={name}")) for _ in range(3)
        ]
        yield Row(f"races: {name}", *map(min, zip(*rounds, strict=True)), "s", 0.9)


GROUPS = {
    "lowering": (compile_rows.lowering, "sycl-post-link -lower-esimd"),
    "scaling": (compile_rows.scaling, "our own, at a tenth of the size"),
    "build": (build_rows.builds, "icpx -fsycl"),
    "link": (build_rows.links, "icpx -fsycl"),
    "first-run": (first_run_rows.beside_ocloc, "ocloc, for the same kernel"),
    "growth": (first_run_rows.growth, "our own first run of the smaller program"),
    "gpu": (gpu_rows.beside_intel, "Intel's lowering"),
    "rewrites": (gpu_rows.rewrites, "the same kernel without the rewrite"),
    "size": (size_rows.sizes, "Intel's lowering"),
    "cpu": (cpu, "plain SYCL"),
    "speed-ups": (speed_ups, "the same run without the pass"),
    "checks": (checks, "esimd-run unchecked"),
    "ordinary": (ordinary_rows.checks, "Intel's CPU runtime, unchecked"),
    "binary": (machine_code, "esimd-run on the IR"),
}


def is_past_limit(row: Row) -> bool:
    return row.limit is not None and row.ratio > row.limit


def plot(results: dict[str, list[Row]], path: str) -> None:
    from matplotlib.figure import Figure

    heights = [len(rows) + 1 for rows in results.values()]
    figure = Figure(figsize=(8, 0.24 * sum(heights) + 1.2), layout="constrained")
    panels = figure.subplots(len(results), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (group, rows) in zip(panels, results.items(), strict=True):
        names, colors = [row.name for row in rows], ["#c44" if is_past_limit(row) else "#47a" for row in rows]
        bars = axes.barh(names, [row.ratio - 1 for row in rows], left=1, color=colors)
        axes.bar_label(bars, [f"{row.ratio:.2f}" for row in rows], padding=3, fontsize=8)
        axes.plot([row.limit or float("nan") for row in rows], names, "|", color="black", markersize=10)
        axes.axvline(1, color="gray", linewidth=0.8)
        axes.set(xscale="log", xlim=(0.05, 50), ylim=(len(rows) - 0.4, -0.6))
        axes.set_title(f"beside {GROUPS[group][1]}", loc="left", fontsize=9)
        axes.tick_params(labelsize=8)
    panels[-1].xaxis.set_major_formatter("{x:g}x")
    panels[-1].set_xlabel("our cost over the peer's: less is better, and | is the limit")
    figure.savefig(path, dpi=110)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default"
    )
    parser.add_argument("--plot", metavar="FILE", help="also draw the ratios")
    arguments = parser.parse_args()
    for group in set(arguments.groups) - set(GROUPS):
        parser.error(f"unknown group '{group}'")
    results: dict[str, list[Row]] = {}
    for group in arguments.groups or GROUPS:
        measure, peer = GROUPS[group]
        print(f"\n{group}, beside {peer}", flush=True)
        for row in measure():
            results.setdefault(group, []).append(row)
            limit = f"limit {row.limit:.3g}{' MISSED' * is_past_limit(row)}" if row.limit else ""
            figures = f"{row.ours:.4g} / {row.peer:.4g} {row.unit}"
            print(f"  {row.name:52} {row.ratio:6.3f}x  {figures:30} {limit}", flush=True)
    if arguments.plot:
        plot(results, arguments.plot)
    return any(is_past_limit(row) for rows in results.values() for row in rows)


if __name__ == "__main__":
    sys.exit(main())
