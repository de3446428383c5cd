"""Turns what the kernels of an extension did into exceptions."""

import atexit
import contextlib
import ctypes
import functools
import operator
import threading
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch.utils._pytree import tree_any_only, tree_leaves, tree_map_only

from esimd_lower import LoweringError, _for_runtime
from esimd_lower._for_runtime import Check, Finding
from esimd_runtime._session import SESSION, is_found_by
from esimd_runtime.torch import _device

_CPU_TENSORS, _XPU_TENSORS = 1, 2  # as `Given` in xpu.hpp


class Watcher:
    """A call that goes through one of our wrappers raises its own findings. Any other way to a kernel, such
    as autograd's engine, raises them in the main thread, as soon as that runs Python code again."""

    def __init__(self, layer: "_for_runtime.Layer") -> None:
        self.asked, self._has_seen_xpu = Check.NOTHING, False
        self._layer, self._library = layer, _device.library()
        self._turn, self._depth = threading.RLock(), 0  # findings do not say which thread caused them
        self._watch_addresses()
        layer.listen(self.raise_unclaimed)
        atexit.register(self.raise_unclaimed)

    def watch_members(self, owner: ModuleType | type, module: str) -> None:
        """Those of a pybind11 module, with its submodules and classes."""
        for name, member in list(vars(owner).items()):
            if isinstance(member, ModuleType) and member.__name__.startswith(f"{module}."):
                self.watch_members(member, member.__name__)
            elif _is_class_of(member, owner, module):
                self.watch_members(member, module)
            elif not name.startswith("_pybind11") and (wrapper := self._wrapper_for(member)):
                setattr(owner, name, wrapper)

    def watch_operator(self, *entries: Any) -> None:
        for entry in entries:
            entry._op = self._watched(getattr(entry._op, "__wrapped__", entry._op), is_operator=True)

    def raise_unclaimed(self) -> None:
        __tracebackhide__ = True
        if self._turn.acquire(blocking=False):
            try:
                if not self._depth:
                    self._deliver()
            finally:
                self._turn.release()

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        """Around whatever may submit a kernel."""
        __tracebackhide__ = True
        with self._turn:
            self._depth += 1
            try:
                yield
                self._library.esimd_finish_queue()  # a kernel behind a host task may not have run yet
            except RuntimeError as error:
                if refusal := self._layer.take_refusal():
                    raise LoweringError(refusal) from error
                raise
            except KeyboardInterrupt:
                self._deliver(is_interrupted=True)
                raise
            finally:
                try:
                    self._deliver()
                finally:
                    self._depth -= 1

    def _deliver(self, is_interrupted: bool = False) -> None:
        __tracebackhide__ = True
        outcome = self._layer.take_outcome(SESSION.suppressions)
        are_all_wanted = self.asked or SESSION.check or SESSION.expected
        outcome.folded = {
            key: item
            for key, item in outcome.folded.items()
            if (are_all_wanted or self._is_raised(item)) and not (is_interrupted and item.kind == "crash")
        }
        SESSION.deliver(outcome, lambda finding: not is_interrupted and self._is_raised(finding))

    def _is_raised(self, finding: Finding) -> bool:
        return is_found_by(self.asked, finding) or _for_runtime.is_withheld(finding)

    def _wrapper_for(self, member: Any) -> Any:
        if isinstance(member, BuiltinFunctionType) and not isinstance(
            member.__self__, type
        ):  # as `__new__` is
            return self._watched(member)
        if isinstance(member, property):
            get, put, delete = (
                part and self._watched(part) for part in (member.fget, member.fset, member.fdel)
            )
            return type(member)(get, put, delete, member.__doc__ or "")
        if isinstance(function := getattr(member, "__func__", None), BuiltinFunctionType):
            if isinstance(member, staticmethod):
                return staticmethod(self._watched(function))
            return _Method(self._watched(_in_own_frame(function)))
        return None

    def _watched(self, function: Callable[..., Any], is_operator: bool = False) -> Callable[..., Any]:
        """A program that uses XPU tensors expects a module's functions to reject CPU tensors."""

        @functools.wraps(function)
        def call(*arguments: Any, **named: Any) -> Any:
            __tracebackhide__ = True
            tensors = [value for value in tree_leaves((arguments, named)) if isinstance(value, torch.Tensor)]
            for tensor in tensors:  # for code that was built without our headers
                self._declare(tensor)
            given = _XPU_TENSORS if any(map(_is_on_xpu, tensors)) else _CPU_TENSORS * bool(tensors)
            self._has_seen_xpu |= given == _XPU_TENSORS
            given = _XPU_TENSORS if self._has_seen_xpu and not is_operator else given
            before = self._library.esimd_exchange_given(given)
            try:
                with self.calling():
                    result = function(*arguments, **named)
            finally:
                self._library.esimd_exchange_given(before)
            if given == _CPU_TENSORS and tree_any_only(torch.Tensor, _is_on_xpu, result):
                return tree_map_only(torch.Tensor, torch.Tensor.cpu, result)
            return result

        return call

    def _declare(self, tensor: torch.Tensor) -> None:
        with torch._C.DisableTorchFunction():
            self._library.esimd_watch_tensor(ctypes.c_void_p(tensor._cdata))

    def _watch_addresses(self) -> None:
        """Python code may hand an address to a kernel, as a number or in a table."""
        original = torch.Tensor.data_ptr

        @functools.wraps(original)
        def data_ptr(tensor: torch.Tensor) -> int:
            address = original(tensor)
            self._declare(tensor)
            return address

        torch.Tensor.data_ptr = data_ptr  # type: ignore[method-assign, assignment]


def _is_on_xpu(tensor: torch.Tensor) -> bool:
    with torch._C.DisableTorchFunction():
        return tensor.is_xpu


def _in_own_frame(method: Callable[..., Any]) -> Callable[..., Any]:
    """pybind11 tells an override's `super().f()` by the calling frame: its name, and its first parameter."""

    def call(self: object, /, *arguments: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        return method(self, *arguments, **named)

    call.__code__ = call.__code__.replace(co_name=method.__name__)
    return functools.wraps(method)(call)


class _Method:
    """pybind11 takes a bound method for Python's override of a virtual function, unless it is built in."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        if instance is None:
            return self._function
        return MethodType(operator.call, MethodType(self._function, instance))


def _is_class_of(member: object, owner: ModuleType | type, module: str) -> bool:
    """By its own name, as a class may also hold itself or an outer one under another."""
    if not isinstance(member, type) or member.__module__ != module:
        return False
    scope = owner.__qualname__ if isinstance(owner, type) else ""
    return member.__qualname__.rpartition(".")[0] == scope
