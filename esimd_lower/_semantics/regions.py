"""Regions. Lanes outside the vector read no particular value, and are dropped when written."""

from collections.abc import Sequence

from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, integers, zero
from esimd_lower._semantics.spilled import Spilled

_LARGEST_SIGNED_OFFSET = 2**15


def _is_indirect(region: Region) -> bool:
    """Then each row has its own start, and `vstride` is unused."""
    return (region.offset.lanes if isinstance(region.offset, Value) else len(region.offset)) > 1


def _rows(region: Region) -> list[int]:
    """For each lane, the number of its start."""
    return (
        [lane // region.width for lane in range(region.lanes)] if _is_indirect(region) else [0] * region.lanes
    )


def _steps(region: Region) -> list[int]:
    """Each lane's distance from its start."""
    row_step, width = 0 if _is_indirect(region) else region.vstride, region.width
    return [lane // width * row_step + lane % width * region.stride for lane in range(region.lanes)]


def _is_signed(region: Region) -> bool:
    """A 16-bit offset is negative unless the vector is long enough for it to point inside."""
    return region.vector.size <= _LARGEST_SIGNED_OFFSET


def span_bytes(region: Region) -> int:
    """From the first element that one start covers to the last."""
    steps = _steps(region)
    return (max(steps) - min(steps) + 1) * region.vector.bits // 8


def known_indices(region: Region) -> list[int] | None:
    """Each lane's element, if the offset is constant."""
    if isinstance(region.offset, Value):
        return None
    size = max(region.vector.bits // 8, 1)
    starts = [(offset if _is_signed(region) else offset % 2**16) // size for offset in region.offset]
    return [starts[row] + step for row, step in zip(_rows(region), _steps(region), strict=True)]


def indices(emit: Emitter, region: Region) -> Value:
    """Each lane's element, as a signed i32."""
    if not isinstance(region.offset, Value):
        return integers(types.I32, known_indices(region) or ())
    starts = emit.resize(emit.as_vector(region.offset), 32, signed=_is_signed(region))
    starts = emit.ashr(starts, (region.vector.bits // 8).bit_length() - 1)
    return emit.add(emit.shuffle(starts, _rows(region)), integers(types.I32, _steps(region)))


def enabled_lanes(emit: Emitter, region: Region) -> Value:
    return emit.spread(region.mask or TRUE, region.lanes)


def in_registers(emit: Emitter, region: Region, known: Sequence[int]) -> Value:
    """A region with a constant offset is made of shuffles."""
    vector = emit.as_vector(region.vector)
    inside = [index if 0 <= index < vector.lanes else vector.lanes for index in known]
    return emit.shuffle(vector, inside) if region.values is None else _place(emit, region, vector, inside)


def in_memory(emit: Emitter, region: Region, home: Value | None) -> Value:
    """`home` holds the vector, with `span_bytes` of room on either side. Without one it is copied there."""
    vector, places = emit.as_vector(region.vector), indices(emit, region)
    if home is None:
        home = emit.offset(emit.scratch(vector.size + 2 * span_bytes(region)), span_bytes(region))
        emit.write(home, vector)
    spilled = Spilled(emit, vector, home)
    if _is_indirect(region):
        inside = emit.and_(enabled_lanes(emit, region), emit.compare(places, "<", vector.lanes))
        # Lanes that are off use the room before the vector, which costs less than a branch for each.
        pointers, everywhere = spilled.place(emit.select(inside, places, -1)), emit.splat(TRUE, region.lanes)
        if region.values is None:
            return emit.gather(pointers, everywhere, zero(types.vector(region.lanes, vector.element)))
        emit.scatter(pointers, everywhere, emit.as_vector(region.values))
        return spilled.whole()
    steps = _steps(region)
    lowest = min(steps)
    length, positions = max(steps) - lowest + 1, [step - lowest for step in steps]
    start = emit.clamp(emit.add(emit.lane(places, 0), lowest), -length, vector.lanes)
    span = spilled.get(start, length)
    if region.values is None:
        return emit.shuffle(span, positions)
    spilled.set(start, _place(emit, region, span, positions))
    return spilled.whole()


def _place(emit: Emitter, region: Region, old: Value, places: Sequence[int]) -> Value:
    """`old` with each enabled lane of the region at its place. Of lanes with one place, the last wins."""
    assert region.values
    new, total = emit.as_vector(region.values), old.lanes
    layers: list[dict[int, int]] = []  # index -> lane; under a mask, an overwritten lane may still show
    for lane, index in enumerate(places):
        if index < total:
            if not layers or (region.mask and index in layers[-1]):
                layers.append({})
            layers[-1][index] = lane
    for layer in layers:
        sources = [layer.get(index, len(places)) for index in range(total)]
        spread = emit.shuffle(new, sources)
        if region.mask:
            spread = emit.select(emit.shuffle(enabled_lanes(emit, region), sources), spread, old)
        old = emit.shuffle(old, (index + total * (index in layer) for index in range(total)), spread)
    return old
