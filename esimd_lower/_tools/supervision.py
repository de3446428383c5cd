"""Running a user's program so that it behaves as if it had been started directly."""

import ctypes
import os
import resource
import signal
from collections.abc import Mapping, Sequence
from typing import NoReturn

from esimd_lower._errors import LoweringError

_PR_SET_PDEATHSIG = 1
# Job control and faults concern each process by itself.
_NOT_PASSED_ON = {
    signal.SIGKILL,
    signal.SIGSTOP,
    signal.SIGTSTP,
    signal.SIGTTIN,
    signal.SIGTTOU,
    signal.SIGCONT,
}
_AWAITED = signal.valid_signals() - _NOT_PASSED_ON


def supervise(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Pass signals on until the program ends. Returns its exit status, or minus the signal that killed it."""
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, the status would be lost
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        failure_reader, failure_writer = os.pipe()
        parent, child = os.getpid(), os.fork()
        if child == 0:
            signal.signal(signal.SIGCHLD, on_child)
            _become(command, environment, parent, mask, failure_writer)
        os.close(failure_writer)
        with open(failure_reader, "rb") as stream:
            failure = stream.read()
        status = _wait(child)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if failure:
        raise LoweringError(f"cannot start '{command[0]}': {failure.decode()}")
    return status


def _become(
    command: Sequence[str], environment: Mapping[str, str], parent: int, mask: set[int], failures: int
) -> NoReturn:
    try:
        # SIGKILL cannot be passed on, so have the kernel do it.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if os.getppid() == parent:
            _execute(command, environment)
    except (OSError, ValueError) as error:
        os.write(failures, str(getattr(error, "strerror", error)).encode())
    finally:
        os._exit(1)


def _execute(command: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    """A bare name is looked for on PATH and then, as debuggers do, in the current folder."""
    try:
        os.execvpe(command[0], list(command), environment)
    except FileNotFoundError:
        os.execve(command[0], list(command), environment)


def _wait(child: int) -> int:
    while True:
        received = signal.sigwaitinfo(_AWAITED)
        if received.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
        # One from the terminal has no sender and has reached the program too.
        elif received.si_code <= 0 and received.si_pid != child:
            os.kill(child, received.si_signo)


def end_by_signal(number: int) -> int:
    """Die as the program did, but leave no core of our own. Returns a shell's status if that fails."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    os.kill(os.getpid(), number)
    return 128 + number
