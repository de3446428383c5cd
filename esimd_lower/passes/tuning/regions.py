"""Parts of vectors, by bytes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.values import constant, i32, undefined

WRITES = ("wrregioni", "wrregionf", "insertelement")
_READS = ("rdregioni", "rdregionf", "extractelement")
_MAX_DEPTH = 80


def _offset(offset: Value | int) -> Value:
    return constant(types.I16, offset) if isinstance(offset, int) else offset


def read(
    emit: Emitter, vector: Value, lanes: int, offset: Value | int, shape: tuple[int, int, int] | None = None
) -> Value:
    """`shape` is the distance of the rows, their width, and the stride within one."""
    if shape is None and lanes == vector.lanes:
        return vector
    stem, result = (
        "rdregionf" if types.is_float(vector.type) else "rdregioni",
        types.vector(lanes, vector.element),
    )
    return GENX[stem].call(
        emit, result, vector, *map(i32, shape or (0, lanes, 1)), _offset(offset), undefined(types.I32)
    )


def write(emit: Emitter, vector: Value, part: Value, offset: Value | int, stride: int = 1) -> Value:
    if part.lanes == vector.lanes:
        return part
    stem, mask = (
        "wrregionf" if types.is_float(vector.type) else "wrregioni",
        constant(types.vector(part.lanes, types.I1), 1),
    )
    shape = map(i32, (0, part.lanes, stride))
    return GENX[stem].call(
        emit, vector.type, vector, part, *shape, _offset(offset), undefined(types.I32), mask
    )


def bytes_as(emit: Emitter, vector: Value, offset: Value | int, type: str) -> Value:
    """The offset is a multiple of the type's element."""
    return emit.bitcast(read(emit, emit.view(vector, types.element(type)), types.lanes(type), offset), type)


def joined(emit: Emitter, parts: Sequence[Value], element: str) -> Value:
    whole, offset = (
        undefined(types.vector(sum(part.size for part in parts) // types.store_size(element), element)),
        0,
    )
    for part in parts:
        whole, offset = write(emit, whole, emit.view(part, element), offset), offset + part.size
    return whole


def interleaved(emit: Emitter, parts: Sequence[Value]) -> Value:
    whole = undefined(types.vector(parts[0].lanes * len(parts), parts[0].element))
    for place, part in enumerate(parts):
        whole = write(emit, whole, part, place * part.bits // 8, len(parts))
    return whole


def interleaved_by(last: Instruction, definitions: Mapping[str, Instruction]) -> list[Value] | None:
    """The two or four vectors whose lanes take turns in the result, if this ends a chain that writes them."""
    parts: dict[int, Value] = {}
    step: Instruction | None = last
    while step and step.stem in WRITES and (region := decode_if_sound(Region, step)):
        lanes, count = region.known_indices(), region.stride
        if not (lanes and region.values) or region.mask or count not in (2, 4) or region.lanes < 2:
            break
        if lanes[0] not in range(count) or lanes != list(range(lanes[0], region.vector.lanes, count)):
            break
        if region.vector.lanes != count * region.lanes or any(
            part.type != region.values.type for part in parts.values()
        ):
            break
        parts.setdefault(lanes[0], region.values)
        if len(parts) == count:
            return [parts[place] for place in range(count)]
        step = definitions.get(region.vector.text)
    return None


class Piece(NamedTuple):
    source: Value
    start: int
    end: int


class Pieces:
    """Of which bytes of other values each value is made."""

    def __init__(self, definitions: Mapping[str, Instruction]) -> None:
        self._definitions = definitions
        self._pieces: dict[Value, list[Piece]] = {}
        self._depth = 0

    def is_moved(self, value: Value) -> bool:
        """Whether it is read from another vector. A quick test."""
        step = self._definitions.get(value.text)
        while step and step.opcode in ("bitcast", "insertelement"):
            step = self._definitions.get(step.operands[step.opcode == "insertelement"].text)
        return step is not None and step.operation in _READS

    def of(self, value: Value) -> list[Piece]:
        if value not in self._pieces:
            step = self._definitions.get(value.text) if self._depth < _MAX_DEPTH else None
            self._depth += 1
            self._pieces[value] = _merged((step and self._through(step)) or [Piece(value, 0, value.size)])
            self._depth -= 1
        return self._pieces[value]

    def _through(self, item: Instruction) -> list[Piece] | None:
        """None unless it only moves consecutive bytes."""
        if item.operation not in (*WRITES, *_READS, "bitcast"):
            return None
        whole, *others = item.operands
        if not (types.is_numeric(whole.type) and types.is_numeric(item.type)):
            return None
        if item.opcode == "bitcast":
            return self.of(whole)
        if item.opcode == "call":
            region = decode_if_sound(Region, item)
            first = region.consecutive_from if region else None
        else:
            first = others[-1].integer
        if first is None or not 0 <= first < whole.lanes:
            return None
        start = first * whole.bits // 8
        if item.operation not in WRITES:
            return self._part(whole, start, start + item.value.size)
        end = start + others[0].size
        return [*self._part(whole, 0, start), *self.of(others[0]), *self._part(whole, end, whole.size)]

    def _part(self, value: Value, start: int, end: int) -> list[Piece]:
        found, place = [], 0
        for source, first, last in self.of(value):
            if max(start, place) < min(end, place + last - first):
                found.append(Piece(source, first + max(start - place, 0), min(last, first + end - place)))
            place += last - first
        return found


def _merged(found: list[Piece]) -> list[Piece]:
    merged = found[:1]
    for piece in found[1:]:
        if (merged[-1].source, merged[-1].end) == piece[:2]:
            merged[-1] = merged[-1]._replace(end=piece.end)
        else:
            merged.append(piece)
    return merged
