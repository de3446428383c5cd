"""The process that `layer/translator.c` asks when the cache fails it. It answers requests on a socket.

A request is the options, a kernel's symbol, and the images that are linked together. Without a symbol it asks
for the outline of them all. An answer starts with an error, which is empty if the rest follows.
"""

import contextlib
import functools
import gc
import os
import select
import signal
import socket
import threading

from esimd_lower._checks.kernel_names import shortened
from esimd_lower._cpu import image, wire
from esimd_lower._cpu.activation import TRANSLATIONS, translator_identity
from esimd_lower._cpu.options import Options
from esimd_lower._cpu.pipeline import translate
from esimd_lower._cpu.reading import read_images
from esimd_lower._cpu.stubs import stub_bitcode
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import LoweringError
from esimd_lower._ir import parts
from esimd_lower._ir.names import readable
from esimd_lower._tools import cache

_PATIENCE_SECONDS = 2
_OBJECTS_PER_COLLECTION = 50_000
_STDERR = 2

_read_images = functools.lru_cache(maxsize=8)(read_images)


def _outline(images: tuple[bytes, ...]) -> bytes:
    module = _read_images(images)
    kernels = [image.outline(kernel) for kernel in image.own_kernels(module.listing)]
    stubs = cache.cached(TRANSLATIONS, cache.key(translator_identity(), "stubs"), stub_bitcode)
    return wire.encode((cache.key(*images), kernels, image.remainder(module), stubs))


@functools.lru_cache(maxsize=1)
def _kernel(images: tuple[bytes, ...], symbol: str, options: Options) -> bytes:
    """Kept by the kernel's own content, so that an edit of one kernel costs one translation."""
    translation = Translation(parts.extract(_read_images(images).listing, symbol), symbol, options)
    if options.is_watched:
        return translate(translation)
    name = shortened(readable(symbol))
    notice = f"esimd-run: preparing kernel '{name}' for its first run\n".encode(errors="replace")
    timer = threading.Timer(_PATIENCE_SECONDS, lambda: os.isatty(_STDERR) and os.write(_STDERR, notice))
    timer.start()
    try:
        entry = cache.key(translator_identity(), options.encode(), symbol, str(translation.module))
        return cache.cached(TRANSLATIONS, entry, lambda: translate(translation))
    finally:
        timer.cancel()


def answer(request: bytes) -> bytes:
    options, raw_symbol, *images = wire.decode_strings(request)
    symbol = raw_symbol.decode(errors="surrogateescape")
    try:
        result = (
            _kernel(tuple(images), symbol, Options.decode(options)) if symbol else _outline(tuple(images))
        )
    except LoweringError as error:
        error.kernel = error.kernel or readable(symbol) or None
        return wire.encode(str(error))
    cache.note_growth(len(request) + len(result))  # the layer stores it
    return wire.encode("") + result


def _anticipate(request: bytes) -> None:
    """SYCL builds an image in order to launch from it. So if the first has only one kernel, we translate it
    while the runtime builds the stubs."""
    encoded, symbol, *images = wire.decode_strings(request)
    if not symbol and not (options := Options.decode(encoded)).is_watched:
        with contextlib.suppress(LoweringError):
            if len(kernels := image.own_kernels(_read_images(tuple(images)).listing)) == 1:
                _kernel(tuple(images), kernels[0].name, options)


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
                _anticipate(request)


def main() -> None:
    if os.fork():  # the program may wait for all its children, so this must not stay one
        os._exit(0)
    os.closerange(_STDERR + 1, os.sysconf("SC_OPEN_MAX"))
    serve(socket.socket(fileno=0))


if __name__ == "__main__":
    main()
