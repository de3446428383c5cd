"""Loads a built extension, unless it would be mixed up with one that this process has already."""

import ctypes
import functools
import importlib.machinery
import importlib.util
import shutil
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from esimd_lower import LoweringError, _for_runtime
from esimd_lower._for_runtime import Check
from esimd_runtime._session import SESSION, checks_named
from esimd_runtime.torch._building import Built
from esimd_runtime.torch._watching import Watcher

_loaded: dict[str, tuple[str, Any]] = {}
"""By name: a digest of the library, and what `load` returns."""
_images: dict[str, list[bytes]] = {}
_operators: set[str] = set()
_copies = tempfile.TemporaryDirectory(prefix="esimd-torch-")


@functools.cache
def _watcher() -> Watcher:
    return Watcher(SESSION.start_layer())


def load_library(
    name: str,
    built: Built,
    is_module: bool | None,
    check: object,
    device: str | None,
    mode: _for_runtime.Mode,
) -> Any:
    """With `is_module` None, the library itself tells."""
    checks, device = (
        checks_named(check or mode is _for_runtime.Mode.COMPARE),
        device and _for_runtime.device_named(device).name,
    )
    if device and SESSION.device not in (None, device):
        raise ValueError(f"pytest runs as {SESSION.device}, so an extension cannot be loaded for {device}")
    layer, watcher = SESSION.start_layer(), _watcher()
    try:
        layer.require(checks | Check.MEMORY, device, mode)  # or an overrun would spoil Python's heap
    except ValueError as error:
        raise ValueError(f"{error}: give them to the first load, and load before other SYCL code") from None
    watcher.asked |= checks
    layer.serve_tensors(watcher.raise_unclaimed)
    digest = _for_runtime.key(built.library.read_bytes())
    if name not in _loaded:
        _refuse_namesakes(name, built.images)
        copy = shutil.copy(built.library, Path(_copies.name, f"{name}-{digest}.so"))  # safe from a rebuild
        _loaded[name] = digest, _open(name, str(copy), is_module) or str(built.library)
        _images[name] = built.images
    if _loaded[name][0] != digest:
        raise LoweringError(
            f"the extension '{name}' has changed since this process loaded it, and its old kernels would run",
            note="start Python again",
        )
    _refuse_double_implementations()
    return _loaded[name][1]


def _open(name: str, path: str, is_module: bool | None) -> ModuleType | None:
    watcher, before, module = _watcher(), _registrations(), None
    with SESSION.start_layer().in_environment(), watcher.calling():
        library = ctypes.CDLL(path)
        library.esimd_start_queue()
        watcher.add_library(library)
        if is_module or (is_module is None and hasattr(library, f"PyInit_{name.rpartition('.')[2]}")):
            module = _imported(name, path)
            watcher.watch_members(module, module.__name__)
    for operator in _registrations() - before:
        _operators.add(operator)
        watcher.watch_operator(operator)
    return module


def _imported(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=path))
    loader.exec_module(module)
    return module


def _registrations() -> set[str]:
    keys = ("CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd")
    return {name for key in keys for name in torch._C._dispatch_get_registrations_for_dispatch_key(key)}


def _refuse_namesakes(name: str, images: list[bytes]) -> None:
    for other, theirs in _images.items():
        for kernel in _for_runtime.clashes(images, theirs):
            raise LoweringError(
                f"the extensions '{other}' and '{name}' have different kernels of this name, "
                "and SYCL would run one of them for both",
                kernel=_for_runtime.readable(kernel),
                note="load them in separate processes, or rename the kernel",
            )


def _refuse_double_implementations() -> None:
    """XPU means CPU here, and PyTorch keeps whichever was registered last."""
    for operator in sorted(_operators):
        if "\nCPU (inactive):" in torch._C._dispatch_dump(operator):
            raise LoweringError(
                f"the operator {operator} has two implementations for the CPU or XPU, and only one can run",
                note="leave the CPU's source out, and start Python again",
            )
