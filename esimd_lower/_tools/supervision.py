"""Running a program so that it behaves as if it had been started directly."""

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from esimd_lower._errors import LoweringError
from esimd_lower._tools import ending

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
_PAUSE_SECONDS = 0.3


def supervise(
    command: Sequence[str], environment: Mapping[str, str], meanwhile: Callable[[], None] = lambda: None
) -> tuple[int, int | None]:
    """Pass signals on until the program ends. Returns its exit status, or minus the signal that killed it.

    If it failed after a signal asked it to end, its descendants are ended, and that signal is returned too.
    `meanwhile` is called at the start, and then a few times a second.
    """
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, the status would be lost
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        descendants = ending.Descendants()
        failure_reader, failure_writer = os.pipe()
        parent, child = os.getpid(), os.fork()
        if child == 0:
            signal.signal(signal.SIGCHLD, on_child)
            _become(command, environment, parent, mask, failure_writer)
        os.close(failure_writer)
        with open(failure_reader, "rb") as stream:
            failure = stream.read()
        status, request = _wait(child, meanwhile)
        if interruption := request if status else None:
            descendants.end()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if failure:
        raise LoweringError(f"cannot start '{command[0]}': {failure.decode()}")
    return status, interruption


def _become(
    command: Sequence[str], environment: Mapping[str, str], parent: int, mask: set[int], failures: int
) -> NoReturn:
    try:
        ending.die_with_parent()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        for number in ending.SIGNALS:
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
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


def _next_signal() -> signal.struct_siginfo:
    """Not `sigtimedwait`, which returns garbage if the process is stopped until after its time is up."""
    signal.setitimer(signal.ITIMER_REAL, _PAUSE_SECONDS)
    received = signal.sigwaitinfo(_AWAITED)
    has_rung = not signal.setitimer(signal.ITIMER_REAL, 0)[0]
    if has_rung and not _is_timer(received):
        signal.sigtimedwait({signal.SIGALRM}, 0)  # or it would end this process once it is unblocked
    return received


def _is_timer(received: signal.struct_siginfo) -> bool:
    return received.si_signo == signal.SIGALRM and received.si_code > 0


def _wait(child: int, meanwhile: Callable[[], None]) -> tuple[int, int | None]:
    """The status, and the last signal that asked the program to end."""
    request = None
    meanwhile()
    while True:
        received = _next_signal()
        if _is_timer(received):
            meanwhile()
            continue
        if received.si_signo in ending.SIGNALS and signal.getsignal(received.si_signo) != signal.SIG_IGN:
            request = received.si_signo
        if received.si_signo == signal.SIGCHLD:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:  # adopted orphans too
                if ended[0] == child:
                    return os.waitstatus_to_exitcode(ended[1]), request
        # One from the terminal has no sender and has reached the program too.
        elif received.si_code <= 0 and received.si_pid != child:
            os.kill(child, received.si_signo)
