"""The wall time of builds, beside `icpx` for the same command."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from esimd_lower._tools import toolchain
from first_run_rows import LIBRARY, LIBRARY_FLAGS, seconds_of
from measuring import Row
from support.building import ROOT, command, run, wait_for_headers

# Each is a file, and a piece of a kernel in it to which a number can be added.
_SCALE = "scale.cpp", "values * factors[row]"
_NORM = "norm.sycl", "/ width + epsilon"
_GEMV = "gemv.hpp", "block_load<half, Span>(x + column)"
_GEMM = "gemm.hpp", "sums = 0"
_SOURCES = 8


class _Project:
    """A copy of some sources, with a cache of its own."""

    def __init__(self, folder: str, sources: Sequence[Path]) -> None:
        self.folder, self._edits = Path(folder), 1
        for source in sources:
            shutil.copy(source, folder)
        path = os.pathsep.join([os.environ["PATH"], str(toolchain.ocloc().parent)])
        self._environment = os.environ | {"XDG_CACHE_HOME": folder, "PATH": path}

    def seconds(self, *words: object) -> float:
        return seconds_of(lambda: run(*words, cwd=self.folder, env=self._environment))

    def edit(self, file: str, piece: str) -> None:
        self._edits += 1
        text = (self.folder / file).read_text()
        assert piece in text
        (self.folder / file).write_text(text.replace(piece, f"{piece} + {self._edits}"))

    def warm(self, *words: object) -> float:
        seconds = self.seconds(*words)
        wait_for_headers(self.folder)
        return seconds

    def rebuilds(self, edit: tuple[str, str], words: Sequence[object], rounds: int) -> Iterator[float]:
        """Ours and then the peer's. They take turns."""
        times = []
        for _ in range(rounds):
            self.edit(*edit)
            times.append([self.seconds(*driver, *words) for driver in _drivers()])
        return map(median, zip(*times, strict=True))


def _drivers() -> tuple[list[object], list[object]]:
    return [command("esimd-c++")], [toolchain.icpx(), "-fsycl"]


def _small_program() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        project, words = _Project(folder, [ROOT / "examples/scale.cpp"]), ["-O2", "scale.cpp"]
        first = project.warm(command("esimd-c++"), *words)
        ours, peer = project.rebuilds(_SCALE, words, 3)
        yield Row("first build of a small program", first, peer, "s", 0.9)
        yield Row("its rebuild after an edit", ours, peer, "s", 0.45)

        text = (project.folder / "scale.cpp").read_text()
        for number in range(1, _SOURCES):
            (project.folder / f"{number}.cpp").write_text(
                text.replace("Scale", f"Scale{number}").replace("main", f"main{number}")
            )
        objects = " ".join(["scale.o", *(f"{number}.o" for number in range(1, _SOURCES))])
        (project.folder / "Makefile").write_text(f"CXXFLAGS = -O2\nall: {objects}\n\t$(CXX) $^ -o $@\n")
        times = [
            project.seconds("make", "-B", "-j2", f"CXX={' '.join(map(str, driver))}") for driver in _drivers()
        ]
        yield Row(f"{_SOURCES} sources under make -j2", *times, "s", 0.6)


def _extension() -> Iterator[Row]:
    """With the options that the loader gives."""
    from esimd_runtime.torch import _building, _headers

    with tempfile.TemporaryDirectory() as folder:
        project = _Project(folder, [ROOT / "examples/pytorch" / _NORM[0]])
        _headers.write_edited_headers(_building.TORCH / "include", project.folder / "include")
        extension = _building.Extension("norm", [], [], [], [], [])
        compiling, linking = _building._flags(extension, project.folder / "include")
        steps = [*compiling, "-x", "c++", "-c", _NORM[0]], ["norm.o", *linking]
        project.warm(command("esimd-c++"), *steps[0])
        project.edit(*_NORM)
        times = [sum(project.seconds(*driver, *words) for words in steps) for driver in _drivers()]
        yield Row("rebuild of a PyTorch extension", *times, "s", 0.4)


def _library() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        project, words = _Project(folder, list(LIBRARY.parent.iterdir())), ["-O2", LIBRARY.name]
        first = project.warm(command("esimd-c++"), *words)
        ours, peer = project.rebuilds(_GEMV, words, 1)
        yield Row("first build of the library", first, peer, "s")
        yield Row("its rebuild, with 24 of 60 kernels edited", ours, peer, "s", 0.8)
        words.append("-fsycl-targets=intel_gpu_bmg_g21")
        project.warm(command("esimd-c++"), *words)
        for count, edit in ((6, _GEMM), (24, _GEMV)):
            yield Row(f"ahead of time, with {count} edited", *project.rebuilds(edit, words, 1), "s", 0.5)


def builds() -> Iterator[Row]:
    for rows in (_small_program, _extension, _library):
        yield from rows()


def links() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        project, (ours, peer) = _Project(folder, list(LIBRARY.parent.iterdir())), _drivers()
        words = *LIBRARY_FLAGS, "library.o"
        project.seconds(*peer, *LIBRARY_FLAGS, "-c", LIBRARY.name)
        tuned = project.seconds(*ours, *words)
        yield Row("link of 60 images with -g", tuned, project.seconds(*peer, *words), "s", 1.25)
        shutil.rmtree(project.folder / "esimd-lower")
        yield Row(
            "the same, beside ours without tuning",
            tuned,
            project.seconds(*ours, "--esimd-no-tuning", *words),
            "s",
            1.5,
        )
