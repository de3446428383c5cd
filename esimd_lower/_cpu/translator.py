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
from esimd_lower._cpu.sub_group_size import LARGEST, chosen_for
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import LoweringError
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._genx.devices import DEFAULT_DEVICE, Device, device_named, find_device
from esimd_lower._gpu.spirv_words import with_language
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

        kernels, module, gpu = machine_code.outline(build, options)
    elif reason := _why_unreadable(build):
        return wire.encode((False, reason, True, [], []))
    else:
        module = _read_images(build.sources)
        kernels = list(map(image.outline, image.own_kernels(module.listing, bool(options.check))))
    variables = image.variables_in_use(module.listing)
    needs_runtime = bool(variables) or len(kernels) < len(module.listing.kernels())
    described = [
        _describe(kernel, options, gpu, build.has_large_registers(kernel.symbol)) for kernel in kernels
    ]
    return wire.encode((is_binary, "", needs_runtime, variables, described))


def _why_unreadable(build: Build) -> str:
    """Ordinary kernels can then still run."""
    try:
        _read_images(build.sources)
    except LoweringError as error:
        if not build.is_ordinary:
            raise
        return f"its SPIR-V cannot be read ({error.message.splitlines()[-1]})"
    return ""


def remainder(options: Options, inputs: bytes) -> bytes:
    """The images that the runtime is to link. They are unchanged, unless variables must be found."""
    build = _read_build(inputs)
    if _is_binary(options, build):
        from esimd_lower._cpu import machine_code

        module = machine_code.outline(build, options)[1]
    elif build.is_ordinary and (
        _why_unreadable(build) or not image.variables_in_use(_read_images(build.sources).listing)
    ):
        return wire.encode(list(map(with_language, build.sources)))
    else:
        module = _read_images(build.sources)
    return wire.encode([image.remainder(module)])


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
        largest_group=min(
            gpu.esimd_group_sizes[is_large] * (kernel.sub_group_size or LARGEST), gpu.ordinary_group_size
        )
        if gpu
        else 0,
        slm_limit=limits(options)["slm_limit"],
        has_large_registers=is_large,
        is_ordinary=kernel.is_ordinary,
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
    text = str(module)

    def ask_compiler() -> int:
        is_alone = len(build.sources) == len(_read_images(build.sources).listing.kernels()) == 1
        given = build.sources[0] if is_alone and build.is_ordinary else text
        return chosen_for(given, symbol, device_named(options.device or DEFAULT_DEVICE).ip, build.flags)

    translation = Translation(module, symbol, options, way=way, ask_compiler=ask_compiler)
    return text + build.flags, lambda: _translate(symbol, lambda: translation)


def _translate(symbol: str, start: Callable[[], Translation]) -> bytes:
    name = shortened(readable(symbol))
    notice = f"{abi.COMMAND_PREFIX}preparing kernel '{name}' for its first run\n".encode(errors="replace")
    timer = threading.Timer(_PATIENCE_SECONDS, lambda: os.isatty(_STDERR) and os.write(_STDERR, notice))
    timer.start()
    try:
        return translate(start())
    finally:
        timer.cancel()
