"""The registers of a thread while one basic block is lifted.

They live in memory, because an indirect operand can reach any of them. Within a block, what an instruction
writes is handed straight to those that read it. It is stored at the block's end, and only if a later block
may read it. So the code between two branches is in SSA form from the start, which LLVM would be slow to find.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from esimd_lower._ir import Emitter, Value, types
from esimd_lower._xe.layout import Cells, Layout


@dataclass(eq=False, slots=True)
class _Piece:
    """A value that some cells hold. Its lanes are `step` cells apart."""

    value: Value
    start: int
    step: int
    size: int
    """Of a lane."""
    end: int
    was_loaded: bool = False
    """Whether it comes from a message of this block."""

    def index(self, cell: int) -> int:
        """Among the bytes of the value."""
        lane, inside = divmod(cell - self.start, self.step)
        return lane * self.size + inside


class Registers:
    """Values are integers: scalars for one lane, and vectors for more."""

    def __init__(self, emit: Emitter, layout: Layout, memory: Value) -> None:
        self.emit, self.layout, self.memory = emit, layout, memory
        self.needed = self.written = 0
        """A bit for each cell that the block reads before it writes it, and for each that it writes."""
        self.saw_loaded = False
        """Whether the current instruction has read what a message of this block returned."""
        self._holders: list[_Piece | None] = [None] * layout.size
        self._unstored: list[_Piece] = []
        self._views: dict[tuple[Value, int], Value] = {}

    def read(self, cells: Cells) -> Value:
        self.needed |= cells.mask & ~self.written
        if len(cells.distances) > 1 and not any(cells.distances):
            return self.emit.splat(self._compose([cells.start], cells.size), len(cells.distances))
        return self._compose([cells.start + distance for distance in cells.distances], cells.size)

    def write(self, cells: Cells, value: Value, enabled: Value | None = None) -> None:
        """The lanes must be evenly spaced. Those that are not `enabled` keep their values."""
        start, distances, size = cells
        if enabled:
            value = self.emit.select(enabled, value, self.read(cells))
        step, end = distances[1] if len(distances) > 1 else size, start + distances[-1] + size
        piece = _Piece(value, start, step, size, end, self.saw_loaded)
        for first in range(start, start + size):
            self._holders[first:end:step] = [piece] * len(distances)
        self.written |= cells.mask
        self._unstored.append(piece)

    def before_indirect_access(self, reach: range, writes: bool) -> None:
        """Brings the memory of these cells up to date."""
        self._store([piece for piece in self._unstored if piece.start in reach], -1)
        self._unstored = [piece for piece in self._unstored if piece.start not in reach]
        if writes:
            self._holders[reach.start : reach.stop] = [None] * len(reach)
        else:
            self.needed |= (1 << reach.stop) - (1 << reach.start) & ~self.written

    def store(self, live: int) -> None:
        """`live` has a bit for each cell that a later block may read."""
        self._store(self._unstored, live)
        self._unstored = []

    def _store(self, pieces: Sequence[_Piece], live: int) -> None:
        for piece in pieces:
            for start, end in self._runs(piece) if live & (1 << piece.end) - (1 << piece.start) else ():
                if live & (run := (1 << end) - (1 << start)):
                    size = 1 if (start - piece.start | end - start) % piece.size else piece.size
                    value = self._compose(range(start, end, size), size)
                    self.emit.write(self.emit.offset(self.memory, start), value)
                    live &= ~run

    def _runs(self, piece: _Piece) -> list[tuple[int, int]]:
        """The cells that still hold it. One store also takes the gaps between its lanes."""
        holders = self._holders[piece.start : piece.end]
        if piece.step != piece.size:
            whole = piece.start // piece.step * piece.step
            return [(whole, whole + piece.value.lanes * piece.step)] if piece in holders else []
        found, start = [], piece.start
        for holder, group in itertools.groupby(holders):
            end = start + len(list(group))
            found += [(start, end)] * (holder is piece)
            start = end
        return found

    def _compose(self, places: Sequence[int], size: int) -> Value:
        emit, holders = self.emit, self._holders
        if any(holders[place] is None for place in places):
            self._load([place for place in places if holders[place] is None], size)
        parts: dict[_Piece, dict[int, int]] = {}  # from a lane of the result to one of the piece
        for lane, place in enumerate(places):
            piece = holders[place]
            index, inside = divmod(piece.index(place), size) if piece else (0, 1)
            if not piece or inside or holders[place : place + size].count(piece) < size:
                return self._from_halves(places, size)
            parts.setdefault(piece, {})[lane] = index
        if any(piece.value.size % size for piece in parts):
            return self._from_halves(places, size)
        self.saw_loaded |= any(piece.was_loaded for piece in parts)
        picked = [self._pick(piece.value, size, list(lanes.values())) for piece, lanes in parts.items()]
        if len(picked) == 1:
            return picked[0]
        order = [lane for lanes in parts.values() for lane in lanes]
        joined, indices = (
            emit.join(list(map(emit.as_vector, picked))),
            sorted(range(len(order)), key=order.__getitem__),
        )
        return joined if indices == list(range(len(order))) else emit.shuffle(joined, indices)

    def _from_halves(self, places: Sequence[int], size: int) -> Value:
        halves = self._compose([place + half for place in places for half in (0, size // 2)], size // 2)
        return self.emit.bitcast(halves, lanes_of(len(places), types.integer(8 * size)))

    def _pick(self, value: Value, size: int, indices: list[int]) -> Value:
        count = value.size // size
        if (view := self._views.get((value, size))) is None:
            view = self._views[value, size] = self.emit.bitcast(
                value, lanes_of(count, types.integer(8 * size))
            )
        if indices == list(range(count)):
            return view
        if len(indices) == 1:
            return self.emit.extract(view, indices[0])
        return self.emit.shuffle(self.emit.as_vector(view), indices)

    def _load(self, places: list[int], size: int) -> None:
        start = min(places)
        count = -((start - max(places)) // size) + 1
        count = count if count > 64 else 1 << (count - 1).bit_length()  # x86 is slow with odd lengths
        count = min(count, (len(self._holders) - start) // size)
        end, type = start + count * size, lanes_of(count, types.integer(8 * size))
        piece = _Piece(self.emit.read(self.emit.offset(self.memory, start), type), start, size, size, end)
        self._holders[start:end] = [holder or piece for holder in self._holders[start:end]]


def lanes_of(count: int, element: str) -> str:
    return element if count == 1 else types.vector(count, element)
