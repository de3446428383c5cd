"""Running a command so that every way of failing, a crash inside LLVM included, ends in one message."""

import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from esimd_lower._errors import LoweringError
from esimd_lower._tools import ending


def run_guarded(work: Callable[[], None], subject: str) -> int:
    """For `run_command`. `subject` names the input in messages that do not name a file themselves."""
    farewell, saying_farewell = os.pipe()
    child = os.fork()
    if child == 0:
        _work_as_child(work, subject, saying_farewell)
    os.close(saying_farewell)
    with open(farewell, "rb") as pipe:
        ended_by_itself = bool(pipe.read(1))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if ended_by_itself:
        return status
    if -status in ending.SIGNALS:
        return status
    cause = signal.strsignal(-status) if status < 0 else "a fatal error"
    _say(
        LoweringError(
            f"LLVM could not process this input ({cause}); it may be damaged or too large", file=subject
        )
    )
    return 1


def _work_as_child(work: Callable[[], None], subject: str, saying_farewell: int) -> NoReturn:
    status = 1
    try:
        ending.die_with_parent()
        for number in ending.SIGNALS:  # the parent ends the tools, and asks this process by SIGTERM
            if number == signal.SIGTERM or callable(signal.getsignal(number)):
                signal.signal(number, ending.interrupt)
        status = _report_failures(work, subject)
    except ending.Interrupted as interrupted:
        ending.end_by_signal(interrupted.number)
    finally:
        os.write(saying_farewell, b".")
        os._exit(status)  # freeing a large module piece by piece would only take time


def _report_failures(work: Callable[[], None], subject: str) -> int:
    warnings.showwarning = lambda message, *_, **__: _say(f"{subject}: warning: {message}")
    try:
        work()
    except LoweringError as error:
        error.file = error.file or subject
        _say(error)
    except MemoryError:
        _say(LoweringError("out of memory", file=subject))
    except Exception as error:
        if os.environ.get("ESIMD_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        note = "this is a bug in esimd-lower; set ESIMD_TRACEBACK=1 to see where"
        _say(LoweringError(f"internal error: {error!r}", file=subject, note=note))
    else:
        return 0
    return 1


def _say(message: object) -> None:
    print(message, file=sys.stderr)
