"""A translator that starts beside a new program, and so has loaded LLVM by the time of the first request."""

import contextlib
import gc
import mmap
import os
import shutil
import signal
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from esimd_lower._cpu.activation import translator_identity
from esimd_lower._cpu.options import Options
from esimd_lower._tools import cache, ending, toolchain

_SOCKET = "translator"  # as in layer/translator.c


@contextlib.contextmanager
def standing_by(program: str, options: Options, folder: str) -> Iterator[str]:
    """Gives `folder` if a translator listens there. Otherwise the layer starts one when it needs it."""
    child = 0
    with contextlib.suppress(OSError, ValueError):
        if _is_new_sycl_program(Path(shutil.which(program) or program), options):
            child = _start(folder)
    try:
        yield folder if child else ""
    finally:
        with contextlib.suppress(ChildProcessError):  # it has ended, and has been waited for
            if child and not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _is_new_sycl_program(program: Path, options: Options) -> bool:
    """One that has run with these options will most likely find all in the cache."""
    if not program.is_file():
        return False
    with open(program, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(b"libsycl") < 0:
            return False
    return cache.is_first_time(
        "programs", cache.key(translator_identity(), toolchain.identity(program), options.encode())
    )


def _start(folder: str) -> int:
    with socket.socket(socket.AF_UNIX) as listener:
        place = os.open(folder, os.O_PATH)
        try:
            listener.bind(f"/proc/self/fd/{place}/{_SOCKET}")  # a socket's path has at most 107 bytes
        finally:
            os.close(place)
        listener.listen()
        return os.fork() or _serve_one(listener)


def _serve_one(listener: socket.socket) -> NoReturn:
    try:
        ending.die_with_parent()
        for number in ending.SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        for stream in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        gc.disable()  # importing makes no garbage
        from esimd_lower._cpu import translator

        with listener:
            connection, _ = listener.accept()
        translator.serve(connection)
    finally:
        os._exit(0)  # after a failure, the layer starts a translator of its own
