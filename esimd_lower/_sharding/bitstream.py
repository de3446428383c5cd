"""The container of LLVM bitcode: nested blocks of records, as in LLVM's BitCodeFormat."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

END_BLOCK, UNABBREVIATED = 0, 3
_ENTER_BLOCK, _DEFINE_ABBREVIATION, _FIRST_ABBREVIATION = 1, 2, 4
_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6 = range(5)
_Encoding = tuple[int, int]
"""One of the five kinds, with its width or literal value."""


class UnreadableError(ValueError):
    """The stream is damaged, or uses a feature that only LLVM's own reader has."""


class Block(NamedTuple):
    id: int
    width: int
    """Of the number that starts each entry, in bits."""
    start: int
    end: int
    """In bytes, like `start`."""


Filter = Callable[[int, int], int]
"""From a record's code and the number of its operands: how many of them to read. With 0 it is left out."""


def entries(data: bytes, block: Block, wanted: Filter = lambda *_: 0) -> Iterator[Block | list[int]]:
    """The blocks directly inside a block, and the wanted operands of its records."""
    cursor = _Cursor(data, block)
    abbreviations: list[list[_Encoding]] = []
    while (kind := cursor.fixed(block.width)) != END_BLOCK:
        if kind == _ENTER_BLOCK:
            yield cursor.inner_block()
        elif kind == _DEFINE_ABBREVIATION:
            abbreviations.append([cursor.encoding() for _ in range(cursor.vbr(5))])
        elif kind == UNABBREVIATED:
            code, count = cursor.vbr(6), cursor.vbr(6)
            if operands := cursor.array((_VBR, 6), count, wanted(code, count)):
                yield operands
        elif kind - _FIRST_ABBREVIATION >= len(abbreviations):
            raise UnreadableError("an abbreviation from outside the block")
        elif operands := cursor.record(abbreviations[kind - _FIRST_ABBREVIATION], wanted):
            yield operands


def pack(fields: list[tuple[int, int]]) -> bytes:
    """Pairs of a value and its width in bits, padded to whole words."""
    bits = size = 0
    for value, width in fields:
        bits, size = bits | value << size, size + width
    return bits.to_bytes(_word_end(size) // 8, "little")


def _word_end(bit: int) -> int:
    return -(-bit // 32) * 32


class _Cursor:
    def __init__(self, data: bytes, block: Block) -> None:
        self._data, self._bit, self._end = data, 8 * block.start, 8 * block.end

    def fixed(self, width: int) -> int:
        start = self._bit
        end = self._bit = start + width
        if end > self._end:
            raise UnreadableError("a block ends too early")
        window = int.from_bytes(self._data[start >> 3 : (end + 7) >> 3], "little")
        return (window >> (start & 7)) & ((1 << width) - 1)

    def vbr(self, width: int) -> int:
        """A number in chunks, of which each but the last has its top bit set."""
        more, value, shift = 1 << (width - 1), 0, 0
        while (chunk := self.fixed(width)) >= more:
            value, shift = value | (chunk - more) << shift, shift + width - 1
            if shift > 64:
                raise UnreadableError("a number of more than 64 bits")
        return value | chunk << shift

    def inner_block(self) -> Block:
        id, width = self.vbr(8), self.vbr(4)
        self._bit = _word_end(self._bit)
        length, start = 32 * self.fixed(32), self._bit
        self._bit += length
        if self._bit > self._end or not 2 <= width <= 32:
            raise UnreadableError("a damaged block header")
        return Block(id, width, start // 8, self._bit // 8)

    def encoding(self) -> _Encoding:
        if self.fixed(1):
            return _LITERAL, self.vbr(8)
        kind = self.fixed(3)
        if kind in (_ARRAY, _CHAR6):
            return kind, 6
        if kind not in (_FIXED, _VBR) or not kind <= (width := self.vbr(5)) <= 32:
            raise UnreadableError("a blob, or an operand of no width")
        return kind, width

    def record(self, encodings: list[_Encoding], wanted: Filter) -> list[int]:
        """Where the last encoding but one is an array, the last is that of its items."""
        has_array = len(encodings) > 2 and encodings[-2][0] == _ARRAY
        values = [self._scalar(encoding) for encoding in encodings[: -2 if has_array else None]]
        count = self.vbr(6) if has_array else 0
        if not values or (has_array and encodings[-1][0] == _LITERAL):
            raise UnreadableError("a record or an array of nothing")
        code, *operands = values
        limit = wanted(code, len(operands) + count)
        return operands[:limit] + self.array(encodings[-1], count, limit - len(operands))

    def array(self, encoding: _Encoding, count: int, limit: int) -> list[int]:
        """Pass `count` items, and return the first `limit`."""
        items = [self._scalar(encoding) for _ in range(min(count, limit))]
        (kind, width), count = encoding, count - len(items)
        if kind != _VBR:
            self._bit += count * width
        while count and kind == _VBR:  # each takes one chunk, and one more for each top bit among them
            count = (self.fixed(count * width) & _top_bits(count, width)).bit_count()
        return items

    def _scalar(self, encoding: _Encoding) -> int:
        kind, argument = encoding
        if kind == _ARRAY:
            raise UnreadableError("a misplaced array")
        return argument if kind == _LITERAL else self.vbr(argument) if kind == _VBR else self.fixed(argument)


@functools.lru_cache
def _top_bits(count: int, width: int) -> int:
    return ((1 << (count * width)) - 1) // ((1 << width) - 1) << (width - 1)
