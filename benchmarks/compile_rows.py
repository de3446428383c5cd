"""The time and memory that lowering and whole builds take."""

from collections.abc import Iterator
from pathlib import Path

from esimd_lower._tools import toolchain
from measuring import Row, median_costs
from support.building import command, device_ir


def _module(kernels: int, steps: int) -> Path:
    flags = "-fno-sycl-esimd-force-stateless-mem", f"-DKERNELS={kernels}", f"-DSTEPS={steps}"
    return device_ir(Path(__file__).parent / "many_kernels.cpp", *flags)


def _ours(module: Path) -> list[object]:
    return [command("esimd-lower"), module, "-o", "out.bc"]


def lowering() -> Iterator[Row]:
    flags = [
        "-O2",
        "-split-esimd",
        "-lower-esimd",
        "-lower-esimd-force-stateless-mem=false",
        "-o",
        "out.table",
    ]
    for name, steps in (("200 kernels of 4 steps", 4), ("200 kernels of 1 step", 1)):
        module = _module(200, steps)
        ours, peer = median_costs(
            [_ours(module), [toolchain.dpcpp_tool("sycl-post-link"), *flags, module]], rounds=7
        )
        yield Row(f"{name}: time", ours.seconds, peer.seconds, "s", 7)
        yield Row(f"{name}: CPU time", ours.cpu_seconds, peer.cpu_seconds, "s")
        yield Row(f"{name}: peak memory", ours.mebibytes, peer.mebibytes, "MiB", 5)


def scaling() -> Iterator[Row]:
    for name, small, large in (
        ("2,000 kernels against 200", (200, 1), (2000, 1)),
        ("one kernel of 1,000 steps against 100", (1, 100), (1, 1000)),
    ):
        ours, peer = median_costs([_ours(_module(*large)), _ours(_module(*small))], rounds=3)
        yield Row(f"{name}: time", ours.seconds, peer.seconds, "s", 11)
        yield Row(f"{name}: peak memory", ours.mebibytes, peer.mebibytes, "MiB", 11)
