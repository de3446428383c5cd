"""The bits of registers that are known before the kernel runs.

They tell which message a send is whose descriptor lies in a register, and how floats are rounded.
"""

import functools
import operator

from esimd_lower._ir.integers import Bits, combined
from esimd_lower._xe.instructions import Instruction, Operand
from esimd_lower._xe.layout import Cells, Layout
from esimd_lower._xe.truth_tables import truth_table

THREAD_COUNT: Bits = (0, 0x100)
"""In place of a byte's bits: it is a copy of the number of threads in the group."""
RETURNED_REGISTERS = 20
"""The first of the five bits that count them in a descriptor."""

_UNKNOWN: Bits = (0, 0)
_OPCODES = {"and": "and", "or": "or", "xor": "xor", "add": "add", "add3": "add", "shl": "shl"}
_OPCODES |= {"shr": "lshr", "sel": "select", "mov": ""}
_LONGEST_RESPONSE = 32  # registers


class Constants:
    def __init__(self, layout: Layout, known: dict[int, Bits]) -> None:
        self._layout, self.known = layout, dict(known)
        """By cell."""
        self._mask = sum(1 << cell for cell in known)
        self.written = 0
        """A bit for each cell that an instruction may have changed."""

    def at(self, start: int, size: int = 4) -> Bits:
        each = [self.known.get(start + n, _UNKNOWN) for n in range(size)]
        known = sum(byte[0] << 8 * n for n, byte in enumerate(each))
        return known, sum(byte[1] << 8 * n for n, byte in enumerate(each)) & known

    def of(self, operand: Operand) -> Bits:
        """Of its first lane, extended to 32 bits."""
        type, spare = operand.type, 0xFFFF_FFFF >> operand.type.bits << operand.type.bits
        if operand.is_indirect or operand.relocation or operand.is_absolute or operand.is_negated:
            return _UNKNOWN
        if type.is_float or type.name in ("v", "uv") or operand.file not in ("immediate", "r", "a", "cr"):
            return _UNKNOWN
        if operand.file == "immediate":
            return 0xFFFF_FFFF, operand.number % 2**32
        known, ones = self.at(self._layout.start_of(operand), min(type.size, 4))
        top = min(type.bits, 32) - 1
        if type.is_signed:
            return known | spare * (known >> top), ones | spare * (ones >> top)
        return known | spare, ones

    def step(self, instruction: Instruction, is_masked: bool) -> None:
        """Go past an instruction. `is_masked` says that the execution mask may keep it from writing."""
        result, layout = instruction.result, self._layout
        if not result or result.file not in ("r", "a", "cr", "s"):
            return
        if result.is_indirect:
            reach = self._reach(instruction, result)
            self.written |= (1 << len(reach)) - 1 << reach.start
            return self._forget(
                sum(1 << n for n, bits in self.known.items() if n in reach and bits != THREAD_COUNT)
            )
        if instruction.is_send or instruction.opcode.startswith(("dpas", "call")):
            return self._forget((1 << self._written_bytes(instruction)) - 1 << layout.start_of(result))
        cells = layout.cells(result, instruction.lanes)
        new = {} if instruction.saturates else self._computed(instruction, cells)
        if is_masked or (instruction.predicate is not None and instruction.opcode != "sel"):
            new = common(new, self.known)
        self._forget(cells.mask)
        self.known |= new
        self._mask |= sum(1 << cell for cell in new)

    def _reach(self, instruction: Instruction, result: Operand) -> range:
        """The cells that an indirect result may lie in."""
        known, ones = self.at(self._layout.starts["a"] + 2 * result.element, 2)
        first, last = ones + result.offset, (ones | ~known & 0xFFFF) + result.offset
        end = last + max(result.stride, result.vstride or 1) * instruction.lanes * result.type.size
        is_inside = first >= 0 and end <= self._layout.general_bytes
        return range(first, end) if is_inside else range(self._layout.general_bytes)

    def _written_bytes(self, instruction: Instruction) -> int:
        if instruction.opcode.startswith("call"):
            return 8
        if not instruction.is_send:
            assert instruction.result
            return (
                int(instruction.function.partition("x")[2]) * instruction.lanes * instruction.result.type.size
            )
        known, ones = (bits >> RETURNED_REGISTERS & 31 for bits in self.of(instruction.sources[-1]))
        return (ones if known == 31 > ones else _LONGEST_RESPONSE) * self._layout.register_bytes

    def _forget(self, mask: int) -> None:
        self.written |= mask
        if both := mask & self._mask:
            self._mask &= ~both
            while both:
                del self.known[cell := both.bit_length() - 1]
                both ^= 1 << cell

    def _computed(self, instruction: Instruction, cells: Cells) -> dict[int, Bits]:
        first, *others = instruction.sources
        assert instruction.result
        if instruction.is_copy and first.file in ("r", "a", "cr") and not first.is_indirect:
            source = self._layout.cells(first, instruction.lanes)
            if not source.mask & self._mask:
                return {}
            pairs = zip(cells.distances, source.distances, strict=True)
            moves = (
                (cells.start + to + n, source.start + at + n) for to, at in pairs for n in range(cells.size)
            )
            return {to: self.known[at] for to, at in moves if at in self.known}
        if instruction.result.file == "s" and instruction.lanes == 1 and instruction.opcode == "mov":
            numbers = first.number.to_bytes(8, "little")[: cells.size] if first.file == "immediate" else b""
            return {cells.start + n: (0xFF, number) for n, number in enumerate(numbers)}
        if instruction.lanes > 1 or instruction.opcode not in (*_OPCODES, "bfn", "cbit"):
            return {}
        if instruction.result.type.is_float:
            if not instruction.is_copy or first.file != "immediate":
                return {}
            bits = 0xFFFF_FFFF, first.number % 2**32
        elif instruction.opcode == "cbit":
            bits = 0xFFFF_FFC0, 0
        elif instruction.opcode == "shr" and first.type.bits > 32:
            return {}
        else:
            bits = self.of(first)
        if instruction.opcode == "bfn":
            bits = _by_table(truth_table(instruction.function), [bits, *map(self.of, others)])
        else:
            for other in others:
                bits = combined(_OPCODES[instruction.opcode], bits, self.of(other), 32)
        each = ((bits[0] >> 8 * n & 0xFF, bits[1] >> 8 * n & 0xFF) for n in range(min(cells.size, 4)))
        return {cells.start + n: byte for n, byte in enumerate(each) if byte[0]}


def _by_table(table: int, operands: list[Bits]) -> Bits:
    """A bit is known if all rows of the truth table that its operands allow agree."""
    may_be = [0, 0]
    for row in range(8):
        allowed = (~known | (ones if row >> n & 1 else ~ones) for n, (known, ones) in enumerate(operands))
        may_be[table >> row & 1] |= functools.reduce(operator.and_, allowed, 0xFFFF_FFFF)
    return may_be[0] ^ may_be[1], may_be[1] & ~may_be[0]


def common(left: dict[int, Bits], right: dict[int, Bits]) -> dict[int, Bits]:
    """What is known where either may hold."""
    both = (
        (cell, bits if bits == other else combined("select", bits, other, 8))
        for cell, bits in left.items()
        if (other := right.get(cell))
    )
    return {cell: bits for cell, bits in both if bits != _UNKNOWN}
