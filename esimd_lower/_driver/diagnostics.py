"""Messages in a C++ compiler's format, which editors and build tools know."""

import sys

from esimd_lower._errors import LoweringError

PROGRAM = "esimd-c++"


def located(error: LoweringError) -> LoweringError:
    """The error with the source line in front, where it is known."""
    where = error.location or error.file or PROGRAM
    return LoweringError(error.message, file=where, kernel=error.kernel, note=error.note)


def report(error: LoweringError) -> None:
    print(located(error), file=sys.stderr)


def say(level: str, message: str, file: str = PROGRAM) -> None:
    print(f"{file}: {level}: {message}", file=sys.stderr)
