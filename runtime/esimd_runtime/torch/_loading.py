"""Loads a built extension, and watches each call into it."""

import ctypes
import functools
import importlib.machinery
import importlib.util
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from types import BuiltinFunctionType, ModuleType
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from esimd_lower import LoweringError, _host
from esimd_lower._host import Check, Finding
from esimd_runtime._session import SESSION, checks_named, is_found_by

_loaded: dict[str, Any] = {}
_operators: set[str] = set()
_copies = tempfile.TemporaryDirectory(prefix="esimd-torch-")
_storages: weakref.WeakSet[Any] = weakref.WeakSet()
_asked = [Check.NOTHING]


def load_library(name: str, built: Path, is_module: bool | None, check: object, device: str | None) -> Any:
    """With `is_module` None, the library itself tells."""
    _asked[0] |= checks_named(check)
    device = device and _host.device_named(device).name
    layer = SESSION.start_layer(_asked[0] | Check.MEMORY, device)  # or an overrun would spoil Python's heap
    if _asked[0] not in layer.options.check or device not in (None, layer.options.device):
        raise ValueError(
            "this process already runs with other checks or another device: give them to the first load"
        )
    layer.serve_tensors()
    digest = _host.key(name, built.read_bytes())
    if digest not in _loaded:
        copy = shutil.copy(built, Path(_copies.name, f"{digest}.so"))  # a path is loaded only once
        before = _registrations()
        with layer.in_environment():
            library = ctypes.CDLL(str(copy))
            library.esimd_start_queue()
            if is_module or (is_module is None and hasattr(library, f"PyInit_{name.rpartition('.')[2]}")):
                _loaded[digest] = _watch_module(_imported(name, str(copy)))
        _loaded.setdefault(digest, str(built))
        for operator in _registrations() - before:
            _watch_operator(operator)
    return _loaded[digest]


def _imported(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=path))
    loader.exec_module(module)
    return module


def _registrations() -> set[str]:
    keys = ("CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd")
    return {name for key in keys for name in torch._C._dispatch_get_registrations_for_dispatch_key(key)}


def _watch_module(module: ModuleType) -> ModuleType:
    for name, member in list(vars(module).items()):
        if isinstance(member, BuiltinFunctionType):
            setattr(module, name, _watched(member))
        elif isinstance(member, ModuleType) and member.__name__.startswith(f"{module.__name__}."):
            _watch_module(member)
    return module


def _watch_operator(full_name: str) -> None:
    namespace, _, rest = full_name.partition("::")
    name, _, overload = rest.partition(".")
    packet = getattr(getattr(torch.ops, namespace), name)
    _operators.add(f"{namespace}::{name}")
    for entry in (packet, getattr(packet, overload or "default")):
        entry._op = _watched(getattr(entry._op, "__wrapped__", entry._op))


def _declare(values: object) -> None:
    assert SESSION.layer
    for tensor in tree_leaves(values):
        if (
            type(tensor) in (torch.Tensor, torch.nn.Parameter)
            and tensor.is_cpu
            and tensor.layout == torch.strided
        ):
            storage, kind = tensor.untyped_storage(), str(tensor.dtype).removeprefix("torch.")
            address, description = storage.data_ptr(), f"shape {list(tensor.shape)} and type {kind}"
            SESSION.layer.declare_tensor(address, storage.nbytes(), description)
            if storage not in _storages:
                _storages.add(storage)
                weakref.finalize(storage, SESSION.layer.forget_tensor, address).atexit = False


class _Declaring(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """Sees the tensors that the extension makes."""

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), named: Any = None) -> Any:
        if operator._schema.name not in _operators:
            result = operator(*arguments, **named or {})
            _declare(result)
            return result
        with self:
            return operator.redispatch(torch.DispatchKeySet(torch.DispatchKey.CPU), *arguments, **named or {})


def _is_raised(finding: Finding) -> bool:
    """Without checks, a read is let pass as on a GPU. A write that was withheld must not go unnoticed."""
    is_withheld = finding.kind in _host.WITHHELD
    return is_found_by(_asked[0], finding) or (is_withheld and finding.details.get("access") != "read")


def _watched(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        __tracebackhide__, layer = True, SESSION.layer
        assert layer
        _declare((arguments, named))
        try:
            with _Declaring():  # type: ignore[no-untyped-call]
                return function(*arguments, **named)
        except RuntimeError as error:
            if refusal := layer.take_refusal():
                raise LoweringError(refusal) from error
            raise
        except KeyboardInterrupt:
            layer.take_outcome(())  # the kernel's end is no finding
            raise
        finally:
            outcome = layer.take_outcome(SESSION.suppressions)
            if not (_asked[0] or SESSION.check or SESSION.expected):
                outcome.folded = {key: item for key, item in outcome.folded.items() if _is_raised(item)}
            SESSION.deliver(outcome, _is_raised)

    return call
