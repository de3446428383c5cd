"""Vectors whose lanes each depend on one byte of another vector, with their results for all 256."""

import functools
import operator
from collections.abc import Callable
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Instruction, Value, types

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
    """The same few of each element."""

    source: Value
    places: tuple[int, ...]


class ByteFunction(NamedTuple):
    bytes: Bytes
    table: Table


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
    if region and region.mask and region.values and region.known_indices() == list(range(region.vector.lanes)):
        return [region.mask, region.values, region.vector] if region.mask.lanes == region.lanes else None
    return None


class ByteFunctions:
    """Instructions must be given from the top down."""

    def __init__(self) -> None:
        self._functions: dict[Value, ByteFunction] = {}
        self._moves: dict[Value, _Moves] = {}

    def of(self, value: Value) -> ByteFunction | None:
        is_source = value.element == types.I8 and value.is_local and value not in self._functions
        return ByteFunction(Bytes(value, (0,)), IDENTITY) if is_source else self._functions.get(value)

    def follow(self, item: Instruction) -> None:
        if not all(types.is_vector(value.type) and value.element[0] in "ih" and value.bits <= 32 for value in (item.value, item.operands[0])):
            return
        if moves := self._moved(item):
            self._moves[item.value] = moves
        if found := self._computed(item) or (moves and _of_one_byte(moves)):
            self._functions[item.value] = found

    def _computed(self, item: Instruction) -> ByteFunction | None:
        operands = choice_of(item) if item.operation in ("select", "wrregioni") else item.operands
        if not operands or item.opcode == "bitcast":
            return None
        functions = [self.of(value) for value in operands]
        sources = {found.bytes for found in functions if found}
        tables = [found.table if found else (splat_of(value),) * 256 for found, value in zip(functions, operands, strict=True)]
        if len(sources) != 1 or any(table[0] is None for table in tables):
            return None
        name = item.flags[-1] if item.opcode == "icmp" else item.operation
        table = _evaluated(name, operands[-1].bits, item.value.bits, *tables)
        return ByteFunction(sources.pop(), table) if table else None

    def _moved(self, item: Instruction) -> _Moves | None:
        opcode, bits, (left, *others) = item.opcode, item.value.bits, item.operands
        if not left.is_local or left.bits < 8 or bits < 8 or not types.is_integer(left.type):
            return None
        source, lanes = self._moves.get(left) or _Moves(left, (tuple(range(left.bits)),))
        number = splat_of(others[0]) if others else None
        if opcode == "bitcast":
            flat = [bit for lane in lanes for bit in lane]
            moved = [flat[start : start + bits] for start in range(0, len(flat), bits)] if len(flat) % bits == 0 else []
        elif opcode in _CASTS:
            moved = [[*lane, *[lane[-1] if opcode == "sext" else _ZERO] * bits][:bits] for lane in lanes]
        elif opcode == "and" and number is not None:
            moved = [[bit if number >> place & 1 else _ZERO for place, bit in enumerate(lane)] for lane in lanes]
        elif opcode == "shl" and number is not None and number < bits:
            moved = [[*[_ZERO] * number, *lane][:bits] for lane in lanes]
        elif opcode in _SHIFTS and number is not None and number < bits:
            moved = [[*lane[number:], *[lane[-1] if opcode == "ashr" else _ZERO] * number] for lane in lanes]
        elif opcode == "or" and (other := self._moves.get(others[0])) and other.source == source:
            pairs = [list(zip(*both, strict=True)) for both in zip(lanes, other.lanes, strict=True)]
            moved = [[max(pair) for pair in lane] for lane in pairs] if all(min(pair) == _ZERO for lane in pairs for pair in lane) else []
        else:
            return None
        return _Moves(source, tuple(map(tuple, moved))) if moved else None


def _of_one_byte(moves: _Moves) -> ByteFunction | None:
    places = [{bit // 8 for bit in lane if bit != _ZERO} for lane in moves.lanes]
    patterns = {tuple(bit if bit == _ZERO else bit % 8 for bit in lane) for lane in moves.lanes}
    if len(patterns) != 1 or any(len(found) != 1 for found in places):
        return None
    return ByteFunction(Bytes(moves.source, tuple(found.pop() for found in places)), _moving(patterns.pop()))


@functools.cache
def _moving(pattern: tuple[int, ...]) -> Table:
    return tuple(sum(1 << place for place, bit in enumerate(pattern) if bit != _ZERO and byte >> bit & 1) for byte in IDENTITY)


@functools.lru_cache(maxsize=1 << 10)
def _evaluated(name: str, operand_bits: int, bits: int, *tables: Table) -> Table | None:
    """None if a shift is too long."""
    if name in _SHIFTS and max(tables[1]) >= bits:
        return None
    if name in ("select", "wrregioni"):
        return tuple(first if is_first else second for is_first, first, second in zip(*tables, strict=True))
    if name in ("sext", "ashr", "slt", "sle", "sgt", "sge"):
        tables = tuple(as_signed(table, operand_bits) for table in tables)
    return tuple(number % (1 << bits) for number in (tables[0] if name in _CASTS else map(_OPERATORS[name], *tables)))
