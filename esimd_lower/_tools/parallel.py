"""Work for several cores, as far as `slots` allows."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from esimd_lower._errors import LoweringError
from esimd_lower._tools import ending, slots

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_PAUSE_SECONDS = 0.01


def map_in_threads(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """For work that waits for another process. The first failure is raised, and ends it."""
    pending, results, failures = list(enumerate(items))[::-1], dict[int, _Result](), list[Exception]()
    tokens, is_over = slots.tokens(), threading.Event()

    def do_next() -> None:
        try:
            place, item = pending.pop()
        except IndexError:
            return is_over.set()
        try:
            results[place] = work(item)
        except Exception as error:
            failures.append(error)
            is_over.set()

    def help_out() -> None:
        while not is_over.is_set():
            if tokens.take():
                do_next()
                tokens.give_back()
            else:
                is_over.wait(_PAUSE_SECONDS)

    helpers = [
        threading.Thread(target=help_out, daemon=True) for _ in range(min(slots.cores(), len(items)) - 1)
    ]
    try:
        for helper in helpers:
            helper.start()
        while not is_over.is_set():
            do_next()
        for helper in helpers:
            helper.join()
    finally:
        is_over.set()
        tokens.give_back_all()
    if failures:
        raise failures[0]
    return [results[place] for place in range(len(items))]


def map_in_processes(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """LLVM holds Python's threads to one."""
    workers = min(slots.cores(), len(items)) if slots.server() else 1
    if workers < 2:
        return [work(item) for item in items]  # `map` would take a stray StopIteration for the end
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _end_with_parent)
    try:
        pool.submit(int)  # forks them all from this thread, with which they end
        return map_in_threads(lambda item: pool.submit(work, item).result(), items)
    except BrokenProcessPool:
        raise LoweringError("LLVM could not process this input; it may be damaged or too large") from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _end_with_parent() -> None:
    ending.die_with_parent()
    for number in ending.SIGNALS:
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
