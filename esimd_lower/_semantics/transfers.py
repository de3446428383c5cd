"""Carries out loads and stores: one vector access where the lanes allow it, else lane by lane.

A lane that crosses the end of a surface is cut at its last byte. So the same bytes move whether a block or a
gather asks for them, and whatever the type of its elements. Data is in the order of the registers: the first
element of every lane, then the second of every lane, and so on.
"""

from collections.abc import Callable, Iterator

from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, integers, zero
from esimd_lower._semantics.access import Access, Window, inside, pointers, window_of
from esimd_lower._semantics.spilled import Spilled


def load(emit: Emitter, op: MemoryOp, access: Access) -> Value:
    """Lanes that are off read zero."""
    lanes, window = access.offsets.lanes, window_of(emit, op)
    whole, nothing = types.vector(lanes * op.elements, op.element), zero(types.vector(lanes, op.element))

    def at_once(start: Value) -> Value:
        return emit.transposed(emit.read(start, whole), lanes)

    def by_lane(enabled: Value) -> Value:
        if lanes == 1:  # it is off, or it would be one piece
            return zero(whole)
        if window is None and _has_narrow_offsets(op):
            return _gather_near(emit, op, enabled)
        everywhere = emit.splat(TRUE, lanes)
        columns = (
            emit.gather(item, everywhere, nothing) for item in _columns(emit, op, access, window, enabled)
        )
        return emit.join([emit.select(enabled, column, nothing) for column in columns])

    def by_byte(cut: Window, offsets: Value, enabled: Value) -> Value:
        return emit.transposed(emit.call_shared(_load_cut, whole, cut, offsets, enabled), lanes)

    return _fastest(emit, op, access, window, at_once, by_lane, by_byte)


def _has_narrow_offsets(op: MemoryOp) -> bool:
    return op.base is not None and (op.place.bits, op.scale, op.displacement, op.elements) == (32, 1, 0, 1)


def _gather_near(emit: Emitter, op: MemoryOp, enabled: Value) -> Value:
    """x86 gathers fastest by one base and signed 32-bit indices. It has no gather of narrower elements."""
    assert op.base
    base, offsets, found = emit.resize(op.base, 64), op.place, zero(types.vector(enabled.lanes, op.element))
    if op.lane_bytes >= 4:
        start, steps = emit.add(base, 2**31), emit.resize(emit.xor(offsets, -(2**31)), 64, signed=True)
        return emit.gather(emit.offset(emit.as_pointer(start, types.PRIVATE), steps), enabled, found)
    start, pairs = (
        emit.as_pointer(base, types.PRIVATE),
        emit.view(emit.padded(offsets, types.round_up(offsets.lanes, 2)), types.I64),
    )
    spare, nothing = emit.scratch(op.lane_bytes), found
    for lane in range(offsets.lanes):
        offset = emit.and_(emit.lshr(emit.lane(pairs, lane // 2), 32 * (lane % 2)), 2**32 - 1)
        place = emit.select(emit.lane(enabled, lane), emit.offset(start, offset), spare)
        found = emit.insert(found, emit.read(place, op.element), lane)
    return emit.select(enabled, found, nothing)


def store(emit: Emitter, op: MemoryOp, access: Access, data: Value) -> None:
    lanes, window = access.offsets.lanes, window_of(emit, op)

    def at_once(start: Value) -> None:
        emit.write(start, emit.transposed(data, op.elements))

    def by_lane(enabled: Value) -> None:
        for index, places in enumerate(_columns(emit, op, access, window, enabled) if lanes > 1 else ()):
            column = emit.shuffle(data, range(index * lanes, (index + 1) * lanes))
            emit.scatter(places, emit.splat(TRUE, lanes), column)

    def by_byte(cut: Window, offsets: Value, enabled: Value) -> None:
        emit.call_shared(_store_cut, emit.transposed(data, op.elements), cut, offsets, enabled)

    _fastest(emit, op, access, window, at_once, by_lane, by_byte)


def _fastest(
    emit: Emitter,
    op: MemoryOp,
    access: Access,
    window: Window | None,
    at_once: Callable[[Value], Value | None],
    by_lane: Callable[[Value], Value | None],
    by_byte: Callable[[Window, Value, Value], Value | None],
) -> Value:
    """Take the first way that applies. Often the optimiser can tell which."""
    lanes, size = access.offsets.lanes, op.lane_bytes
    first, whole = emit.lane(access.offsets, 0), inside(emit, access, window, size)

    def in_pieces() -> Value | None:
        if window is None or size == 1:
            return by_lane(whole)
        touching = inside(emit, access, window, 1)

        def cut() -> Value | None:
            return by_byte(window, access.offsets, emit.resize(touching, 8))

        none_is_cut = emit.all(emit.compare(touching, "==", whole))
        return emit.choose(none_is_cut, lambda: by_lane(whole), cut) if lanes > 1 else cut()

    in_one_piece = emit.all(whole)
    if lanes > 1:
        offsets = op.place if window is None and _has_narrow_offsets(op) else access.offsets
        start = emit.lane(offsets, 0)
        consecutive = emit.add(
            emit.splat(start, lanes), integers(offsets.element, range(0, lanes * size, size))
        )
        in_one_piece = emit.all(emit.and_(whole, emit.compare(offsets, "==", consecutive)))
        if offsets is not access.offsets:  # they are added in 64 bits, so they must not wrap in 32
            in_one_piece = emit.and_(in_one_piece, emit.compare(start, "<", (1 << 32) - (lanes - 1) * size))
    return emit.choose(in_one_piece, lambda: at_once(pointers(emit, window, first)), in_pieces)


def _columns(
    emit: Emitter, op: MemoryOp, access: Access, window: Window | None, enabled: Value
) -> Iterator[Value]:
    """Pointers to the first element of each lane, then to the second, and so on.

    Lanes that are off point to spare memory, which costs less than a branch for each lane.
    """
    spare = emit.splat(emit.scratch(op.lane_bytes), enabled.lanes)
    starts = emit.select(enabled, pointers(emit, window, access.offsets), spare)
    return (emit.offset(starts, index * op.element_bytes) for index in range(op.elements))


def _load_cut(emit: Emitter, type: str, window: Window, offsets: Value, enabled: Value) -> Value:
    data = Spilled(emit, zero(type))
    for memory, register, size in _each_lane(emit, data, types.lanes(type), window, offsets, enabled):
        emit.copy_bytes(register, memory, size)
    return data.whole()


def _store_cut(emit: Emitter, data: Value, window: Window, offsets: Value, enabled: Value) -> None:
    for memory, register, size in _each_lane(emit, Spilled(emit, data), data.lanes, window, offsets, enabled):
        emit.copy_bytes(memory, register, size)


def _each_lane(
    emit: Emitter, data: Spilled, elements: int, window: Window, offsets: Value, enabled: Value
) -> Iterator[tuple[Value, Value, Value]]:
    """Inside a loop over the enabled lanes: the place in memory and in `data`, and the bytes in range."""
    count = elements // offsets.lanes
    with (
        emit.counting(offsets.lanes) as lane,
        emit.only_if(emit.compare(emit.extract(enabled, lane), "!=", 0)),
    ):
        offset = emit.resize(emit.extract(offsets, lane), 64)
        kept = emit.extreme("<", emit.sub(window.size, offset), count * data.lane_bytes)
        yield emit.offset(window.start, offset), data.place(emit.mul(lane, count)), kept
