"""Launching ESIMD kernels on the CPU from this process, through pyopencl's objects and the layer's C."""

import ctypes
import os
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy
import pyopencl

from esimd_lower._cpu.device import cpu_device as _load_device
from esimd_lower._cpu.in_process import own_layer, server_folder
from esimd_lower._cpu.options import Options
from esimd_lower._errors import LoweringError
from esimd_lower._findings.finding import KernelError
from esimd_lower._findings.outcome import Outcome, read_outcome
from esimd_lower._findings.records import files_in
from esimd_lower._findings.suppressions import Suppression
from esimd_lower._ir.names import readable
from esimd_lower._native import abi
from esimd_lower._tools.files import decode_output, encode_text, write_atomically

Argument = pyopencl.MemoryObjectHolder | pyopencl.LocalMemory | numpy.generic | numpy.ndarray | bytes | None


def cpu_device() -> pyopencl.Device:
    server_folder()  # which can then start while the runtime loads
    return _load_device()


class CpuProgram:
    """One device image: SPIR-V, or GenX IR as text or bitcode. A kernel is translated at its first launch."""

    def __init__(
        self,
        context: pyopencl.Context,
        image: bytes,
        check: str | None = None,
        skipped: Sequence[str] = (),
        device: str | None = None,
        mode: abi.Mode = abi.Mode.IR,
        flags: str = "",
    ) -> None:
        """`flags` are for the GPU's compiler."""
        options = Options(abi.Check.named(check), device, tuple(skipped), mode=mode).completed()
        self._context = context  # the runtime disowns a context that only a program still holds
        self._layer = own_layer()
        target, self._built = (
            abi.TARGET.ctype(options.encode().encode(), options.check, mode),
            abi.EMBEDDED_PROGRAM.ctype(),
        )
        built = ctypes.byref(self._built)
        self._layer.esimd_build(
            built,
            ctypes.c_void_p(context.int_ptr),
            os.fsencode(server_folder()),
            target,
            os.fsencode(flags),
            abi.BYTES.ctype(image, len(image)),
        )
        weakref.finalize(self, self._layer.esimd_release, built)
        if error := self._built.error:
            raise LoweringError(decode_output(error).removeprefix("error: "))

    def launch(
        self,
        queue: pyopencl.CommandQueue,
        kernel: str,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        arguments: Sequence[Argument],
        global_offset: Sequence[int] | None = None,
    ) -> None:
        """Run the kernel of this symbol to its end. Errors are raised as a `KernelError`."""
        if errors := self.run(queue, kernel, global_size, local_size, arguments, global_offset).errors:
            raise KernelError(errors)

    def run(
        self,
        queue: pyopencl.CommandQueue,
        kernel: str,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        arguments: Sequence[Argument],
        global_offset: Sequence[int] | None = None,
        suppressions: Sequence[Suppression] = (),
        outer_findings: Path | None = None,
    ) -> Outcome:
        """`outer_findings` is the folder of a command around this process, which gets them too."""
        ranges = (global_offset, global_size, local_size)
        if any(sizes is not None and len(sizes) != len(global_size) for sizes in ranges):
            raise LoweringError("its ranges differ in their number of dimensions", kernel=readable(kernel))
        arrays = [None if sizes is None else (ctypes.c_size_t * len(sizes))(*sizes) for sizes in ranges]
        values = (abi.BYTES.ctype * len(arguments))(*map(_as_bytes, arguments))
        with tempfile.TemporaryDirectory(prefix="esimd-findings-") as folder:
            request = abi.EMBEDDED_LAUNCH.ctype(
                queue.int_ptr,
                encode_text(kernel),
                os.fsencode(folder),
                *(None if array is None else ctypes.addressof(array) for array in (*arrays, values)),
                len(arguments),
                len(global_size),
            )
            status = self._layer.esimd_launch(ctypes.byref(self._built), ctypes.byref(request))
            if request.failure:
                raise LoweringError(decode_output(request.failure), kernel=readable(kernel))
            outcome = read_outcome(folder, suppressions)
            if outer_findings:
                for path in files_in(folder):
                    write_atomically(outer_findings / path.name, path.read_bytes())
        if status:
            raise _launch_error(kernel, request, status)
        return outcome


def _as_bytes(argument: Argument) -> Any:
    """What `clSetKernelArg` takes."""
    if isinstance(argument, pyopencl.LocalMemory):
        return abi.BYTES.ctype(None, argument.size)
    if argument is None or isinstance(argument, pyopencl.MemoryObjectHolder):
        data = bytes(ctypes.c_void_p(None if argument is None else argument.int_ptr))
    else:
        data = argument if isinstance(argument, bytes) else argument.tobytes()
    return abi.BYTES.ctype(data, len(data))


def _launch_error(kernel: str, request: Any, status: int) -> LoweringError:
    if request.refusal:
        return LoweringError(decode_output(request.refusal).removeprefix("error: "))
    names = (name for name, code in vars(pyopencl.status_code).items() if code == status)
    reason = next(names, f"status {status}")
    is_argument = reason != "INVALID_KERNEL_NAME" and request.arguments_set < request.argument_count
    what = f"set argument {request.arguments_set}" if is_argument else "launch it"
    return LoweringError(f"cannot {what}: OpenCL says {reason}", kernel=readable(kernel))
