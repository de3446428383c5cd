"""Loads a built extension, unless it would be mixed up with one that this process has already."""

import ctypes
import functools
import importlib.machinery
import importlib.util
from types import ModuleType
from typing import Any

import torch

from esimd_lower import LoweringError, _for_runtime
from esimd_lower._for_runtime import Check
from esimd_runtime._session import SESSION, checks_named
from esimd_runtime.torch._building import Built
from esimd_runtime.torch._watching import Watcher
from esimd_runtime.torch._xpu_module import install

_loaded: dict[str, tuple[str, Any]] = {}
"""By name: a digest of the library, and what `load` returns."""
_images: dict[str, list[bytes]] = {}
_for_cpu: list[torch.library.Library] = []
_CPU_KEYS = {"XPU": "CPU", "AutogradXPU": "AutogradCPU", "AutocastXPU": "AutocastCPU"}


@functools.cache
def _watcher() -> Watcher:
    return Watcher(SESSION.start_layer())


def start_xpu(check: object, device: str | None, mode: _for_runtime.Mode) -> None:
    checks, device = (
        checks_named(check or mode is _for_runtime.Mode.COMPARE),
        device and _for_runtime.device_named(device).name,
    )
    if device and SESSION.device not in (None, device):
        raise ValueError(f"pytest runs as {SESSION.device}, so an extension cannot be loaded for {device}")
    layer = SESSION.start_layer()
    try:
        layer.require(checks | Check.MEMORY, device, mode)
    except ValueError as error:
        raise ValueError(f"{error}: give them to the first load, and load before other SYCL code") from None
    install()
    _watcher().asked |= checks
    torch.xpu.init()


def load_library(
    name: str,
    built: Built,
    is_module: bool | None,
    check: object,
    device: str | None,
    mode: _for_runtime.Mode,
) -> Any:
    """With `is_module` None, the library itself tells."""
    start_xpu(check, device, mode)
    digest = _for_runtime.key(built.library.read_bytes())
    if name not in _loaded:
        _refuse_namesakes(name, built.images)
        _loaded[name] = digest, _open(name, str(built.library), is_module) or str(built.library)
        _images[name] = built.images
    if _loaded[name][0] != digest:
        raise LoweringError(
            f"the extension '{name}' has changed since this process loaded it, and its old kernels would run",
            note="start Python again",
        )
    return _loaded[name][1]


def _open(name: str, path: str, is_module: bool | None) -> ModuleType | None:
    watcher, before, module = _watcher(), _registrations(), None
    with SESSION.start_layer().in_environment(), watcher.calling():
        library = _opened(name, path)
        if is_module or (is_module is None and hasattr(library, f"PyInit_{name.rpartition('.')[2]}")):
            module = _imported(name, path)
            watcher.watch_members(module, module.__name__)
    added = _registrations() - before
    for operator, key in sorted(added):
        if key in _CPU_KEYS and (operator, _CPU_KEYS[key]) not in before | added:
            _serve_cpu_tensors(operator, key)
    for operator in {operator for operator, _ in added}:
        watcher.watch_operator(*_entries(operator))
    return module


def _opened(name: str, path: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        start, _, symbol = str(error).partition("undefined symbol: ")
        reason = f"it needs {_for_runtime.readable(symbol)}, which nothing defines" if symbol else start
        raise LoweringError(f"cannot load the extension '{name}': {reason}") from None


def _entries(operator: str) -> tuple[Any, Any]:
    """In `torch.ops`: all its overloads, and the one that is meant."""
    namespace, _, rest = operator.partition("::")
    name, _, overload = rest.partition(".")
    packet = getattr(getattr(torch.ops, namespace), name)
    return packet, getattr(packet, overload or "default")


def _serve_cpu_tensors(operator: str, key: str) -> None:
    """With the XPU's kernel, as it has none of its own for them."""
    library: Any = torch.library.Library(operator.partition("::")[0], "IMPL")  # type: ignore[no-untyped-call]
    _for_cpu.append(library)
    kernel = functools.partial(_entries(operator)[1]._op_dk, getattr(torch._C.DispatchKey, key))
    library.impl(operator, kernel, _CPU_KEYS[key])


def _imported(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=path))
    loader.exec_module(module)
    return module


def _registrations() -> set[tuple[str, str]]:
    keys = (*_CPU_KEYS, *_CPU_KEYS.values(), "CompositeExplicitAutograd", "CompositeImplicitAutograd")
    return {
        (name, key) for key in keys for name in torch._C._dispatch_get_registrations_for_dispatch_key(key)
    }


def _refuse_namesakes(name: str, images: list[bytes]) -> None:
    for other, theirs in _images.items():
        for kernel in _for_runtime.clashes(images, theirs):
            raise LoweringError(
                f"the extensions '{other}' and '{name}' have different kernels of this name, "
                "and SYCL would run one of them for both",
                kernel=_for_runtime.readable(kernel),
                note="load them in separate processes, or rename the kernel",
            )
