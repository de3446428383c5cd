"""Builds an extension with esimd-c++. Ninja compiles only what has changed."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import ninja
import torch
from torch.utils import cpp_extension

from esimd_lower import LoweringError, _host

_STAND_INS = Path(__file__).with_name("include")
_TORCH = Path(torch.__file__).parent
# The CPU runs SPIR-V, so code for one GPU would only cost time.
_AHEAD_OF_TIME = re.compile(r"-fsycl-targets=.*|-Xs.*|-fsycl-host-compiler.*")
_TAKES_VALUE = re.compile(r"-Xs|-Xsycl-target-backend(=.*)?")
_LARGE_REGISTERS = re.compile("doubleGRF|large-register-file|256-GRF")
_LIBRARIES = ("-lc10", "-ltorch_cpu", "-ltorch", "-ltorch_python")


class Extension(NamedTuple):
    name: str
    sources: list[Path]
    includes: list[Path]
    flags: list[str]
    sycl_flags: list[str]
    link_flags: list[str]
    root: Path | None = None
    """Where relative paths in the flags start."""


def build(extension: Extension, directory: str | os.PathLike[str] | None, verbose: bool) -> Path:
    sources = [source.absolute() for source in extension.sources]
    for source in (source for source in sources if not source.is_file()):
        raise LoweringError("cannot find this source", file=str(source))
    if directory is None:
        root = os.environ.get("TORCH_EXTENSIONS_DIR") or cpp_extension.get_default_build_root()
        directory = Path(root, "esimd", f"{extension.name}-{_host.key(sys.prefix, *map(str, sources))[:12]}")
    folder = Path(directory).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    library = folder / f"{extension.name}.so"
    with _host.locked(folder):  # the workers of pytest-xdist all come here
        _host.write_if_changed(folder / "build.ninja", os.fsencode(_plan(extension, sources, library)))
        command = [
            os.path.join(ninja.BIN_DIR, "ninja"),
            "-C",
            str(folder),
            f"-j{_host.cores()}",
            *["-v"] * verbose,
        ]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise LoweringError(f"cannot build the extension '{extension.name}':\n{done.stdout}{done.stderr}")
    print(done.stdout * verbose, end="", file=sys.stderr)
    return library


def _words(flags: Iterable[str]) -> list[str]:
    """PyTorch hands flags to a shell, so one may hold several words."""
    words: list[str] = []
    for flag in flags:
        is_whole = bool(words and _TAKES_VALUE.fullmatch(words[-1])) or os.path.exists(flag[2:])
        words += [flag] if is_whole else shlex.split(flag)
    pairs = zip(["", *words], words, strict=False)
    return [
        word
        for before, word in pairs
        if not (_AHEAD_OF_TIME.fullmatch(word) or _TAKES_VALUE.fullmatch(before))
    ]


def _plan(extension: Extension, sources: Sequence[Path], library: Path) -> str:
    system = [_TORCH / "include", _TORCH / "include/torch/csrc/api/include", sysconfig.get_path("include")]
    given = _words([*extension.flags, *extension.sycl_flags])
    compiling = [
        *(
            "-O2",
            *("-Xarch_device", "-g"),  # lines for findings, without the cost of describing PyTorch
            "-fPIC",
            "-fno-finite-math-only",
            f"-I{_STAND_INS}",
            "-Wno-deprecated-declarations",
        ),
        f"-DTORCH_EXTENSION_NAME={extension.name.rpartition('.')[2]}",
        "-DTORCH_API_INCLUDE_EXTENSION_H",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        *(f"-I{folder.absolute()}" for folder in extension.includes),
        *(f"-isystem{folder}" for folder in system),
        *given,
        "-std=c++20",  # which PyTorch's headers need
        *("-include", str(_STAND_INS / "xpu_on_cpu.hpp")),
    ]
    is_large = any(map(_LARGE_REGISTERS.search, [*extension.sycl_flags, *extension.link_flags]))
    linking = [
        *(
            "-shared",
            "-O2",
            "-g",
            *(word for word in given if word.startswith("-fsycl")),
            *["-Xs", "-doubleGRF"] * is_large,
        ),
        *(word for word in _words(extension.link_flags) if not word.endswith("_xpu")),
        f"-L{_TORCH / 'lib'}",
        *(f"-Wl,-rpath,{folder}" for folder in (_TORCH / "lib", _host.dpcpp_root() / "lib")),
        *_LIBRARIES,
    ]
    driver = [sys.executable, "-P", "-m", "esimd_lower._commands.cxx"]
    start = _escaped(f"cd {shlex.quote(str(extension.root or library.parent))} && {shlex.join(driver)}")
    objects = [library.with_name(f"{number}-{source.stem}.o") for number, source in enumerate(sources)]
    lines = [
        "rule compile",
        f"  command = {start} {_escaped(shlex.join(compiling))} -MD -MF $out.d -x c++ -c $in -o $out",
        "  depfile = $out.d\n  deps = gcc",
        f"rule link\n  command = {start} $in {_escaped(shlex.join(linking))} -o $out",
        *(
            f"build {_path(made)}: compile {_path(source)}"
            for made, source in zip(objects, sources, strict=True)
        ),
        f"build {_path(library)}: link {' '.join(map(_path, objects))}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return text.replace("$", "$$")


def _path(path: Path) -> str:
    return re.sub(r"([$ :])", r"$\1", str(path))
