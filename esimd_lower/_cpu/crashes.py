"""Kernels that crashed. `layer/crashes.c` writes a line for each that was running."""

import signal
from pathlib import Path

from esimd_lower._checks.kernel_names import shortened
from esimd_lower._errors import LoweringError
from esimd_lower._ir.names import readable
from esimd_lower._tools.files import decode_output


def read_crashes(folder: Path, was_checked: bool) -> list[LoweringError]:
    """One for each process."""
    note = None if was_checked else "build with -g and run with 'esimd-run --check' to find the line"
    crashes = []
    for path in sorted(folder.glob("crash-*")):
        rows = [line.split(" ", 1) for line in decode_output(path.read_bytes()).split("\n")[:-1]]
        if not rows:
            continue
        number = signal.Signals(int(rows[0][0]))
        first, *others = dict.fromkeys(shortened(readable(symbol)) for _, symbol in rows)
        message = f"it crashed with {number.name} ({signal.strsignal(number)})"
        message += "".join(f", or '{other}' did, which ran at the same time" for other in others)
        crashes.append(LoweringError(message, kernel=first, note=note))
    return crashes
