"""The process that `layer/translator.c` asks when the cache fails it. It answers requests on a socket.

A request is the options, a kernel's symbol, the way to run it, the options for the GPU's compiler, and the
images that are linked together. Without a symbol it asks for the outline of them all. An answer starts with
an error, which is empty if the rest follows. After one come its bare message, and whether ocloc is to blame.
"""

import contextlib
import functools
import gc
import os
import select
import signal
import socket
import threading
from collections.abc import Callable
from typing import NamedTuple

from esimd_lower._checks.kernel_names import shortened
from esimd_lower._cpu import image, wire
from esimd_lower._cpu.activation import TRANSLATIONS, translator_identity
from esimd_lower._cpu.options import Options
from esimd_lower._cpu.pipeline import translate
from esimd_lower._cpu.reading import Build, read_images
from esimd_lower._cpu.stubs import stub_bitcode
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import BackEndError, LoweringError
from esimd_lower._ir import parts
from esimd_lower._ir.names import readable
from esimd_lower._native.abi import Check, Mode, Way
from esimd_lower._tools import cache

_PATIENCE_SECONDS = 2
_OBJECTS_PER_COLLECTION = 50_000
_STDERR = 2

_read_images = functools.lru_cache(maxsize=8)(read_images)


class _Request(NamedTuple):
    options: Options
    symbol: str
    way: Way
    build: Build

    @classmethod
    def decode(cls, data: bytes) -> "_Request":
        options, symbol, way, flags, *images = wire.decode_strings(data)
        build = Build(tuple(images), os.fsdecode(flags))
        return cls(Options.decode(options), symbol.decode(errors="surrogateescape"), Way(*way), build)

    @property
    def is_binary(self) -> bool:
        """Whether the kernels are known from their machine code alone."""
        return self.options.mode is Mode.BINARY or not self.build.sources


def _outline(request: _Request) -> bytes:
    if request.is_binary:
        from esimd_lower._cpu import machine_code  # which a run of IR need not wait for

        kernels, remainder = machine_code.outline(request.build, request.options)
    else:
        module = _read_images(request.build.sources)
        kernels, remainder = (
            list(map(image.outline, image.own_kernels(module.listing))),
            image.remainder(module),
        )
    stubs = cache.cached(TRANSLATIONS, cache.key(translator_identity(), "stubs"), stub_bitcode)
    digest = cache.key(request.build.flags, *request.build.images)
    return wire.encode((digest, request.is_binary, kernels, remainder, stubs))


@functools.lru_cache(maxsize=1)
def _kernel(request: _Request) -> bytes:
    """IR is kept by the kernel's own content, so that an edit of one kernel costs one translation."""
    options, symbol, way, build = request
    is_compared = options.mode is Mode.COMPARE and not request.is_binary
    if is_compared and way is not Way.IR:  # only the first run counts
        options = options._replace(check=Check.MEMORY, profile=False)
    if way is Way.BINARY:
        from esimd_lower._cpu import machine_code

        source = _read_images(build.sources).listing if is_compared else None
        return _patiently(symbol, lambda: translate(machine_code.lifted(build, symbol, options, source)))
    module = parts.extract(_read_images(build.sources).listing, symbol)
    translation = Translation(module, symbol, options, way=way)
    if options.is_watched:
        return translate(translation)
    entry = cache.key(translator_identity(), options.encode(), symbol, way.name, str(translation.module))
    return _patiently(symbol, lambda: cache.cached(TRANSLATIONS, entry, lambda: translate(translation)))


def _patiently(symbol: str, work: Callable[[], bytes]) -> bytes:
    name = shortened(readable(symbol))
    notice = f"esimd-run: preparing kernel '{name}' for its first run\n".encode(errors="replace")
    timer = threading.Timer(_PATIENCE_SECONDS, lambda: os.isatty(_STDERR) and os.write(_STDERR, notice))
    timer.start()
    try:
        return work()
    finally:
        timer.cancel()


def answer(data: bytes) -> bytes:
    request = _Request.decode(data)
    try:
        result = _kernel(request) if request.symbol else _outline(request)
    except LoweringError as error:
        error.kernel = error.kernel or readable(request.symbol) or None
        return wire.encode((str(error), error.message, isinstance(error, BackEndError)))
    cache.note_growth(len(data) + len(result))  # the layer stores it
    return wire.encode("") + result


def _anticipate(request: _Request) -> None:
    """SYCL builds an image in order to launch from it. So if the first has only one kernel, we translate it
    while the runtime builds the stubs."""
    with contextlib.suppress(LoweringError):
        if not (request.symbol or request.options.is_watched or request.is_binary):
            kernels = image.own_kernels(_read_images(request.build.sources).listing)
            if len(kernels) == 1:
                _kernel(request._replace(symbol=kernels[0].name))


def _end_with(connection: socket.socket) -> None:
    poller = select.poll()
    poller.register(connection, select.POLLRDHUP)
    poller.poll()
    os._exit(0)


def serve(connection: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is meant for the program, which may survive it
    threading.Thread(target=_end_with, args=(connection,), daemon=True).start()
    gc.freeze()  # the collector would go through all that has been imported, again and again
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    gc.enable()
    with connection.makefile("rb") as stream:
        for number, length in enumerate(iter(lambda: stream.read(4), b"")):
            request = stream.read(int.from_bytes(length, "little"))
            connection.sendall(wire.encode(answer(request)))
            if number == 0:
                _anticipate(_Request.decode(request))


def main() -> None:
    if os.fork():  # the program may wait for all its children, so this must not stay one
        os._exit(0)
    os.closerange(_STDERR + 1, os.sysconf("SC_OPEN_MAX"))
    serve(socket.socket(fileno=0))


if __name__ == "__main__":
    main()
