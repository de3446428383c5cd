"""Carries out loads and stores: one vector access where the lanes allow it, else lane by lane.

A lane that crosses the end of a surface is cut at its last byte. So the same bytes move whether a
block or a gather asks for them, and whatever the type of its elements.
"""

from collections.abc import Callable, Iterator
from functools import partial

from esimd_lower._cpu.semantics.access import Access, Window
from esimd_lower._cpu.semantics.builder import (
    GENERIC,
    I32,
    I64,
    Builder,
    Type,
    Value,
    element,
    integers,
    lanes,
    like,
    size_of,
    vector,
    zero,
)
from esimd_lower._cpu.semantics.spilled import Spilled

_LARGEST_OFFSET = 2**32 - 1


def load(b: Builder, access: Access, mask: Value, window: Window | None) -> Value:
    whole = vector(access.element, access.lanes * access.count)

    def at_once(start: Value) -> Value:
        return b.transposed(b.read(start, whole), access.lanes)

    def by_lane(enabled: Value) -> Value:
        if access.lanes == 1:  # it is off, or it would be one piece
            return zero(whole)
        return b.join([b.gather(places, enabled, access.element) for places in _columns(b, access, window)])

    def by_byte(*place: Value) -> Value:
        data = b.call_shared(("load_cut", str(whole)), partial(_load_cut, whole), *place)
        return b.transposed(data, access.lanes)

    return _fastest(b, access, mask, window, at_once, by_lane, by_byte)


def store(b: Builder, access: Access, mask: Value, window: Window | None, data: Value) -> None:
    def at_once(start: Value) -> None:
        b.write(start, b.transposed(data, access.count))

    def by_lane(enabled: Value) -> None:
        for index, places in enumerate(_columns(b, access, window) if access.lanes > 1 else ()):
            b.scatter(places, enabled, b.pick(data, range(index * access.lanes, (index + 1) * access.lanes)))

    def by_byte(*place: Value) -> None:
        b.call_shared(("store_cut",), _store_cut, b.transposed(data, access.count), *place)

    _fastest(b, access, mask, window, at_once, by_lane, by_byte)


def pointers(b: Builder, window: Window | None, offsets: Value) -> Value:
    """Generic ones, since an address may be that of a private array."""
    if window is None:
        return b.inttoptr(offsets, like(offsets.type, GENERIC))
    return b.advance(window.base, b.resize(offsets, 64))


def inside(b: Builder, access: Access, mask: Value, window: Window | None, size: int) -> Value:
    """The enabled lanes whose first `size` bytes are in range."""
    if window is None:
        return mask
    limit = b.trunc(b.clamp(b.sub(window.size, I64(size - 1)), 0, _LARGEST_OFFSET), I32)
    return b.and_(mask, b.compare(access.offsets, "<", b.splat(limit, access.lanes)))


def _fastest(
    b: Builder,
    access: Access,
    mask: Value,
    window: Window | None,
    at_once: Callable[[Value], Value],
    by_lane: Callable[[Value], Value],
    by_byte: Callable[..., Value],
) -> Value:
    """Take the first way that applies. Often the optimiser can tell which."""
    first = b.lane(access.offsets, 0)
    whole = inside(b, access, mask, window, access.lane_bytes)
    steps = integers(element(first.type), range(0, access.lanes * access.lane_bytes, access.lane_bytes))
    consecutive = b.compare(access.offsets, "==", b.add(b.splat(first, access.lanes), steps))

    def in_pieces() -> Value:
        if window is None or access.lane_bytes == 1:
            return by_lane(whole)
        touching = inside(b, access, mask, window, 1)
        place = (window.base, window.size, access.offsets, b.resize(touching, 8))
        none_is_cut = b.all(b.compare(touching, "==", whole))
        return b.choose(none_is_cut, lambda: by_lane(whole), lambda: by_byte(*place))

    is_one_piece = b.all(b.and_(whole, consecutive) if access.lanes > 1 else whole)
    return b.choose(is_one_piece, lambda: at_once(pointers(b, window, first)), in_pieces)


def _columns(b: Builder, access: Access, window: Window | None) -> Iterator[Value]:
    """Pointers to the first element of each lane, then to the second, and so on."""
    starts = pointers(b, window, access.offsets)
    return (b.advance(starts, index * size_of(access.element)) for index in range(access.count))


def _load_cut(type_: Type, b: Builder, *place: Value) -> Value:
    data = Spilled(b, zero(type_))
    _each_lane(b, data, lanes(type_), lambda memory, register, size: b.copy(register, memory, size), *place)
    return data.whole()


def _store_cut(b: Builder, data: Value, *place: Value) -> None:
    _each_lane(b, Spilled(b, data), lanes(data.type), b.copy, *place)


def _each_lane(
    b: Builder,
    data: Spilled,
    elements: int,
    copy: Callable[[Value, Value, Value], None],
    base: Value,
    size: Value,
    offsets: Value,
    enabled: Value,
) -> None:
    """Call `copy` with each enabled lane's place in memory and in `data`, and its bytes that are in range."""
    count = elements // lanes(offsets.type)
    with (
        b.repeat(lanes(offsets.type)) as (lane, _),
        b.if_then(b.compare(b.extract_element(enabled, lane), "!=", 0)),
    ):
        offset = b.resize(b.extract_element(offsets, lane), 64)
        kept = b.extreme("<", b.sub(size, offset), count * data.lane_bytes)
        copy(b.advance(base, offset), data.place(b.mul(lane, I32(count))), kept)
