"""Builds an extension with esimd-c++, and compiles only what has changed."""

import itertools
import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from torch.utils import cpp_extension

from esimd_lower import LoweringError, _for_runtime
from esimd_runtime.torch._device import ABI_FLAG, OWN_HEADERS, TORCH
from esimd_runtime.torch._headers import write_edited_headers
from esimd_runtime.torch._steps import Steps

# The CPU runs SPIR-V, so code for one GPU would only cost time.
_AHEAD_OF_TIME = re.compile(r"-fsycl-targets=.*|-Xs(?!pirv).*|-fsycl-host-compiler.*")
_TAKES_VALUE = re.compile(r"-Xs|-Xsycl-target-backend(=.*)?")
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


class Built(NamedTuple):
    library: Path
    images: list[bytes]
    """The SPIR-V in it."""


def own_folder(name: str, *paths: Path) -> Path:
    """For what is built from these files."""
    root = os.environ.get("TORCH_EXTENSIONS_DIR") or cpp_extension.get_default_build_root()
    return Path(root, "esimd", f"{name}-{_for_runtime.key(sys.prefix, *map(str, paths))[:12]}")


def build(extension: Extension, directory: str | os.PathLike[str] | None, verbose: bool) -> Built:
    """The library is named after the last part of the extension's name, and shares its folder with others."""
    sources = [source.absolute() for source in extension.sources]
    for source in (source for source in sources if not source.is_file()):
        raise LoweringError("cannot find this source", file=str(source))
    folder = Path(directory or own_folder(extension.name, *sources)).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    stem = extension.name.rpartition(".")[2]
    library, images = folder / f"{stem}.so", folder / f"{stem}.images"
    objects = [folder / f"{stem}-{number}-{source.stem}.o" for number, source in enumerate(sources)]
    compiling, linking = _flags(extension, folder / "include")
    steps = Steps(extension.name, extension.root or folder, verbose)
    with _for_runtime.locked(folder):  # the workers of pytest-xdist all come here
        write_edited_headers(TORCH / "include", folder / "include")
        steps.compile(compiling, dict(zip(objects, sources, strict=True)))
        steps.link([*map(str, objects), *linking], library, images)
        if verbose and steps.are_all_kept:
            print(f"{extension.name}: no work to do", file=sys.stderr)
        return Built(library, [path.read_bytes() for path in sorted(images.glob("*.spv"))])


def _words(flags: Iterable[str]) -> list[str]:
    """PyTorch hands flags to ninja and a shell, so one may hold several words."""
    words: list[str] = []
    for flag in flags:
        is_whole = bool(words and _TAKES_VALUE.fullmatch(words[-1])) or os.path.exists(flag[2:])
        words += [flag] if is_whole else shlex.split(flag.replace("$$", "$"))
    pairs = zip(["", *words], words, strict=False)
    return [
        word
        for before, word in pairs
        if not (_AHEAD_OF_TIME.fullmatch(word) or _TAKES_VALUE.fullmatch(before))
    ]


def _flags(extension: Extension, own_headers: Path) -> tuple[list[str], list[str]]:
    """For compiling, and for linking."""
    system = [TORCH / "include", TORCH / "include/torch/csrc/api/include", sysconfig.get_path("include")]
    system.append(_for_runtime.dpcpp_root() / "include/sycl")
    given = _words([*extension.flags, *extension.sycl_flags])
    compiling = [
        *(
            "-O2",
            *("-Xarch_device", "-g"),  # lines for findings, without the cost of describing PyTorch
            "-fPIC",
            "-fno-finite-math-only",
            f"-I{own_headers}",
            f"-I{OWN_HEADERS}",
            "-Wno-deprecated-declarations",
        ),
        f"-DTORCH_EXTENSION_NAME={extension.name.rpartition('.')[2]}",
        "-DTORCH_API_INCLUDE_EXTENSION_H",
        ABI_FLAG,
        *(f"-I{folder.absolute()}" for folder in extension.includes),
        *(f"-isystem{folder}" for folder in system),
        *given,
        "-std=c++20",  # which PyTorch's headers need
        *("-include", str(OWN_HEADERS / "cpu_as_xpu.hpp")),
    ]
    is_large = any(map(_for_runtime.registers.are_large, [*extension.sycl_flags, *extension.link_flags]))
    linking = [
        *(
            "-shared",
            "-Wl,-Bsymbolic-functions",  # our accessors of a tensor, and not their namesakes in PyTorch
            "-O2",
            "-g",
            *(word for word in given if word.startswith(("-fsycl", "-fno-sycl", "--esimd-"))),
            *(word for pair in itertools.pairwise(given) if pair[0].startswith("-Xspirv") for word in pair),
            *["-Xs", _for_runtime.registers.LARGE] * is_large,
        ),
        *(word for word in _words(extension.link_flags) if not word.endswith("_xpu")),
        f"-L{TORCH / 'lib'}",
        *(f"-Wl,-rpath,{folder}" for folder in (TORCH / "lib", _for_runtime.dpcpp_root() / "lib")),
        *_LIBRARIES,
    ]
    return compiling, linking
