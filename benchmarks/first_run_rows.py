"""The first run of a kernel, with nothing in the cache but the C library that `esimd-run` builds once."""

import functools
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean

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
_ROUNDS = 2


def library() -> Linked:
    return link(compile_object(LIBRARY, *LIBRARY_FLAGS), *LIBRARY_FLAGS, driver="esimd-c++")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@functools.cache
def _cache_with_layer() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory()
    run(command("esimd-run"), "true", env=os.environ | {"XDG_CACHE_HOME": folder.name})
    return folder


def first_run(*arguments: object) -> float:
    """The whole process, at its fastest."""

    def once() -> float:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(_cache_with_layer().name, folder, dirs_exist_ok=True)
            environment = os.environ | {"XDG_CACHE_HOME": folder}
            return seconds_of(lambda: run(command("esimd-run"), *arguments, env=environment))

    return min(once() for _ in range(_ROUNDS))


def _image_of(kernel: str) -> bytes:
    spelled = kernel.replace("uint32_t", "unsigned int")
    for image in map(Path.read_bytes, library().images):
        if readable(re.search(rb"_ZTS\w+", image)[0].decode()) == spelled:
            return image
    raise LookupError(kernel)


def beside_ocloc() -> Iterator[Row]:
    rows: dict[str, list[Row]] = {"first run": [], "with --check=races": []}
    for kernel in _SAMPLE:
        build = functools.partial(ocloc.build, _image_of(kernel), "pvc")
        peer = min(seconds_of(build) for _ in range(_ROUNDS))
        for (name, found), options in zip(rows.items(), ([], ["--check=races"]), strict=True):
            ours = first_run(*options, library().executable, kernel)
            found.append(Row(f"{name}: {kernel}", ours, peer, "s", 6))
    for name, found in rows.items():
        yield from found
        yield Row(f"{name}: mean", geometric_mean(row.ratio for row in found), 1, "", 3)


def growth() -> Iterator[Row]:
    source = Path(__file__).with_name("growing.cpp")
    few, many = (build_program(source, "-O2", f"-DKERNELS={n}", driver="esimd-c++") for n in (2, 100))
    yield Row("one kernel of 100, to one of 2", first_run(many, "one"), first_run(few, "one"), "s", 2)
    for what in ("barriers", "statements", "lanes"):
        yield Row(f"ten times the {what}", first_run(few, what, "large"), first_run(few, what), "s", 11)
