"""The answers of the server that need LLVM: the outline of a module, and the translation of a kernel."""

import functools
import os
import threading
from collections.abc import Callable

from esimd_lower._cpu import image, wire
from esimd_lower._cpu.device_answers import limits
from esimd_lower._cpu.options import Options
from esimd_lower._cpu.pipeline import translate
from esimd_lower._cpu.reading import Build, read_images
from esimd_lower._cpu.translation import Translation
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._genx.devices import Device, find_device
from esimd_lower._ir import parts
from esimd_lower._ir.names import readable as readable
from esimd_lower._native import abi
from esimd_lower._native.abi import ArgumentKind, Check, Mode, Way

_PATIENCE_SECONDS = 2
_STDERR = 2

_read_images = functools.lru_cache(maxsize=8)(read_images)
_read_build = functools.lru_cache(maxsize=8)(Build.decode)


def _is_binary(options: Options, build: Build) -> bool:
    """Whether the kernels are known from their machine code alone."""
    return options.mode is Mode.BINARY or not build.sources


def outline(options: Options, inputs: bytes) -> bytes:
    """For `read_module` in scheduler/code.c."""
    build, gpu = _read_build(inputs), find_device(options.device or "")
    if is_binary := _is_binary(options, build):
        from esimd_lower._cpu import machine_code  # which a run of IR need not wait for

        kernels, remainder, gpu = machine_code.outline(build, options)
    else:
        module = _read_images(build.sources)
        kernels, remainder = (
            list(map(image.outline, image.own_kernels(module.listing))),
            image.remainder(module),
        )
    described = [
        _describe(kernel, options, gpu, build.has_large_registers(kernel.symbol)) for kernel in kernels
    ]
    return wire.encode((is_binary, *remainder, described))


def _describe(
    kernel: image.KernelInfo, options: Options, gpu: Device | None, is_large: bool
) -> tuple[object, ...]:
    arguments, end = [], 0
    for kind, size in kernel.parameters:
        arguments.append(abi.ARGUMENT.pack(kind=kind, size=size, address=end * (kind is ArgumentKind.VALUE)))
        end += size
    facts = abi.KERNEL_FACTS.pack(
        argument_count=len(arguments),
        buffer_count=sum(
            kind in (ArgumentKind.SURFACE, ArgumentKind.POINTER) for kind, _ in kernel.parameters
        ),
        value_bytes=end,
        sub_group_size=kernel.sub_group_size,
        slm_size=kernel.slm_bytes,
        required_size=kernel.required_size,
        largest_group=min(gpu.esimd_group_sizes[is_large] * kernel.sub_group_size, gpu.ordinary_group_size)
        if gpu
        else 0,
        slm_limit=limits(options)["slm_limit"],
        has_large_registers=is_large,
    )
    return kernel.symbol, kernel.name, facts, b"".join(arguments)


def plan(options: Options, inputs: bytes, symbol: str, way: Way) -> tuple[str, Callable[[], bytes]]:
    """All the IR that the translation depends on, if it is one of IR, and a function that makes it."""
    build = _read_build(inputs)
    is_compared = options.mode is Mode.COMPARE and not _is_binary(options, build)
    if is_compared and way is not Way.IR:  # only the first run counts
        options = options._replace(check=Check.MEMORY, profile=False)
    if way is Way.BINARY:
        from esimd_lower._cpu import machine_code

        source = _read_images(build.sources).listing if is_compared else None
        return "", lambda: _translate(symbol, lambda: machine_code.lifted(build, symbol, options, source))
    module = parts.extract(_read_images(build.sources).listing, symbol)
    return str(module), lambda: _translate(symbol, lambda: Translation(module, symbol, options, way=way))


def _translate(symbol: str, start: Callable[[], Translation]) -> bytes:
    name = shortened(readable(symbol))
    notice = f"{abi.COMMAND_PREFIX}preparing kernel '{name}' for its first run\n".encode(errors="replace")
    timer = threading.Timer(_PATIENCE_SECONDS, lambda: os.isatty(_STDERR) and os.write(_STDERR, notice))
    timer.start()
    try:
        return translate(start())
    finally:
        timer.cancel()
