"""2D block loads, stores and prefetches. What lies outside the surface reads as zero and is not written."""

from dataclasses import dataclass

from esimd_lower._cpu.semantics.access import Access, Geometry, Kind
from esimd_lower._cpu.semantics.builder import I32, I64, Type, Value, element, integers, lanes, size_of
from esimd_lower._cpu.semantics.lsc import DATA_SIZES
from esimd_lower._cpu.semantics.messages import item_type
from esimd_lower._cpu.semantics.rules import Operation, semantics

_TRANSPOSED = 2
_REGISTER_BYTES = 64
_MOST_ROWS = 64


def _next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


@dataclass(frozen=True)
class _Shape:
    """`blocks` blocks of `width` x `height` elements, side by side."""

    item: Type
    blocks: int
    width: int
    height: int
    transposed: bool
    vnni: bool

    def places(self) -> dict[int, int]:
        """Maps register lanes to elements, which are counted row by row across all blocks.

        In registers, a row is padded to a power of two and a block to whole registers. VNNI packs
        elements of consecutive rows into each dword.
        """
        rows, columns = (self.width, self.height) if self.transposed else (self.height, self.width)
        packed = max(1, 4 // size_of(self.item)) if self.vnni else 1
        pitch = _next_power_of_two(columns)
        block_pitch = _round_up(pitch * _round_up(rows, packed), _REGISTER_BYTES // size_of(self.item))
        places = {}
        for block in range(self.blocks):
            for row in range(rows):
                start = block * block_pitch + (row - row % packed) * pitch + row % packed
                for column in range(columns):
                    y, x = (column, row) if self.transposed else (row, column)
                    places[start + column * packed] = (y * self.blocks + block) * self.width + x
        return places

    def access(self, op: Operation, kind: Kind, predicate: Value, base: Value, *fields: Value) -> Access:
        """`fields` are the surface's width, height and pitch, each less one, then the block's x and y."""
        op.require(
            0 < self.height <= _MOST_ROWS and self.blocks * self.width > 0, "the block's size is invalid"
        )
        width, height, pitch = (op.add(op.resize(field, 64), I64(1)) for field in fields[:3])
        x, y = (op.resize(field, 64, signed=True) for field in fields[3:])
        item_bytes, count = size_of(self.item), self.blocks * self.width
        left = op.mul(x, I64(item_bytes))
        skipped = op.clamp(op.neg(left), 0, count * item_bytes)
        kept = op.sub(op.clamp(op.sub(width, left), skipped, count * item_bytes), skipped)
        base, enabled = op.resize(base, 64), op.lane(predicate, 0)

        rows = op.add(op.splat(y, self.height), integers(I64, range(self.height)))
        first = op.add(base, op.add(left, skipped))
        addresses = op.add(op.splat(first, self.height), op.mul(rows, op.splat(pitch, self.height)))
        touches = op.splat(op.and_(enabled, op.compare(kept, ">", 0)), self.height)
        mask = op.and_(touches, op.compare(rows, "<", op.splat(height, self.height)))
        geometry = Geometry(base, width, height, pitch, x, y, enabled, skipped, kept)
        return Access(kind, None, addresses, mask, self.item, count, item_bytes, geometry=geometry)

    def transfer(self, op: Operation, access: Access, data: Value | None) -> Value | None:
        """`data` is what a store writes."""
        places = self.places()
        if access.kind == Kind.READ:
            count, padding = size_of(op.result_type) // size_of(self.item), access.lanes * access.count
            return op.memory.load_2d(op, access, [places.get(lane, padding) for lane in range(count)])
        if access.kind == Kind.WRITE:
            items = op.view(data, self.item)
            sources = [min(lane, lanes(items.type)) for lane in sorted(places, key=places.__getitem__)]
            op.memory.store_2d(op, access, op.pick(items, sources))
        else:
            op.memory.prefetch(op, access)
        return None


@semantics("lsc.load2d.stateless", kind=Kind.READ)
@semantics("lsc.store2d.stateless", kind=Kind.WRITE)
@semantics("lsc.prefetch2d.stateless", kind=Kind.PREFETCH)
def by_operands(
    op: Operation,
    predicate: Value,
    l1_hint: Value,
    l3_hint: Value,
    data_size: int,
    order: int,
    blocks: int,
    block_width: int,
    block_height: int,
    vnni: int,
    base: Value,
    width: Value,
    height: Value,
    pitch: Value,
    x: Value,
    y: Value,
    data: Value | None = None,
    *,
    kind: Kind,
) -> Value | None:
    op.require(data_size in DATA_SIZES, f"data size {data_size} is unknown")
    register = op.result_type if kind == Kind.READ else I32 if data is None else data.type
    item = item_type(register, DATA_SIZES[data_size][0])
    shape = _Shape(item, blocks, block_width, block_height, order == _TRANSPOSED, bool(vnni))
    return shape.transfer(op, shape.access(op, kind, predicate, base, width, height, pitch, x, y), data)


@semantics("lsc.load.2d.ugm.desc", kind=Kind.READ)
@semantics("lsc.load.2d.ugm.desc.transpose", kind=Kind.READ, transposed=True)
@semantics("lsc.load.2d.ugm.desc.vnni", kind=Kind.READ, vnni=True)
@semantics("lsc.store.2d.ugm.desc", kind=Kind.WRITE)
@semantics("lsc.prefetch.2d.ugm.desc", kind=Kind.PREFETCH)
def by_descriptor(
    op: Operation,
    predicate: Value,
    hints: Value,
    blocks: int,
    block_width: int,
    block_height: int,
    descriptor: Value,
    right: Value,
    down: Value,
    data: Value,
    *,
    kind: Kind,
    transposed: bool = False,
    vnni: bool = False,
) -> Value | None:
    """For a load, `data` is the result if the predicate is off; for a prefetch, only its type matters."""
    shape = _Shape(element(data.type), blocks, block_width, block_height, transposed, vnni)
    base = op.lane(op.view(descriptor, I64), 0)
    width, height, pitch, x, y = (op.lane(descriptor, index) for index in range(2, 7))
    access = shape.access(op, kind, predicate, base, width, height, pitch, op.add(x, right), op.add(y, down))
    loaded = shape.transfer(op, access, data)
    return None if loaded is None else op.select(op.lane(predicate, 0), loaded, data)
