"""Carries out loads and stores: one vector access where the lanes allow it, else lane by lane."""

from functools import partial

from esimd_lower._cpu.semantics.access import Access, Window
from esimd_lower._cpu.semantics.builder import (
    GENERIC,
    I32,
    I64,
    Builder,
    Type,
    Value,
    constant,
    element,
    integers,
    like,
    size_of,
    vector,
    zero,
)

_LARGEST_OFFSET = 2**32 - 1


def load(b: Builder, access: Access, mask: Value, window: Window | None) -> Value:
    whole = vector(access.element, access.lanes * access.count)
    start = pointers(b, window, b.lane(access.offsets, 0))

    def in_pieces() -> Value:
        if not access.is_block:
            parts = [element_lanes(b, access, mask, window, index) for index in range(access.count)]
            return b.join([b.gather(places, enabled, access.element) for places, enabled in parts])
        if window is None:
            return zero(whole)
        size = _usable_bytes(b, access, mask, window)
        return b.call_shared(("load_head", str(whole)), partial(_load_head, whole), start, size)

    def at_once() -> Value:
        return b.transposed(b.read(start, whole), access.lanes)

    return b.choose(_is_one_piece(b, access, mask, window), at_once, in_pieces)


def store(b: Builder, access: Access, mask: Value, window: Window | None, data: Value) -> None:
    start = pointers(b, window, b.lane(access.offsets, 0))

    def in_pieces() -> None:
        if not access.is_block:
            for index in range(access.count):
                part = b.pick(data, range(index * access.lanes, (index + 1) * access.lanes))
                b.scatter(*element_lanes(b, access, mask, window, index), part)
        elif window:
            b.call_shared(("store_head",), _store_head, start, _usable_bytes(b, access, mask, window), data)

    def at_once() -> None:
        b.write(start, b.transposed(data, access.count))

    b.choose(_is_one_piece(b, access, mask, window), at_once, in_pieces)


def pointers(b: Builder, window: Window | None, offsets: Value) -> Value:
    """Generic ones, since an address may be that of a private array."""
    if window is None:
        return b.inttoptr(offsets, like(offsets.type, GENERIC))
    return b.advance(window.base, b.resize(offsets, 64))


def element_lanes(
    b: Builder, access: Access, mask: Value, window: Window | None, index: int
) -> tuple[Value, Value]:
    """Pointers to each lane's element `index`, and the enabled lanes whose element is wholly in range."""
    offsets, before = access.offsets, index * size_of(access.element)
    if window is None:
        return pointers(b, None, b.add(offsets, constant(offsets.type, before))), mask
    end = before + size_of(access.element)
    limit = b.trunc(b.clamp(b.sub(window.size, I64(end - 1)), 0, _LARGEST_OFFSET), I32)
    inside = b.compare(offsets, "<", b.splat(limit, access.lanes))
    return b.advance(b.advance(window.base, before), b.resize(offsets, 64)), b.and_(mask, inside)


def _is_one_piece(b: Builder, access: Access, mask: Value, window: Window | None) -> Value:
    """Whether all lanes are on, consecutive and in range. Often the optimiser can tell."""
    first = b.lane(access.offsets, 0)
    total = access.lanes * access.lane_bytes
    steps = integers(element(access.offsets.type), range(0, total, access.lane_bytes))
    consecutive = b.compare(access.offsets, "==", b.add(b.splat(first, access.lanes), steps))
    answer = b.all(b.and_(mask, consecutive) if access.lanes > 1 else mask)
    if window:
        answer = b.and_(answer, b.compare(b.add(b.resize(first, 64), I64(total)), "<=", window.size))
    return answer


def _usable_bytes(b: Builder, access: Access, mask: Value, window: Window) -> Value:
    left = b.clamp(b.sub(window.size, b.resize(b.lane(access.offsets, 0), 64)), 0, access.lane_bytes)
    return b.select(b.lane(mask, 0), left, I64(0))


def _load_head(type_: Type, b: Builder, start: Value, size: Value) -> Value:
    buffer = b.scratch(size_of(type_))
    b.write(buffer, zero(type_))
    b.copy(buffer, start, size)
    return b.read(buffer, type_)


def _store_head(b: Builder, start: Value, size: Value, data: Value) -> None:
    buffer = b.scratch(size_of(data.type))
    b.write(buffer, data)
    b.copy(start, buffer, size)
