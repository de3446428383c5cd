"""All of a thread's registers as one row of cells. A cell is a byte, or one bit of a flag register."""

import functools
import operator
import re
from collections.abc import Iterable
from typing import NamedTuple

from esimd_lower._errors import LoweringError, require
from esimd_lower._xe.instructions import Instruction, Operand

FLAG_BITS = 4 * 32

_ACCUMULATORS = 16
_SMALL_FILES = {"a": 64, "cr": 16, "sr": 32, "msg": 128, "n": 16, "dbg": 16, "s": 64, "tm": 32}  # bytes
_SMALL_REGISTER_BYTES = 16
_OVERHANG = 1 << 10  # the longest region, which an indirect operand may start in the last register


class Cells(NamedTuple):
    """Lanes of `size` consecutive cells, which start at these distances from `start`."""

    start: int
    distances: tuple[int, ...]
    size: int

    @classmethod
    def row(cls, start: int, lanes: int = 1, size: int = 4) -> "Cells":
        return cls(start, _distances(lanes, 1, 1, 0, size), size)

    @property
    def mask(self) -> int:
        """A bit for each cell."""
        return _mask(self.distances, self.size) << self.start


@functools.cache
def _distances(lanes: int, vstride: int, width: int, stride: int, size: int) -> tuple[int, ...]:
    return tuple((lane // width * vstride + lane % width * stride) * size for lane in range(lanes))


@functools.cache
def _mask(distances: tuple[int, ...], size: int) -> int:
    return sum((1 << size) - 1 << distance for distance in set(distances))


def union(masks: Iterable[int]) -> int:
    return functools.reduce(operator.or_, masks, 0)


def runs_in(mask: int, gap: int = 0) -> list[tuple[int, int]]:
    """The start and end of each run of cells in a mask. Those that at most `gap` others part count as one."""
    return [found.span() for found in re.finditer(f"1+(?:0{{0,{gap}}}1+)*", f"{mask:b}"[::-1])]


def region(operand: Operand, lanes: int, start: int) -> Cells:
    size = operand.type.size
    return Cells(start, _distances(lanes, operand.vstride or 0, operand.width, operand.stride, size), size)


class Layout:
    def __init__(self, register_bytes: int, registers: int) -> None:
        self.register_bytes = register_bytes
        self.general_bytes = max(128, 1 << (registers - 1).bit_length()) * register_bytes
        self.size = self.general_bytes + _OVERHANG
        self.starts = {"r": 0, "acc": self.reserve(_ACCUMULATORS * register_bytes)}
        self.spare_bits = self.reserve(_ACCUMULATORS * register_bytes) - self.starts["acc"]
        """From a dword of an accumulator to the bits that a product has above it."""
        self.starts["f"] = self.reserve(FLAG_BITS + 32)
        self.starts |= {name: self.reserve(size) for name, size in _SMALL_FILES.items()}
        self.starts["ce"] = self.reserve(4)
        self.control, self.execution_mask = Cells.row(self.starts["cr"]), Cells.row(self.starts["ce"])
        self.dispatch_mask = Cells.row(self.starts["sr"] + 8)

    def reserve(self, size: int) -> int:
        self.size += size
        return self.size - size

    def start_of(self, operand: Operand) -> int:
        """Of a direct operand."""
        file, size = operand.file, operand.type.size
        if file not in self.starts:
            raise LoweringError(f"register {file}{operand.number} is unknown")
        if file == "f":  # whose subregisters are words, whatever the type
            return self.starts[file] + 32 * operand.number + 16 * operand.element
        pitch = self.register_bytes if file in ("r", "acc") else _SMALL_REGISTER_BYTES
        start = operand.number * pitch + operand.element * size
        require(file != "r" or start < self.general_bytes, f"the thread has no register r{operand.number}")
        return self.starts[file] + start

    def cells(self, operand: Operand, lanes: int) -> Cells:
        """Of a direct operand. Those of flags are the bits of one lane after another."""
        if operand.file == "f":
            return Cells.row(self.start_of(operand), operand.type.bits * (lanes if operand.vstride else 1), 1)
        return region(operand, lanes, self.start_of(operand))

    def flags(self, instruction: Instruction) -> Cells:
        """The bit of each of its lanes."""
        return Cells.row(self.starts["f"] + instruction.flag + instruction.first_lane, instruction.lanes, 1)

    def accumulator(self, instruction: Instruction) -> Cells:
        """The implicit one, which lies in acc0 as the result does in its register."""
        result = instruction.result
        assert result
        return region(result, instruction.lanes, self.starts["acc"] + result.element * result.type.size)
