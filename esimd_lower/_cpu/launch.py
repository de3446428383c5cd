"""Launching ESIMD kernels on the CPU from this process, through pyopencl's objects and the layer's C."""

import ctypes
import functools
import os
import tempfile
import weakref
from collections.abc import Sequence

import numpy
import pyopencl

from esimd_lower._cpu.activation import TRANSLATIONS, translator_identity
from esimd_lower._cpu.device import cpu_device
from esimd_lower._cpu.findings import KernelError, read_outcome
from esimd_lower._cpu.library import write_layer
from esimd_lower._cpu.request import Check, Request
from esimd_lower._errors import LoweringError
from esimd_lower._ir.names import readable
from esimd_lower._tools import cache
from esimd_lower._tools.files import decode_text, encode_text

__all__ = ["CpuProgram", "cpu_device", "for_cpu_runtime"]

Argument = pyopencl.MemoryObjectHolder | pyopencl.LocalMemory | numpy.generic | numpy.ndarray | bytes | None

_Sizes = ctypes.POINTER(ctypes.c_size_t)


class _Bytes(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


class _Launch(ctypes.Structure):
    """`struct embedded_launch` in embedding.c."""

    _fields_ = (
        ("queue", ctypes.c_void_p),
        ("symbol", ctypes.c_char_p),
        ("findings_folder", ctypes.c_char_p),
        ("offset", _Sizes),
        ("global_size", _Sizes),
        ("local_size", _Sizes),
        ("arguments", ctypes.POINTER(_Bytes)),
        ("argument_count", ctypes.c_uint),
        ("dimensions", ctypes.c_uint),
        ("check", ctypes.c_int),
        ("arguments_set", ctypes.c_uint),
        ("refusal", ctypes.c_char_p),
    )


@functools.cache
def _layer() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory(prefix="esimd-layer-") as folder:
        layer = ctypes.CDLL(os.fspath(write_layer(folder)))
    layer.esimd_build.restype = ctypes.c_void_p
    layer.esimd_build_error.restype = ctypes.c_char_p
    return layer


def _translate(request: Request) -> bytes:
    def build() -> bytes:
        from esimd_lower._cpu.pipeline import translate

        return translate(request).encode()

    return cache.cached(
        TRANSLATIONS, cache.key(translator_identity(), request.check.name, *request.images), build
    )


def for_cpu_runtime(spirv: bytes) -> bytes:
    """An image of ordinary kernels, as the layer hands it to the runtime."""
    copy = ctypes.create_string_buffer(spirv, len(spirv))
    _layer().esimd_name_language(copy, ctypes.c_size_t(len(spirv)))
    return copy.raw


class CpuProgram:
    """One device image, translated and built. `image` is SPIR-V, or GenX IR as text or bitcode."""

    def __init__(self, context: pyopencl.Context, image: bytes, check: str | None = None) -> None:
        self._check = Check.named(check)
        self._context = context  # the runtime disowns a context that only a program still holds
        stored, layer = _translate(Request((image,), self._check)), _layer()
        handle = layer.esimd_build(ctypes.c_void_p(context.int_ptr), stored, ctypes.c_size_t(len(stored)))
        self._handle = ctypes.c_void_p(handle)
        weakref.finalize(self, layer.esimd_release, self._handle)
        if error := layer.esimd_build_error(self._handle):
            raise LoweringError(decode_text(error).removeprefix("error: "))

    def launch(
        self,
        queue: pyopencl.CommandQueue,
        kernel: str,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        arguments: Sequence[Argument],
        global_offset: Sequence[int] | None = None,
    ) -> None:
        """Run the kernel of this symbol to its end. Findings are raised as a `KernelError`."""
        ranges = (global_offset, global_size, local_size)
        if any(sizes is not None and len(sizes) != len(global_size) for sizes in ranges):
            raise LoweringError("its ranges differ in their number of dimensions", kernel=readable(kernel))
        with tempfile.TemporaryDirectory(prefix="esimd-findings-") as folder:
            request = _Launch(
                queue.int_ptr,
                encode_text(kernel),
                os.fsencode(folder),
                *(None if sizes is None else (ctypes.c_size_t * len(sizes))(*sizes) for sizes in ranges),
                (_Bytes * len(arguments))(*map(_as_bytes, arguments)),
                len(arguments),
                len(global_size),
                self._check,
            )
            status = _layer().esimd_launch(self._handle, ctypes.byref(request))
            findings = read_outcome(folder).findings
        if status:
            raise _launch_error(kernel, request, status)
        if findings:
            raise KernelError(findings)


def _as_bytes(argument: Argument) -> _Bytes:
    """What `clSetKernelArg` takes."""
    if isinstance(argument, pyopencl.LocalMemory):
        return _Bytes(None, argument.size)
    if argument is None or isinstance(argument, pyopencl.MemoryObjectHolder):
        data = bytes(ctypes.c_void_p(None if argument is None else argument.int_ptr))
    else:
        data = argument if isinstance(argument, bytes) else argument.tobytes()
    return _Bytes(data, len(data))


def _launch_error(kernel: str, request: _Launch, status: int) -> LoweringError:
    if request.refusal:
        return LoweringError(decode_text(request.refusal).removeprefix("error: "))
    names = (name for name, code in vars(pyopencl.status_code).items() if code == status)
    reason = next(names, f"status {status}")
    is_argument = reason != "INVALID_KERNEL_NAME" and request.arguments_set < request.argument_count
    what = f"set argument {request.arguments_set}" if is_argument else "launch it"
    return LoweringError(f"cannot {what}: OpenCL says {reason}", kernel=readable(kernel))
