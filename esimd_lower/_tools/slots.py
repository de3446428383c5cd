"""How many processes may work at once: one, and one more for each token from a job server like make's."""

import contextlib
import functools
import os
import re
import stat

_VARIABLE = "ESIMD_JOB_SERVER"
_MAKES = re.compile(r"--jobserver-(?:auth|fds)=(?:fifo:(\S+)|(-?\d+),-?\d+)")
_MOST_CORES = 8  # a build tool that has no job server runs other jobs beside this one


def cores() -> int:
    """`MAX_JOBS` is PyTorch's name for a limit."""
    chosen = os.environ.get("MAX_JOBS", "")
    return (chosen.isdecimal() and int(chosen)) or min(len(os.sched_getaffinity(0)), _MOST_CORES)


class Tokens:
    """A pipe with a byte for each. Processes that are forked later share it."""

    def __init__(self, path: str | None) -> None:
        self._taken: list[bytes] = []
        self._pipe: int | None = None
        with contextlib.suppress(OSError):
            if path and stat.S_ISFIFO(os.stat(path).st_mode):
                self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)  # anew, so that make's end still blocks

    def take(self) -> bool:
        if self._pipe is not None:
            with contextlib.suppress(BlockingIOError):
                self._taken.append(os.read(self._pipe, 1))
                return True
        return False

    def give_back(self) -> None:
        assert self._pipe is not None
        os.write(self._pipe, self._taken.pop())

    def give_back_all(self) -> None:
        while self._taken:
            self.give_back()


@functools.cache
def _server() -> str | None:
    """Call it before any pipe is opened: make names descriptors even for a command that it gives none."""
    if found := _MAKES.findall(os.environ.get("MAKEFLAGS", "")):
        path, descriptor = found[-1]
        is_open = descriptor and os.path.exists(f"/proc/self/fd/{descriptor}")
        return path or (f"/proc/{os.getpid()}/fd/{descriptor}" if is_open else None)
    _, writer = os.pipe()
    os.write(writer, b"+" * (cores() - 1))
    return f"/proc/{os.getpid()}/fd/{writer}"


def server() -> str:
    """The path of the pipe, or nothing if there is none to be had."""
    return os.environ[_VARIABLE] if _VARIABLE in os.environ else (cores() > 1 and _server()) or ""


def as_environment() -> dict[str, str]:
    """For programs that are to share this one's tokens while it lives."""
    return {_VARIABLE: server()}


def tokens() -> Tokens:
    return Tokens(server())
