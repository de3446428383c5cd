"""Work for several cores. LLVM holds Python's threads to one, so these are processes."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from esimd_lower._errors import LoweringError
from esimd_lower._tools import ending

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_CORES = 8  # a build tool runs other jobs beside this one


def cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_CORES)


def map_in_processes(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    workers = min(cores(), len(items))
    if workers < 2:
        return [work(item) for item in items]  # `map` would take a stray StopIteration for the end
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _end_with_parent)
    try:
        return list(pool.map(work, items))
    except BrokenProcessPool:
        raise LoweringError("LLVM could not process this input; it may be damaged or too large") from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _end_with_parent() -> None:
    ending.die_with_parent()
    for number in ending.SIGNALS:
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
