"""Regions. Lanes outside the vector read no particular value, and are dropped when written."""

from collections.abc import Sequence

from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, integers, zero
from esimd_lower._semantics.spilled import Spilled


def span_bytes(region: Region) -> int:
    """From the first element that one start covers to the last."""
    steps = region.steps
    return (max(steps) - min(steps) + 1) * region.vector.bits // 8


def indices(emit: Emitter, region: Region) -> Value:
    """Each lane's element, as a signed i32."""
    if not isinstance(region.offset, Value):
        return integers(types.I32, region.known_indices() or ())
    starts = emit.resize(emit.as_vector(region.offset), 32, signed=region.is_signed)
    starts = emit.ashr(starts, (region.vector.bits // 8).bit_length() - 1)
    return emit.add(emit.shuffle(starts, region.rows), integers(types.I32, region.steps))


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
    if region.is_indirect:
        inside = emit.and_(enabled_lanes(emit, region), emit.compare(places, "<", vector.lanes))
        # Lanes that are off use the room before the vector, which costs less than a branch for each.
        pointers, everywhere = spilled.place(emit.select(inside, places, -1)), emit.splat(TRUE, region.lanes)
        if region.values is None:
            return emit.gather(pointers, everywhere, zero(types.vector(region.lanes, vector.element)))
        emit.scatter(pointers, everywhere, emit.as_vector(region.values))
        return spilled.whole()
    steps = region.steps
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
