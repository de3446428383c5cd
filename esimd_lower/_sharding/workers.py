"""Running jobs in forked processes, which inherit all that was imported and read."""

import os
import signal
from collections.abc import Callable
from typing import NoReturn


class Worker:
    """Starts at once."""

    def __init__(self, job: Callable[[], bytes]) -> None:
        self._reading, writing = os.pipe()
        self._child = os.fork()
        if self._child == 0:
            os.close(self._reading)
            _work(job, writing)
        os.close(writing)

    def result(self) -> bytes | None:
        """Waits for the job. None if it raised or crashed."""
        with open(self._reading, "rb") as pipe:
            result = pipe.read()
        child, self._child = self._child, 0
        return result if os.waitpid(child, 0)[1] == 0 else None

    def cancel(self) -> None:
        if self._child:
            os.kill(self._child, signal.SIGKILL)
            self.result()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _work(job: Callable[[], bytes], writing: int) -> NoReturn:
    status = 1
    try:
        with open(writing, "wb") as pipe:
            pipe.write(job())
        status = 0
    finally:
        os._exit(status)
