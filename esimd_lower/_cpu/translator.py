"""The process that `layer/translator.c` starts when the cache fails it. It answers requests on a socket.

A request is the options, a kernel's symbol, and the images that are linked together. Without a symbol it asks
for the outline of them all. An answer starts with an error, which is empty if the rest follows.
"""

import functools
import os
import select
import signal
import socket
import threading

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
_STDERR = 2

_read_images = functools.lru_cache(maxsize=8)(read_images)


def _outline(images: tuple[bytes, ...]) -> bytes:
    module = _read_images(images)
    kernels = [image.outline(kernel) for kernel in image.own_kernels(module.listing)]
    stubs = cache.cached(TRANSLATIONS, cache.key(translator_identity(), "stubs"), stub_bitcode)
    return wire.encode((cache.key(*images), kernels, image.remainder(module), stubs))


def _kernel(images: tuple[bytes, ...], symbol: str, options: Options) -> bytes:
    """Kept by the kernel's own content, so that an edit of one kernel costs one translation."""
    translation = Translation(parts.extract(_read_images(images).listing, symbol), symbol, options)
    if options.is_watched:
        return translate(translation)
    notice = f"esimd-run: preparing kernel '{readable(symbol)}' for its first run\n".encode(errors="replace")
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


def _end_with(connection: socket.socket) -> None:
    poller = select.poll()
    poller.register(connection, select.POLLRDHUP)
    poller.poll()
    os._exit(0)


def main() -> None:
    if os.fork():  # the program may wait for all its children, so this must not stay one
        os._exit(0)
    os.closerange(_STDERR + 1, os.sysconf("SC_OPEN_MAX"))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is meant for the program, which may survive it
    connection = socket.socket(fileno=0)
    threading.Thread(target=_end_with, args=(connection,), daemon=True).start()
    with connection.makefile("rb") as stream:
        while length := stream.read(4):
            connection.sendall(wire.encode(answer(stream.read(int.from_bytes(length, "little")))))


if __name__ == "__main__":
    main()
