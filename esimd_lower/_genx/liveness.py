"""Which lanes of a value anything uses. It follows only what moves lanes, or computes each on its own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Function, Instruction, Value
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.loops import simple_loops

_ALL = -1
_LANEWISE = {"phi", "select", "freeze", "icmp", "fcmp", "fneg", "fadd", "fsub", "fmul", "fdiv"}
_LANEWISE |= {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "llvm.fma", "llvm.fmuladd"}
_LANEWISE |= {"zext", "sext", "trunc", "fpext", "fptrunc", "sitofp", "uitofp", "fptosi", "fptoui"}
_MOVES = {"bitcast", "shufflevector", "extractelement", "insertelement"}
_REGIONS = {"rdregioni", "rdregionf", "wrregioni", "wrregionf"}
_FOLLOWED = _LANEWISE | _MOVES | _REGIONS
_MOST_TRIPS = 32


class Moving(NamedTuple):
    """A region whose place follows from a short loop's counter. The back end unrolls such a loop."""

    counter: Value
    places: dict[int, list[int]]
    """Each lane's element, by the counter's value."""


def moving_regions(function: Function) -> dict[Instruction, Moving]:
    definitions, found = function.definitions(), {}
    for loop in simple_loops(function) if function.mentions("region") else ():
        counter, trips = loop.counter(definitions) or (None, range(0))
        if counter is None or len(trips) > _MOST_TRIPS:
            continue
        by_trip = {trip: Integers(definitions).assuming(counter, trip) for trip in trips}
        for item in (item for block in loop.blocks[1:] for item in block.instructions):
            region = decode_if_sound(Region, item) if item.operation in _REGIONS else None
            if region and isinstance(offset := region.offset, Value) and not region.is_indirect:
                places = {trip: _places(region, known, offset) for trip, known in by_trip.items()}
                if all(places.values()):
                    found[item] = Moving(counter, places)
    return found


def _places(region: Region, integers: Integers, offset: Value) -> list[int]:
    """Empty unless they are known, and inside the vector."""
    known = integers.of(offset)
    places = region._replace(offset=(known.least,)).known_indices() if known.least == known.most else None
    return places if places and 0 <= min(places) <= max(places) < region.vector.lanes else []


def unused_trips(write: Moving, used: int) -> list[int]:
    """Those in which it writes none of the `used` lanes."""
    return [trip for trip, places in write.places.items() if not used & _taken(places, _ALL)]


def live_lanes(
    instructions: Sequence[Instruction], moving: Mapping[Instruction, Moving]
) -> defaultdict[str, int]:
    """A bit for each lane, by the value's name. It is quickest if each value comes before its uses."""
    live = defaultdict[str, int](int)
    definitions = {item.result: item for item in instructions if item.operation in _FOLLOWED}
    pending = dict.fromkeys(item for item in instructions if item.opcode[0] != "#")
    while pending:
        item = pending.popitem()[0]
        is_followed = item.result in definitions
        if is_followed and not live[item.value.text]:
            continue
        if item in moving:
            needs = _needs_in_any_trip(item, moving[item], live[item.value.text])
        elif is_followed:
            needs = _needs(item, live[item.value.text])
        else:
            needs = ((value, _ALL) for value in item.operands)
        for value, lanes in needs:
            if value.is_local and (lanes := lanes & (1 << value.lanes) - 1) & ~live[value.text]:
                live[value.text] |= lanes
                if value.text in definitions:
                    pending.setdefault(definitions[value.text])
    return live


def _needs_in_any_trip(item: Instruction, region: Moving, used: int) -> Iterator[tuple[Value, int]]:
    vector, *others = item.operands
    if item.operation.startswith("wr"):
        yield vector, used
        yield others.pop(0), _ALL * (len(unused_trips(region, used)) < len(region.places))
    else:
        yield from ((vector, _taken(places, used)) for places in region.places.values())
    yield from ((value, _ALL) for value in others)


def _needs(item: Instruction, used: int) -> Iterator[tuple[Value, int]]:
    operands, lanes = item.operands, item.value.lanes
    is_region, moved = item.operation in _REGIONS, 0
    if item.operation in _LANEWISE or (item.opcode == "bitcast" and operands[0].lanes == lanes):
        yield from ((value, used if value.lanes == lanes else _ALL) for value in operands)
        return
    region = decode_if_sound(Region, item) if is_region else None
    if item.opcode == "bitcast":
        count = operands[0].lanes
        spans = (
            range(n * count // lanes, -(-(n + 1) * count // lanes)) for n in range(lanes) if used >> n & 1
        )
        yield operands[0], sum(1 << n for n in {n for span in spans for n in span})
        moved = 1
    elif item.opcode == "shufflevector":
        taken = _taken([lane.integer or 0 for lane in operands[2].elements or ()] or [0] * lanes, used)
        yield from ((operands[0], taken), (operands[1], taken >> operands[0].lanes))
        moved = 2
    elif (
        region
        and (places := region.known_indices())
        and 0 <= min(places) <= max(places) < region.vector.lanes
    ):
        if region.values is None:
            yield region.vector, _taken(places, used)
        else:
            yield region.vector, used if region.mask else used & ~_taken(places, _ALL)
            yield region.values, sum(1 << lane for lane, place in enumerate(places) if used >> place & 1)
        moved = 1 if region.values is None else 2
    elif item.opcode.endswith("element") and (index := operands[-1].integer) in range(operands[0].lanes):
        assert index is not None
        yield operands[0], 1 << index if len(operands) == 2 else used & ~(1 << index)
        yield operands[1], used >> index & 1
        moved = 2
    yield from ((value, _ALL) for value in operands[moved:])


def _taken(places: Sequence[int], used: int) -> int:
    return sum(1 << place for place in {place for lane, place in enumerate(places) if used >> lane & 1})
