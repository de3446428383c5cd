"""Running a plan's jobs side by side. What they print is kept, to be shown in the plan's order."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence

from esimd_lower._tools import ending, slots

_PAUSE_SECONDS = 0.002


class Job:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.command, self.environment = command, environment
        self.needs: list[Job] = []
        self.is_started = self.is_done = False
        self.streams = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115

    def is_ready(self) -> bool:
        return all(job.is_done for job in self.needs)

    def work(self) -> None:
        """In a process of its own."""
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execve(self.command[0], list(self.command), self.environment)

    def attend(self) -> None:
        """Again and again while it runs."""

    def is_right(self) -> bool:
        """Once it has ended well."""
        return True

    def printed(self) -> list[bytes]:
        return [os.pread(stream.fileno(), os.fstat(stream.fileno()).st_size, 0) for stream in self.streams]


def run(jobs: Sequence[Job], when_idle: Callable[[], object]) -> Job | None:
    """Gives the first that failed. `when_idle` is called once, if a core is free and jobs are waiting."""
    waiting, running, tokens = list(jobs), dict[int, Job](), slots.tokens()
    has_idled, descendants = False, ending.Descendants()
    try:
        while waiting or running:
            job = next((job for job in waiting if job.is_ready()), None)
            if job and (not running or (len(running) < slots.cores() and tokens.take())):
                waiting.remove(job)
                running[_start(job)], job.is_started = job, True
                continue
            if (
                waiting
                and not (job or has_idled)
                and jobs[0] in running.values()
                and len(running) == 1
                and tokens.take()
            ):
                has_idled = True
                when_idle()
                tokens.give_back()
            time.sleep(_PAUSE_SECONDS)
            for process, job in list(running.items()):
                job.attend()
                ended, status = os.waitpid(process, os.WNOHANG)
                if ended:
                    del running[process]
                    if running:
                        tokens.give_back()
                    if status or not job.is_right():
                        return job
                    job.is_done = True
        return None
    finally:
        if running:
            descendants.end()
        tokens.give_back_all()


def _start(job: Job) -> int:
    if process := os.fork():
        return process
    status = 1
    try:
        ending.die_with_parent()
        for number, stream in enumerate(job.streams, 1):
            os.dup2(stream.fileno(), number)
        job.work()
        status = 0
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)
