"""What lifted code asks of whatever runs it. Each is a call that a later pass replaces."""

import enum

SPIN = "esimd.xe.spin"
"""Starts each round of a loop that may poll. Its operand says that the last round changed no register."""
STOP_POLLING = "esimd.xe.stop_polling"
"""Follows such a loop."""
EXECUTED = "esimd.xe.executed"
"""So many instructions of its line have run, and so many of them were messages."""
PRINT = "esimd.xe.print"
"""Gives the buffer of `printf` and its size, as the thread ends."""
TRAP = "esimd.xe.trap"
"""The thread cannot go on. It gives a `Trap`, and the buffer in which an assertion describes itself."""


class Trap(enum.IntEnum):
    EXCEPTION = 0
    WILD_JUMP = 1
    ILLEGAL_INSTRUCTION = 2
