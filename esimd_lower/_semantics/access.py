"""Where a memory operation goes. Both the checks and the code that carries it out start from this."""

from functools import reduce
from typing import NamedTuple

from esimd_lower._genx.intrinsics import SLM_SURFACE
from esimd_lower._genx.operations import Block2D, MemoryOp, Space
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, i32, i64, integers
from esimd_lower._native import abi
from esimd_lower._semantics import state


class Geometry(NamedTuple):
    """A block of a 2D surface. Each is an i64, and sizes are true ones, not the encoded size - 1."""

    base: Value
    width: Value
    """In bytes."""
    height: Value
    pitch: Value
    """In bytes."""
    left: Value
    """The block's first column, in bytes; it may be negative."""
    skipped: Value
    """Bytes at the start of each of the block's rows that lie left of the surface."""
    size: Value
    """Of the whole block, in bytes."""


class Access(NamedTuple):
    """A block has one lane, and a 2D block one for each row."""

    offsets: Value
    """Unsigned 32-bit offsets into a surface or SLM, or 64-bit addresses."""
    mask: Value
    """The rows of a 2D block that lie outside its surface are off."""
    bytes: Value
    """Of each lane; an i64."""
    geometry: Geometry | None = None


class Window(NamedTuple):
    """The memory of a surface, or SLM."""

    start: Value
    size: Value


def locate(emit: Emitter, op: MemoryOp) -> Access:
    if op.block:
        return (_locate_in_image if op.block.is_media else _locate_block)(emit, op, op.block)
    bits = 64 if op.space is Space.GLOBAL else 32
    offsets = emit.as_vector(emit.resize(op.place, bits))
    if op.base:
        offsets = emit.add(offsets, emit.splat(emit.resize(op.base, bits), offsets.lanes))
    offsets = emit.add(emit.mul(offsets, op.scale), op.displacement)
    size = emit.resize(op.copied_bytes, 64) if op.copied_bytes else i64(op.lane_bytes)
    return Access(offsets, emit.spread(op.mask or TRUE, offsets.lanes), size)


def _locate_block(emit: Emitter, op: MemoryOp, block: Block2D) -> Access:
    base, sizes, x, y = op.place, block.surface, block.x, block.y
    if not sizes:
        dwords = emit.view(op.place, types.I32)
        base, sizes = (
            emit.lane(emit.view(op.place, types.I64), 0),
            tuple(emit.lane(dwords, n) for n in (2, 3, 4)),
        )
        x, y = emit.add(emit.lane(dwords, 5), x), emit.add(emit.lane(dwords, 6), y)
    width, height, pitch = (emit.add(emit.resize(size, 64), 1) for size in sizes)
    base, left = emit.resize(base, 64), emit.mul(emit.resize(x, 64, signed=True), op.element_bytes)
    row_bytes = emit.mul(
        emit.mul(emit.resize(block.blocks, 64), emit.resize(block.width, 64)), op.element_bytes
    )
    skipped = emit.clamp(emit.negate(left), 0, row_bytes)
    kept = emit.sub(emit.clamp(emit.sub(width, left), skipped, row_bytes), skipped)

    def each_row(value: Value) -> Value:
        return emit.splat(value, block.most_rows)

    numbers, count = integers(types.I64, range(block.most_rows)), emit.resize(block.height, 64)
    rows = emit.add(each_row(emit.resize(y, 64, signed=True)), numbers)
    addresses = emit.add(each_row(emit.add(base, emit.add(left, skipped))), emit.mul(rows, each_row(pitch)))
    touches = emit.and_(emit.lane(op.mask or TRUE, 0), emit.compare(kept, ">", 0))
    mask = emit.and_(each_row(touches), emit.compare(rows, "<", each_row(height)))
    mask = emit.and_(mask, emit.compare(numbers, "<", each_row(count)))
    return Access(
        addresses, mask, kept, Geometry(base, width, height, pitch, left, skipped, emit.mul(row_bytes, count))
    )


def _locate_in_image(emit: Emitter, op: MemoryOp, block: Block2D) -> Access:
    """The part of a media block that lies inside. In registers, a row is padded to a power of two."""
    assert op.surface
    index = emit.extreme("<", op.surface, abi.SURFACES - 1)
    surface = state.place(emit, abi.LAUNCH, state.launch(emit), "surfaces", index)
    row_bytes, rows, pitch = (
        state.read(emit, abi.SURFACE, surface, name) for name in ("row_bytes", "rows", "pitch")
    )
    width, stated = emit.and_(block.width, 0xFFFF), emit.lshr(block.width, 16)
    padded = reduce(
        lambda size, power: emit.select(emit.compare(width, ">", power), i32(2 * power), size),
        (4, 8, 16, 32),
        i32(4),
    )
    fitting = emit.udiv(i32(op.elements), padded)
    height = emit.select(emit.compare(stated, "==", 0), fitting, emit.extreme("<", stated, fitting))
    left, right = (
        emit.clamp(emit.resize(x, 64, signed=True), 0, emit.resize(row_bytes, 64))
        for x in (block.x, emit.add(block.x, width))
    )

    def each_row(value: Value) -> Value:
        return emit.splat(emit.resize(value, 32), block.most_rows)

    numbers, kept = integers(types.I32, range(block.most_rows)), emit.sub(right, left)
    ys = emit.add(each_row(block.y), numbers)
    mask = emit.and_(emit.compare(numbers, "<", each_row(height)), emit.compare(ys, "<", each_row(rows)))
    mask = emit.and_(mask, emit.splat(emit.compare(kept, ">", 0, signed=True), block.most_rows))
    return Access(emit.add(each_row(left), emit.mul(ys, each_row(pitch))), mask, kept)


def is_in_slm(emit: Emitter, op: MemoryOp) -> Value:
    assert op.surface
    return emit.compare(op.surface, "==", SLM_SURFACE)


def window_of(emit: Emitter, op: MemoryOp) -> Window | None:
    """None if the operation goes by address. An index that names no buffer has an empty window."""
    if op.space is Space.GLOBAL:
        return None
    slm = Window(state.of_item(emit, "slm"), state.slm_size(emit))
    if op.space is Space.SLM or not op.surface:
        return slm
    index, in_slm = emit.extreme("<", op.surface, abi.SURFACES - 1), is_in_slm(emit, op)
    surface = state.place(emit, abi.LAUNCH, state.launch(emit), "surfaces", index)
    start, size = (state.read(emit, abi.SURFACE, surface, member) for member in ("start", "size"))
    start = emit.as_pointer(start, types.PRIVATE)
    return Window(emit.select(in_slm, slm.start, start), emit.select(in_slm, slm.size, size))


def pointers(emit: Emitter, window: Window | None, offsets: Value) -> Value:
    if window is None:
        return emit.as_pointer(offsets, types.PRIVATE)
    return emit.offset(window.start, emit.resize(offsets, 64))


def inside(emit: Emitter, access: Access, window: Window | None, size: int) -> Value:
    """The enabled lanes whose first `size` bytes are in range."""
    if window is None:
        return access.mask
    limit = emit.resize(emit.clamp(emit.sub(window.size, size - 1), 0, 2**32 - 1), 32)
    return emit.and_(access.mask, emit.compare(access.offsets, "<", emit.splat(limit, access.offsets.lanes)))
