"""The process that the layer asks for all that is not done in C. `answers.py` says what it answers.

It listens in a private folder, gives each connection a child, and ends with the process that has started it.
"""

import contextlib
import gc
import os
import select
import signal
import socket
import struct
import sys
import threading
from collections.abc import Iterator
from typing import NoReturn

from esimd_lower._cpu import wire
from esimd_lower._errors import LoweringError
from esimd_lower._native.abi import SOCKET_NAME, Mode, Request
from esimd_lower._tools import ending

_CREDENTIALS = struct.Struct("3i")  # a process, a user and a group
_OBJECTS_PER_COLLECTION = 50_000


def _listen(folder: str) -> socket.socket:
    listener, place = socket.socket(socket.AF_UNIX), os.open(folder, os.O_PATH)
    try:
        listener.bind(f"/proc/self/fd/{place}/{SOCKET_NAME}")  # a socket's path has at most 107 bytes
    finally:
        os.close(place)
    listener.listen()
    return listener


@contextlib.contextmanager
def forked(folder: str) -> Iterator[None]:
    """For a command, which has no threads."""
    watched, held = os.pipe()
    with _listen(folder) as listener:
        if not (child := os.fork()):
            os.close(held)
            os.setpgid(0, 0)  # so that all its tools can be ended with it
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may still print
            _serve(listener, watched, folder)
    os.close(watched)
    try:
        yield
    finally:
        os.close(held)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-child, 0)


def spawn(folder: str) -> None:
    """For a user's process. That may wait for all its children, so the server must not stay one."""
    import subprocess

    watched, _held_until_the_end = os.pipe()
    with _listen(folder) as listener:
        files = listener.fileno(), watched
        command = [sys.executable, "-P", "-m", __name__, *map(str, files), folder]
        own = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
        subprocess.run(
            ["/bin/sh", "-c", '"$@" >/dev/null &', "sh", *command], pass_fds=files, env=own, check=True
        )
    os.close(watched)


def _serve(listener: socket.socket, watched: int, folder: str) -> NoReturn:
    try:
        for number in (*ending.SIGNALS, signal.SIGCHLD):  # those are meant for the program, which may survive
            signal.signal(number, signal.SIG_IGN)
        for stream in {0, 1} - {listener.fileno(), watched}:
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        os.environ.pop("OPENCL_LAYERS", None)
        gc.disable()  # importing makes no garbage
        from esimd_lower._cpu.answers import identity

        with contextlib.suppress(LoweringError):  # once for all children, and while the program starts
            identity(Mode.IR)
        while watched not in select.select([listener.fileno(), watched], [], [])[0]:
            with listener.accept()[0] as connection:
                if not os.fork():
                    listener.close()
                    _converse(connection, folder)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)


def _converse(connection: socket.socket, folder: str) -> NoReturn:
    from esimd_lower._cpu.answers import Answers

    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=(connection,), daemon=True).start()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    answers, stream = Answers(folder), connection.makefile("rb")
    while True:
        request = Request(wire.read_number(stream))
        parts = [wire.read_string(stream) for _ in range(wire.read_number(stream))]
        answer = getattr(answers, request.name.lower())(*parts)
        connection.sendall(wire.encode(len(answer)) + answer)
        if request is Request.SETTINGS:
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            answers.prepare_for(f"/proc/{_CREDENTIALS.unpack(peer)[0]}/exe", parts[0])


def _end_with(connection: socket.socket) -> None:
    poller = select.poll()
    poller.register(connection, select.POLLRDHUP)
    poller.poll()
    os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), sys.argv[3])
