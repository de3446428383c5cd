"""Messages in a C++ compiler's format, which editors and build tools know."""

import sys
from collections.abc import Callable
from typing import NoReturn

from esimd_lower._errors import LoweringError

_PROGRAM = "esimd-c++"


def report(error: LoweringError) -> None:
    where = error.location or error.file or _PROGRAM
    print(LoweringError(error.message, file=where, kernel=error.kernel, note=error.note), file=sys.stderr)


def say(level: str, message: str, file: str = _PROGRAM) -> None:
    print(f"{file}: {level}: {message}", file=sys.stderr)


def run_stand_in(main: Callable[[list[str]], int]) -> NoReturn:
    """Be the tool that icpx has started."""
    try:
        sys.exit(main(sys.argv[1:]))
    except LoweringError as error:
        report(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
