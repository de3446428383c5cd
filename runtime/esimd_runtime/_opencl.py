"""Running kernels through pyopencl. A GPU and the CPU differ only in how an ESIMD image is built."""

import collections
import functools
import itertools
import threading
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pyopencl as cl

from esimd_lower import LoweringError
from esimd_lower._for_runtime import (
    CpuProgram,
    Image,
    Mode,
    Outcome,
    cpu_device,
    device_named,
    outer_run,
    registers,
    with_language,
)
from esimd_runtime._guarding import guarded_bytes
from esimd_runtime._marshalling import LocalBytes, Marshalled, Memory
from esimd_runtime._session import SESSION, checks_named, is_found_by
from esimd_runtime._values import ArgumentError

_INTEL = 0x8086

Sizes = tuple[int, ...]


def _gpu_options(image: Image) -> list[str]:
    """What the SYCL runtime passes."""
    is_large = image.properties.has_large_registers
    if image.properties.is_esimd_image:
        return ["-vc-codegen", "-disable-finalizer-msg", *[registers.LARGE] * is_large]
    return [registers.LARGE_FOR_ORDINARY] * is_large


class _DriverProgram:
    """An image that the device's own driver compiles."""

    def __init__(self, context: cl.Context, image: Image) -> None:
        is_cpu = context.devices[0].type & cl.device_type.CPU
        spirv, options = (with_language(image.spirv), []) if is_cpu else (image.spirv, _gpu_options(image))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # Intel's drivers log every successful build
            self._program = cl.Program(context, spirv).build(options)

    def launch(
        self, queue: cl.CommandQueue, name: str, size: Sizes, group: Sizes | None, arguments: Sequence[Any]
    ) -> None:
        kernel = cl.Kernel(self._program, name)
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, argument)
        cl.enqueue_nd_range_kernel(queue, kernel, size, group).wait()


class Launcher:
    def __init__(
        self, device: Literal["cpu", "gpu"] | cl.Device | None, check: object, mode: Mode, gpu: str | None
    ) -> None:
        self._check, self._mode = checks_named(check or mode is Mode.COMPARE), mode
        self._gpu = gpu and device_named(gpu).name
        self._outer = None if SESSION.is_imposed else outer_run()
        needs_cpu = check or mode or gpu or SESSION.is_imposed or self._outer
        self.device = _choose_device("cpu" if device is None and needs_cpu else device)
        self._is_cpu = bool(self.device.type & cl.device_type.CPU)
        if (check or mode or gpu) and not self._is_cpu:
            raise ValueError("kernels can be checked only on the CPU, and only that can stand in for a GPU")
        self._context = cl.Context([self.device])
        self._queue = cl.CommandQueue(self._context)
        self._programs: dict[object, CpuProgram | _DriverProgram] = {}
        self._lock = threading.Lock()

    def launch(
        self, image: Image, name: str, size: Sizes, group: Sizes | None, arguments: Sequence[Marshalled]
    ) -> None:
        memories = [item for item in arguments if isinstance(item, Memory) and item.array.nbytes]
        _refuse_overlap(memories, [memory for memory in memories if not memory.is_const])
        try:
            with self._lock:
                program = self._program(image)
                upload = self._upload_guarded if isinstance(program, CpuProgram) else self._upload
                buffers = {_span(memory): upload(memory) for memory in memories}
                converted = [_convert(item, buffers) for item in arguments]
                if isinstance(program, CpuProgram):
                    also_to = self._outer.findings if self._outer and self._outer.options.check else None
                    outcome = program.run(
                        self._queue, name, size, group, converted, None, SESSION.suppressions, also_to
                    )
                else:
                    program.launch(self._queue, name, size, group, converted)
                    outcome = Outcome(unchecked=collections.Counter([name]))
                SESSION.deliver(outcome, functools.partial(is_found_by, self._check))
                self._download(memories, buffers)
        except cl.Error as error:
            raise LoweringError(f"OpenCL cannot run it on {self.device.name}: {error}", kernel=name) from None

    def _program(self, image: Image) -> CpuProgram | _DriverProgram:
        imposed = self._outer.options if self._outer else SESSION
        checks, mode, gpu = (
            self._check | imposed.check,
            max(self._mode, imposed.mode),
            self._gpu or imposed.device,
        )
        key = image.spirv, checks, gpu, mode
        if key not in self._programs:
            names = ",".join(checks.names) or None
            self._programs[key] = (
                CpuProgram(
                    self._context,
                    image.spirv,
                    names,
                    device=gpu,
                    mode=mode,
                    flags=" ".join(_gpu_options(image)),
                )
                if self._is_cpu and (image.has_esimd_code or checks or mode is Mode.BINARY)
                else _DriverProgram(self._context, image)
            )
        return self._programs[key]

    def _upload(self, memory: Memory) -> cl.Buffer:
        """A copy, as ESIMD's block messages need more alignment than NumPy gives."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=_bytes_of(memory))

    def _upload_guarded(self, memory: Memory) -> cl.Buffer:
        """In pages of its own, so that an overrun raises an error instead of spoiling Python's heap."""
        given = _bytes_of(memory)
        copy = guarded_bytes(given.size)
        copy[:] = given
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=copy)

    def _download(self, memories: Sequence[Memory], buffers: dict[tuple[int, int], cl.Buffer]) -> None:
        """All arrays or none. One that is `const` counts too, as a kernel may cast that away."""
        results = {}
        for span, buffer in buffers.items():
            results[span] = np.empty(span[1] - span[0], np.uint8)
            cl.enqueue_copy(self._queue, results[span], buffer)
        written = [item for item in memories if not np.array_equal(results[_span(item)], _bytes_of(item))]
        _refuse_overlap(memories, written)
        targets = {_span(item): item for item in written if item.array.flags.writeable}
        if any(_span(item) not in targets for item in written):
            raise LoweringError("the kernel wrote to an array that is read-only")
        for span, memory in targets.items():
            _bytes_of(memory)[:] = results[span]


def _choose_device(wanted: Literal["cpu", "gpu"] | cl.Device | None) -> cl.Device:
    if isinstance(wanted, cl.Device):
        return wanted
    if wanted not in ("cpu", "gpu", None):
        raise ValueError(f"device must be 'cpu', 'gpu' or a pyopencl.Device, not {wanted!r}")
    if wanted != "cpu" and (gpu := _intel_gpu()):
        return gpu
    if wanted == "gpu":
        raise LoweringError("OpenCL finds no Intel GPU", note="pass device='cpu' to run on the CPU")
    return cpu_device()


def _intel_gpu() -> cl.Device | None:
    try:
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    except cl.Error:  # no platform at all
        return None
    return next((dev for dev in devices if dev.type & cl.device_type.GPU and dev.vendor_id == _INTEL), None)


def _bytes_of(memory: Memory) -> np.ndarray[Any, Any]:
    return np.asarray(memory.array).reshape(-1).view(np.uint8)


def _span(memory: Memory) -> tuple[int, int]:
    start = memory.array.ctypes.data
    return start, start + memory.array.nbytes


def _refuse_overlap(memories: Sequence[Memory], written: Sequence[Memory]) -> None:
    """One array given twice shares a buffer. Different views cannot, so a write would be lost."""
    for one, other in itertools.product(written, memories):
        if _span(one) != _span(other) and np.may_share_memory(one.array, other.array):
            raise ArgumentError(
                "two arrays overlap in part", note="pass a copy, or the same whole array twice"
            )


def _convert(item: Marshalled, buffers: dict[tuple[int, int], cl.Buffer]) -> Any:
    if isinstance(item, Memory):
        return buffers.get(_span(item))  # an empty array is a null pointer
    return cl.LocalMemory(item.size) if isinstance(item, LocalBytes) else item
