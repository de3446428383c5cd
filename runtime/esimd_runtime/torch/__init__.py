"""PyTorch extensions that were written for an XPU, built and tested unchanged, with the CPU standing in."""

import contextlib
import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import torch

from esimd_lower import LoweringError, _for_runtime
from esimd_runtime._session import SESSION
from esimd_runtime.torch._building import Extension, build, own_folder
from esimd_runtime.torch._loading import load_library, start_xpu
from esimd_runtime.torch._xpu_module import install

__all__ = ["enable_xpu", "load", "load_setup"]

_Path = str | os.PathLike[str]

if SESSION.is_imposed and not torch.version.xpu:
    install()


def enable_xpu(
    *, check: bool | str = False, device: str | None = None, binary: bool = False, compare: bool = False
) -> None:
    """Give PyTorch an "xpu" device. `load` and `load_setup` do so too, with the same parameters."""
    start_xpu(check, device, _for_runtime.Mode.named(binary, compare))


def load(
    name: str,
    sources: _Path | Sequence[_Path],
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_sycl_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[_Path] | None = None,
    build_directory: _Path | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
    *,
    check: bool | str = False,
    device: str | None = None,
    binary: bool = False,
    compare: bool = False,
) -> Any:
    """As `torch.utils.cpp_extension.load`. Returns the module, or the library's path if it is none.

    `check`, `device`, `binary` and `compare` are as `esimd-run`'s options, and hold for the whole process.
    """
    if with_cuda or is_standalone:
        raise ValueError("an ESIMD extension can be neither for CUDA nor standalone")
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    host, sycl, link = (list(item or ()) for item in (extra_cflags, extra_sycl_cflags, extra_ldflags))
    extension = Extension(
        name, list(map(Path, listed)), list(map(Path, extra_include_paths or ())), host, sycl, link
    )
    built = build(extension, build_directory, verbose)
    return load_library(
        name, built, is_python_module, check, device, _for_runtime.Mode.named(binary, compare)
    )


def load_setup(
    path: _Path,
    *names: str,
    verbose: bool = False,
    check: bool | str = False,
    device: str | None = None,
    binary: bool = False,
    compare: bool = False,
) -> dict[str, ModuleType | str]:
    """Load the extensions of a `setup.py`, or those with these names, so that they can be imported.

    The result has each module, or the library's path where an extension only registers operators.
    """
    script = Path(path).absolute()
    described = {item.name: item for item in _extensions_of(script)}
    for name in set(names) - described.keys():
        raise LoweringError(
            f"it has no extension '{name}', only: {', '.join(described) or 'none'}", file=str(script)
        )
    loaded = {}
    for name in names or described:
        loaded[name] = load_library(
            name,
            build(described[name], own_folder("setup", script).joinpath(*name.split(".")[:-1]), verbose),
            None,
            check,
            device,
            _for_runtime.Mode.named(binary, compare),
        )
        if isinstance(module := loaded[name], ModuleType):
            sys.modules[name] = module
    return loaded


def _extensions_of(script: Path) -> list[Extension]:
    """The script runs with a `setup` that only listens. The real `SyclExtension` needs an XPU's libraries."""
    import setuptools

    def listen(name: str, sources: Sequence[_Path], **options: Any) -> Any:
        return setuptools.Extension(name, list(map(str, sources)), **options)

    with (
        mock.patch("setuptools.setup") as setup,
        mock.patch("torch.utils.cpp_extension.SyclExtension", listen),
        mock.patch.multiple(sys, argv=[str(script), "build_ext"], path=[str(script.parent), *sys.path]),
        contextlib.chdir(script.parent),
    ):
        runpy.run_path(str(script), run_name="__main__")
    found = [item for call in setup.call_args_list for item in call.kwargs.get("ext_modules") or ()]
    return [_described(item, script.parent) for item in found]


def _described(item: Any, root: Path) -> Extension:
    given = item.extra_compile_args
    by_language = given if isinstance(given, dict) else {"cxx": given}
    macros = [f"-D{name}" if value is None else f"-D{name}={value}" for name, value in item.define_macros]
    libraries = [
        *(f"-L{root / folder}" for folder in item.library_dirs),
        *(f"-l{name}" for name in item.libraries),
    ]
    return Extension(
        item.name,
        [root / source for source in item.sources],
        [root / folder for folder in item.include_dirs],
        [*macros, *by_language.get("cxx", ())],
        list(by_language.get("sycl", ())),
        [*item.extra_link_args, *libraries],
        root,
    )
