"""2D block loads and stores. What lies outside the surface reads as zero and is not written."""

from collections.abc import Iterator
from typing import NamedTuple

from esimd_lower._genx.operations import DWORD, Block2D, Effect, MemoryOp
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import i64, zero
from esimd_lower._semantics.access import Access

_REGISTER_BYTES = 64


def _places(block: Block2D, element_bytes: int) -> dict[int, int]:
    """Maps register lanes to elements, which are counted row by row across all blocks.

    In registers, a row is padded to a power of two and a block to whole registers. VNNI packs elements of
    consecutive rows into each dword.
    """
    rows, columns = (block.width, block.height) if block.is_transposed else (block.height, block.width)
    packed = max(1, DWORD // element_bytes) if block.is_vnni else 1
    pitch = 1 << (columns - 1).bit_length()
    block_pitch = types.round_up(pitch * types.round_up(rows, packed), _REGISTER_BYTES // element_bytes)
    places = {}
    for number in range(block.blocks):
        for row in range(rows):
            start = number * block_pitch + (row - row % packed) * pitch + row % packed
            for column in range(columns):
                y, x = (column, row) if block.is_transposed else (row, column)
                places[start + column * packed] = (y * block.blocks + number) * block.width + x
    return places


class _Rows(NamedTuple):
    type: str
    """Of one row."""
    height: int
    first: Value
    """The address of the first byte that is inside the surface."""
    pitch: Value
    skipped: Value
    kept: Value
    enabled: Value
    """A bit for each row."""

    def start(self, emit: Emitter, index: Value) -> Value:
        return emit.as_pointer(emit.add(self.first, emit.mul(index, self.pitch)), types.PRIVATE)

    def are_whole(self, emit: Emitter) -> Value:
        all_are_on = emit.compare(self.enabled, "==", 2**self.height - 1)
        return emit.and_(all_are_on, emit.compare(self.kept, "==", types.store_size(self.type)))

    def each(self, emit: Emitter, buffer: Value) -> Iterator[tuple[Value, Value]]:
        """Inside a loop over the enabled rows: the place in memory, and in `buffer`."""
        with emit.counting(self.height) as number:
            index = emit.resize(number, 64)
            with emit.only_if(emit.resize(emit.lshr(self.enabled, index), 1)):
                offset = emit.add(emit.mul(index, types.store_size(self.type)), self.skipped)
                yield self.start(emit, index), emit.offset(buffer, offset)


def transfer(emit: Emitter, op: MemoryOp, block: Block2D, access: Access, result: str) -> Value | None:
    assert access.geometry
    rows = _Rows(
        types.vector(op.elements, op.element),
        block.height,
        emit.lane(access.offsets, 0),
        access.geometry.pitch,
        access.geometry.skipped,
        access.bytes,
        emit.resize(emit.pack(access.mask), 64),
    )
    places = _places(block, op.element_bytes)
    if op.effect is Effect.WRITE:
        data = emit.view(op.data[0], op.element)
        sources = (min(lane, data.lanes) for lane in sorted(places, key=places.__getitem__))
        emit.call_shared(_store, rows, emit.shuffle(data, sources))
        return None
    layout = (places.get(lane, len(places)) for lane in range(types.store_size(result) // op.element_bytes))
    loaded = emit.bitcast(emit.call_shared(_load, rows, tuple(layout)), result)
    return emit.select(emit.lane(op.mask, 0), loaded, op.old) if op.mask and op.old else loaded


def _load(emit: Emitter, rows: _Rows, layout: tuple[int, ...]) -> Value:
    def whole() -> Value:
        return emit.join([emit.read(rows.start(emit, i64(index)), rows.type) for index in range(rows.height)])

    def clipped() -> Value:
        block = types.vector(rows.height * types.lanes(rows.type), types.element(rows.type))
        buffer = emit.spill(zero(block))
        for memory, register in rows.each(emit, buffer):
            emit.copy_bytes(register, memory, rows.kept)
        return emit.read(buffer, block)

    return emit.shuffle(emit.choose(rows.are_whole(emit), whole, clipped), layout)


def _store(emit: Emitter, rows: _Rows, data: Value) -> None:
    def whole() -> None:
        count = types.lanes(rows.type)
        for index in range(rows.height):
            emit.write(
                rows.start(emit, i64(index)), emit.shuffle(data, range(index * count, (index + 1) * count))
            )

    def clipped() -> None:
        for memory, register in rows.each(emit, emit.spill(data)):
            emit.copy_bytes(memory, register, rows.kept)

    emit.choose(rows.are_whole(emit), whole, clipped)
