"""What every command does around its own work."""

import signal
import sys
from collections.abc import Callable

from esimd_lower._errors import LoweringError
from esimd_lower._tools import ending, streams


def run_command(work: Callable[[], int]) -> int:
    """`work` returns the exit status, or minus the signal to die of."""
    streams.take_over()
    descendants = ending.Descendants()

    def end_all(number: int, _: object) -> None:
        try:
            ending.interrupt(number)
        finally:  # before their folders are removed, so that none writes there again
            descendants.end()

    try:
        for number in ending.SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under `nohup`
                signal.signal(number, end_all)
        status = work()
    except LoweringError as error:
        print(error, file=sys.stderr)
        return 1
    except ending.Interrupted as interrupted:
        status = -interrupted.number
    return status if status >= 0 else ending.end_by_signal(-status)
