"""A command's standard streams, any of which may be closed or full."""

import io
import os
import sys
from collections.abc import Iterator, Sequence

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import encode_text

_INPUT, _OUTPUT, _ERRORS = range(3)


class _Writer(io.TextIOBase):
    """Keeps no buffer, so that nothing is left to fail when Python exits."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def isatty(self) -> bool:
        return os.isatty(self._descriptor)

    def write(self, text: str) -> int:
        _write(self._descriptor, text)
        return len(text)


def take_over() -> None:
    """From now on `print` raises a `LoweringError` if standard output fails."""
    # Fill closed streams, or the next file would become one. Using them still fails, and programs that we
    # start find them closed again.
    for descriptor in (_INPUT, _OUTPUT, _ERRORS):
        try:
            os.fstat(descriptor)
        except OSError:
            os.open(os.devnull, os.O_WRONLY if descriptor == _INPUT else os.O_RDONLY)
    sys.stdout, sys.stderr = _Writer(_OUTPUT), _Writer(_ERRORS)


def read_in(limit: int) -> bytes:
    try:
        with open(_INPUT, "rb", closefd=False) as stream:
            return stream.read(limit)
    except OSError as error:
        raise LoweringError(f"cannot read it: {error.strerror}", file="<stdin>") from None


def write_out(data: str | bytes) -> None:
    _write(_OUTPUT, data)


def write_errors(data: str | bytes) -> None:
    _write(_ERRORS, data)


def _write(descriptor: int, data: str | bytes) -> None:
    try:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(encode_text(data) if isinstance(data, str) else data)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        pass
    except OSError as error:
        if descriptor == _OUTPUT:  # a failure of standard error can be told nowhere
            raise LoweringError(f"cannot write it: {error.strerror}", file="<stdout>") from None


def as_table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """The first and the last column are text, and those between are numbers. None is left blank."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    first, *widths, _ = (max(map(len, column)) for column in zip(*cells, strict=True))
    for head, *numbers, tail in cells:
        yield "  ".join([head.ljust(first), *map(str.rjust, numbers, widths), tail]).rstrip()
