"""Vectors whose lanes each depend on one byte of another vector, with their results for all 256."""

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Instruction, Value, types
from esimd_lower.passes.tuning import regions

Table = tuple[int, ...]
"""Unsigned."""

IDENTITY = tuple(range(256))
_ZERO = -1
_CASTS = ("zext", "sext", "trunc")
_SHIFTS = ("shl", "lshr", "ashr")
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "xor", "eq", "ne")},
    **{sign + name: getattr(operator, name) for sign in "su" for name in ("lt", "le", "gt", "ge")},
    **{"and": operator.and_, "or": operator.or_},
    **{"shl": operator.lshift, "lshr": operator.rshift, "ashr": operator.rshift},
}
OPERATIONS = {*_OPERATORS, *_CASTS, "bitcast", "icmp", "select", "wrregioni"}


class Bytes(NamedTuple):
    """The lanes read these places in each `period` bytes of the source."""

    source: Value
    period: int
    places: tuple[int, ...]


class ByteFunction(NamedTuple):
    bytes: Bytes
    tables: tuple[Table, ...]
    """One for each place."""


class _Moves(NamedTuple):
    """For the lanes that are made of one element of `source`: which of its bits each of theirs is."""

    source: Value
    lanes: tuple[tuple[int, ...], ...]


def as_signed(table: Table, bits: int) -> Table:
    return tuple(number - (number >> bits - 1 << bits) for number in table)


def splat_of(value: Value) -> int | None:
    numbers = set(value.integers or ())
    return numbers.pop() % (1 << value.bits) if len(numbers) == 1 else None


def choice_of(item: Instruction) -> list[Value] | None:
    """The mask and the two sides, if it chooses each lane."""
    if item.opcode == "select":
        return item.operands if types.is_vector(item.operands[0].type) else None
    region = decode_if_sound(Region, item) if item.stem == "wrregioni" else None
    if (
        region
        and region.mask
        and region.values
        and region.known_indices() == list(range(region.vector.lanes))
    ):
        return [region.mask, region.values, region.vector] if region.mask.lanes == region.lanes else None
    return None


class ByteFunctions:
    """Instructions must be given from the top down."""

    def __init__(self, definitions: Mapping[str, Instruction]) -> None:
        self._definitions = definitions
        self._functions: dict[Value, ByteFunction] = {}
        self._moves: dict[Value, _Moves] = {}

    def of(self, value: Value) -> ByteFunction | None:
        is_source = value.element == types.I8 and value.is_local and value not in self._functions
        return ByteFunction(Bytes(value, 1, (0,)), (IDENTITY,)) if is_source else self._functions.get(value)

    def follow(self, item: Instruction) -> None:
        if not all(
            types.is_vector(value.type) and value.element[0] in "ih" and value.bits <= 32
            for value in (item.value, item.operands[0])
        ):
            return
        if moves := self._moved(item):
            self._moves[item.value] = moves
        if found := self._computed(item) or (moves and _of_one_byte(moves)):
            self._functions[item.value] = found

    def interleaved(self, parts: Sequence[Value]) -> ByteFunction | None:
        """Of parts that all decode the same byte."""
        found = [function for part in parts if (function := self.of(part))]
        if len(found) < len(parts) or len({item.bytes for item in found}) > 1 or len(found[0].tables) > 1:
            return None
        read = found[0].bytes
        return ByteFunction(
            read._replace(places=read.places * len(parts)), tuple(item.tables[0] for item in found)
        )

    def _computed(self, item: Instruction) -> ByteFunction | None:
        if item.stem == "wrregioni" and (parts := regions.interleaved_by(item, self._definitions)):
            return self.interleaved(parts)
        operands = choice_of(item) if item.operation in ("select", "wrregioni") else item.operands
        if not operands or item.opcode == "bitcast":
            return None
        functions = [self.of(value) for value in operands]
        sources = {found.bytes for found in functions if found}
        numbers = [0 if found else splat_of(value) for found, value in zip(functions, operands, strict=True)]
        if len(sources) != 1 or None in numbers:
            return None
        read, name = sources.pop(), item.flags[-1] if item.opcode == "icmp" else item.operation
        columns = [
            found.tables if found else [(number or 0,) * 256] * len(read.places)
            for found, number in zip(functions, numbers, strict=True)
        ]
        tables = tuple(
            _evaluated(name, operands[-1].bits, item.value.bits, *row) for row in zip(*columns, strict=True)
        )
        return ByteFunction(read, tables) if all(tables) else None

    def _moved(self, item: Instruction) -> _Moves | None:
        opcode, bits, (left, *others) = item.opcode, item.value.bits, item.operands
        if not left.is_local or left.bits < 8 or bits < 8 or not types.is_integer(left.type):
            return None
        source, lanes = self._moves.get(left) or _Moves(left, (tuple(range(left.bits)),))
        number = splat_of(others[0]) if others else None
        if opcode == "bitcast":
            flat = [bit for lane in lanes for bit in lane]
            moved = (
                [flat[start : start + bits] for start in range(0, len(flat), bits)]
                if len(flat) % bits == 0
                else []
            )
        elif opcode in _CASTS:
            moved = [[*lane, *[lane[-1] if opcode == "sext" else _ZERO] * bits][:bits] for lane in lanes]
        elif opcode == "and" and number is not None:
            moved = [
                [bit if number >> place & 1 else _ZERO for place, bit in enumerate(lane)] for lane in lanes
            ]
        elif opcode == "shl" and number is not None and number < bits:
            moved = [[*[_ZERO] * number, *lane][:bits] for lane in lanes]
        elif opcode in _SHIFTS and number is not None and number < bits:
            moved = [[*lane[number:], *[lane[-1] if opcode == "ashr" else _ZERO] * number] for lane in lanes]
        elif opcode == "or" and (other := self._moves.get(others[0])) and other.source == source:
            pairs = [list(zip(*both, strict=True)) for both in zip(lanes, other.lanes, strict=True)]
            moved = (
                [[max(pair) for pair in lane] for lane in pairs]
                if all(min(pair) == _ZERO for lane in pairs for pair in lane)
                else []
            )
        else:
            return None
        return _Moves(source, tuple(map(tuple, moved))) if moved else None


def _of_one_byte(moves: _Moves) -> ByteFunction | None:
    places = [{bit // 8 for bit in lane if bit != _ZERO} for lane in moves.lanes]
    if any(len(found) != 1 for found in places):
        return None
    tables = tuple(_moving(tuple(bit if bit == _ZERO else bit % 8 for bit in lane)) for lane in moves.lanes)
    read = Bytes(moves.source, moves.source.bits // 8, tuple(found.pop() for found in places))
    period = read.period // len(tables)
    if period and len(set(tables)) == 1 and read.places == tuple(range(read.places[0], read.period, period)):
        return ByteFunction(Bytes(moves.source, period, read.places[:1]), tables[:1])
    return ByteFunction(read, tables)


@functools.cache
def _moving(pattern: tuple[int, ...]) -> Table:
    return tuple(
        sum(1 << place for place, bit in enumerate(pattern) if bit != _ZERO and byte >> bit & 1)
        for byte in IDENTITY
    )


@functools.lru_cache(maxsize=1 << 10)
def _evaluated(name: str, operand_bits: int, bits: int, *tables: Table) -> Table:
    """Empty if a shift is too long."""
    if name in _SHIFTS and max(tables[1]) >= bits:
        return ()
    if name in ("select", "wrregioni"):
        return tuple(first if is_first else second for is_first, first, second in zip(*tables, strict=True))
    if name in ("sext", "ashr", "slt", "sle", "sgt", "sge"):
        tables = tuple(as_signed(table, operand_bits) for table in tables)
    return tuple(
        number % (1 << bits) for number in (tables[0] if name in _CASTS else map(_OPERATORS[name], *tables))
    )
