"""The first run of a kernel, with the cache as the installer leaves it."""

import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean, median

from esimd_lower._gpu import ocloc
from esimd_lower._ir.names import readable
from measuring import Row
from support.building import Linked, build_program, command, compile_object, link, run

LIBRARY = Path(__file__).parent / "library/library.cpp"
LIBRARY_FLAGS = ("-g", "-O3", "-fsycl-device-code-split=per_kernel")
_SAMPLE = (
    "Gemm<1, 1>",
    "Gemm<4, 4>",
    "Attention<32, 16, 1, false>",
    "Attention<64, 32, 4, true>",
    "Attention<128, 16, 4, false>",
    "Gemv<2, 64, 1, 4>",
    "Gemv<4, 128, 4, 8>",
    "Sort<uint32_t, 64>",
    "Sort<uint32_t, 512>",
)
_ROUNDS = 5


def library() -> Linked:
    return link(compile_object(LIBRARY, *LIBRARY_FLAGS), *LIBRARY_FLAGS, driver="esimd-c++")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@cache
def _installed_cache() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    filling = "from esimd_lower._commands.tasks import fill_cache; fill_cache()"
    run(sys.executable, "-c", filling, env=os.environ | {"XDG_CACHE_HOME": folder.name})
    return folder


def _first_run(*arguments: object) -> float:
    """The whole process."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(_installed_cache().name, folder, dirs_exist_ok=True)
        environment = os.environ | {"XDG_CACHE_HOME": folder}
        return seconds_of(lambda: run(command("esimd-run"), *arguments, env=environment))


def _medians(*timings: Callable[[], float]) -> list[float]:
    """They take turns, so that a busy moment hits them alike."""
    rounds = [[timing() for timing in timings] for _ in range(_ROUNDS)]
    return list(map(median, zip(*rounds, strict=True)))


def _image_of(kernel: str) -> bytes:
    spelled = kernel.replace("uint32_t", "unsigned int")
    for image in map(Path.read_bytes, library().images):
        if readable(re.search(rb"_ZTS\w+", image)[0].decode()) == spelled:
            return image
    raise LookupError(kernel)


def beside_ocloc() -> Iterator[Row]:
    rows: dict[str, list[Row]] = {"first run": [], "with --check=races": []}
    for kernel in _SAMPLE:
        peer, *ours = _medians(
            partial(seconds_of, partial(ocloc.build, _image_of(kernel), "pvc")),
            partial(_first_run, library().executable, kernel),
            partial(_first_run, "--check=races", library().executable, kernel),
        )
        for (name, found), seconds in zip(rows.items(), ours, strict=True):
            found.append(Row(f"{name}: {kernel}", seconds, peer, "s", 6))
    for name, found in rows.items():
        yield from found
        yield Row(f"{name}: mean", geometric_mean(row.ratio for row in found), 1, "", 3)


def growth() -> Iterator[Row]:
    source = Path(__file__).with_name("growing.cpp")
    few, many = (build_program(source, "-O2", f"-DKERNELS={n}", driver="esimd-c++") for n in (2, 100))
    yield Row(
        "one kernel of 100, to one of 2",
        *_medians(partial(_first_run, many, "one"), partial(_first_run, few, "one")),
        "s",
        2,
    )
    for what in ("barriers", "statements", "lanes"):
        yield Row(
            f"ten times the {what}",
            *_medians(partial(_first_run, few, what, "large"), partial(_first_run, few, what)),
            "s",
            11,
        )
