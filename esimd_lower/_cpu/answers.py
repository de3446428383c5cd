"""What the server answers. Each request has a method of its name, which takes the request's strings.

All that needs LLVM is kept in the cache, so a program that has run before never waits for LLVM to load.
"""

import contextlib
import functools
import gc
import io
import os
from pathlib import Path
from types import ModuleType

from esimd_lower._cpu import wire
from esimd_lower._cpu.device_answers import device_answers, device_settings, limits
from esimd_lower._cpu.options import Options
from esimd_lower._errors import BackEndError, LoweringError
from esimd_lower._genx.devices import DEFAULT_DEVICE, device_named
from esimd_lower._gpu import spirv_words
from esimd_lower._native import abi
from esimd_lower._native.abi import Mode, Way
from esimd_lower._tools import cache, toolchain
from esimd_lower._tools.files import decode_output, encode_text, plain_path

TRANSLATIONS = "translations"
"""Their kind in the cache."""

_ONLY_FOR_GPUS = (b"-ze-", b"-cl-intel-", b"-vc-", b"-doubleGRF", b"-disable-finalizer-msg", b"-ftarget-")


@functools.cache
def identity(mode: Mode, is_checked: bool = False) -> str:
    """Changes with whatever could change a translation, the kind of processor included."""
    tools = map(toolchain.identity, (toolchain.dpcpp_tool("llvm-spirv"), toolchain.cpu_runtime()))
    back_end = ""
    with contextlib.suppress(*[LoweringError] * (mode is Mode.IR)):  # for which it only sizes sub-groups
        back_end = toolchain.back_end_identity() if mode or is_checked else ""
    return cache.key(cache.source_identity(), *tools, back_end, cache.processor())


@functools.cache
def _translator() -> ModuleType:
    from esimd_lower._cpu import translator

    gc.freeze()  # the collector would go through all that has been imported, again and again
    gc.enable()
    return translator


def _entry(options: bytes, *parts: str | bytes) -> str:
    decoded = Options.decode(options)
    return cache.key(identity(decoded.mode, bool(decoded.check)), options, *parts)


def _spirv_in_binary(code: bytes) -> bytes:
    from esimd_lower._xe.zebin import binaries_in

    with contextlib.suppress(LoweringError):  # which is raised again when it is built
        return binaries_in(code)[0].spirv
    return b""


class Answers:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def prepare_for(self, program: str, options: bytes) -> None:
        """A new program will need LLVM, which can load while its OpenCL runtime does."""
        with contextlib.suppress(OSError, LoweringError):
            if cache.is_first_time("programs", _entry(options, toolchain.identity(Path(program).resolve()))):
                _translator()

    def settings(self, encoded: bytes, seed: bytes) -> bytes:
        options = Options.decode(encoded)
        gpu = device_named(options.device or DEFAULT_DEVICE)
        settings = abi.SETTINGS.pack(
            target=abi.TARGET.ctype(checks=options.check, mode=options.mode),
            limits=abi.KERNEL_FACTS.ctype(**limits(options)),
            seed=int(seed or 0),
            is_shuffled=bool(seed),
            is_debugged=options.debug,
            **device_settings(options),
        )
        return wire.encode((settings, options.device or gpu.name, list(device_answers(options).items())))

    def route(self, options: bytes, code: bytes) -> bytes:
        """Whether we build this image, or else the SPIR-V that the runtime is to build."""
        if code.startswith(b"!<arch>\n") or (code.startswith(b"\x7fELF") and b".ze_info\0" in code):
            spirv = cache.cached(
                TRANSLATIONS, cache.key(identity(Mode.IR), code), lambda: _spirv_in_binary(code)
            )
        elif code.startswith(spirv_words.SPIRV_MAGIC):
            spirv = code
        else:
            return wire.encode((False, b""))
        decoded = Options.decode(options)
        if decoded.check or decoded.mode is Mode.BINARY or not spirv or spirv_words.has_vector_code(spirv):
            return wire.encode((True, b""))
        return wire.encode((False, spirv_words.with_language(spirv)))

    def cpu_options(self, flags: bytes) -> bytes:
        return b" ".join(word for word in flags.split(b" ") if not word.startswith(_ONLY_FOR_GPUS))

    def module(self, options: bytes, inputs: bytes) -> bytes:
        digest = cache.key(inputs)
        try:
            outline = cache.cached(
                TRANSLATIONS,
                _entry(options, digest),
                lambda: _translator().outline(Options.decode(options), inputs),
            )
        except LoweringError as error:
            return wire.encode(str(error))
        return wire.encode(("", digest)) + outline

    def remainder(self, options: bytes, inputs: bytes) -> bytes:
        """Of no image if it cannot be made, which the runtime then refuses."""
        try:
            entry = _entry(options, "remainder", inputs)
            return cache.cached(
                TRANSLATIONS, entry, lambda: _translator().remainder(Options.decode(options), inputs)
            )
        except LoweringError:
            return wire.encode([])

    def kernel(self, encoded: bytes, digest: bytes, symbol: bytes, way: bytes, inputs: bytes = b"") -> bytes:
        """Empty if it needs the `inputs`. The cache leads from an image's kernel to an entry for its own
        content, so that an edit of one kernel costs one translation."""
        options, link = Options.decode(encoded), _entry(encoded, digest, symbol, way)
        target = None if options.is_watched else cache.find(TRANSLATIONS, link)
        translation = target and cache.find(TRANSLATIONS, target.decode())
        if not (translation or inputs):
            return b""
        try:
            if not translation:
                entry, work = _translator().plan(options, inputs, decode_output(symbol), Way(*way))
                entry = _entry(encoded, "content", symbol, way, entry or digest)
                translation = work() if options.is_watched else cache.cached(TRANSLATIONS, entry, work)
                cache.store(TRANSLATIONS, link, entry.encode())
            stream = io.BytesIO(translation)
            library = wire.read_string(stream)
            return wire.encode(("", self._write(library), len(library))) + stream.read()
        except LoweringError as error:
            error.kernel = error.kernel or _translator().readable(decode_output(symbol))
            return wire.encode((str(error), error.message, isinstance(error, BackEndError)))

    @functools.cached_property
    def _plain_folder(self) -> str:
        return plain_path(self._folder)

    def _write(self, library: bytes) -> str:
        """The loader knows libraries by their paths, so no two may have the same."""
        try:
            path = Path(self._plain_folder, f"kernel-{os.urandom(8).hex()}.so")
            path.write_bytes(library)
        except OSError as error:
            raise LoweringError(f"cannot write its code in {self._folder}: {error.strerror}") from None
        return os.fspath(path)

    def stubs(self) -> bytes:
        def build() -> bytes:
            from esimd_lower._cpu.stubs import stub_bitcode, stub_machine_code

            bitcode = stub_bitcode()
            entry = cache.key(toolchain.identity(toolchain.cpu_runtime()), cache.processor(), bitcode)
            return wire.encode(
                (cache.cached(TRANSLATIONS, entry, lambda: stub_machine_code(bitcode)), bitcode)
            )

        return cache.cached(TRANSLATIONS, cache.key(identity(Mode.IR), "stubs"), build)

    def message(self, data: bytes) -> bytes:
        from esimd_lower._findings import records, wording

        return encode_text(wording.message_of(next(records.records_in(data))))

    def verdict(self, findings: bytes, processes: bytes) -> bytes:
        from esimd_lower._cpu.verdict import verdict

        return encode_text(verdict(self._folder, Path(os.fsdecode(findings)), *map(int, processes.split())))

    def headline(self, data: bytes) -> bytes:
        """Empty unless a debugger should stop."""
        from esimd_lower._findings import outcome, records

        errors = outcome.outcome_of(records.records_in(data), ()).errors
        return encode_text("".join(f"{item.kind}: {item.message}" for item in errors))
