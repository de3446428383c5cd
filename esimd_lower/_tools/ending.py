"""Ending on a signal, with no process or temporary folder left behind."""

import contextlib
import ctypes
import os
import resource
import signal
import sys
import time
from collections.abc import Container
from typing import NoReturn

SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_GRACE_SECONDS = 2


class Interrupted(BaseException):
    """Unwinds the stack, so that each `with` cleans up."""

    def __init__(self, number: int) -> None:
        self.number = number


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


def die_with_parent() -> None:
    """A parent cannot pass SIGKILL on, so have the kernel do it."""
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def interrupt(number: int, _: object = None) -> NoReturn:
    """A signal handler. Further signals must not cut the clean-up short."""
    for other in SIGNALS:
        signal.signal(other, lambda *_: None)
    raise Interrupted(number)


class Descendants:
    """The processes that this one starts from now on, directly or not."""

    def __init__(self) -> None:
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # orphans become our children
        self._inherited = _children(())  # such as the `tee` in a shell's `2> >(tee log)`

    def end(self) -> None:
        """SIGTERM comes first, as it lets a compiler remove its half-written output."""
        deadline, asked = time.monotonic() + _GRACE_SECONDS, set[int]()
        while children := _children(self._inherited):
            for child in children:
                with contextlib.suppress(OSError):
                    if time.monotonic() > deadline:
                        os.kill(child, signal.SIGKILL)
                    elif child not in asked:
                        os.kill(child, signal.SIGTERM)
                    os.waitpid(child, os.WNOHANG)
            if time.monotonic() > deadline + _GRACE_SECONDS:  # it may belong to another user
                return
            asked |= children
            time.sleep(0.01)


def _children(besides: Container[int]) -> set[int]:
    found = set()
    with contextlib.suppress(OSError, AttributeError):  # there is no child, or this is not Linux
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        for name in filter(str.isdecimal, os.listdir("/proc")):
            with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as status:
                parent = status.read().rpartition(b")")[2].split()[1:2]
                if parent == [b"%d" % os.getpid()] and int(name) not in besides:
                    found.add(int(name))
    return found


def end_by_signal(number: int) -> int:
    """Die of this signal, but leave no core of our own. Returns a shell's status if that fails."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    os.kill(os.getpid(), number)
    return 128 + number
