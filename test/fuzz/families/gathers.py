"""Loads and stores with an offset for each lane."""

from fuzz.drawing import cast, family
from fuzz.elements import U64
from fuzz.places import lane_offsets, own_place
from fuzz.reference import known, require
from fuzz.tree import Expression, Statement


def _message(draw, element, length, *, distinct):
    """The place, the elements for each lane, and the lanes' offsets."""
    place = own_place(draw)
    counts = [n for n in (1, 1, 1, 1, 2, 3, 4) if length % n == 0 and (n == 1 or element.size >= 4)]
    count = draw.pick(*counts)
    if length // count > 33:
        return place, count, None
    offsets = lane_offsets(draw, place, length // count, count * element.size, distinct=distinct)
    return place, count, cast(offsets, U64) if offsets and place.is_pointer and draw.chance(0.2) else offsets


@family("leaf", 3)
def gather(draw, element, length):
    place, count, offsets = _message(draw, element, length, distinct=False)
    if not offsets:
        return None
    lanes = offsets.length

    def compute(item, starts, mask=(1,) * lanes, otherwise=None):
        result = list(otherwise or [None] * length)
        for lane, enabled in enumerate(known(mask)):
            if enabled:
                result[lane::lanes] = place.read(item, starts[lane], element, count)
        return result

    def call(*arguments):
        parameters = f"{element}, {length}, {count}"
        return place.call("gather", parameters, element, "$0", *arguments, place.hints(draw, "LOAD_HINTS"))

    if draw.chance(0.5):
        return Expression(element, length, call(), (offsets,), compute)
    # Without a pass-through value, the lanes that are masked off hold anything.
    template = f"es::merge({call('$1')}, $2, $1)" if count == 1 and draw.chance(0.5) else call("$1", "$2")
    return Expression(
        element, length, template, (offsets, draw.mask(lanes), draw.leaf(element, length)), compute
    )


@family("access", 9)
def scatter(draw):
    if draw.kernel.anonymous:
        return None
    element, length = draw.element(), draw.length(64)
    place, count, offsets = _message(draw, element, length, distinct=True)
    if not offsets:
        return None
    lanes = offsets.length

    def perform(item, starts, values, mask=(1,) * lanes):
        enabled = [lane for lane, bit in enumerate(known(mask)) if bit]
        for lane in enabled:
            place.write(item, starts[lane], element, values[lane::lanes])
        written = {starts[lane] + n * element.size for lane in enabled for n in range(count)}
        require(len(written) == len(enabled) * count)

    masks = [draw.mask(lanes)] if draw.chance(0.5) else []
    arguments = "$1", "$2" * len(masks), place.hints(draw, "STORE_HINTS")
    template = place.call("scatter", f"{element}, {length}, {count}", element, "$0", *arguments)
    return Statement(f"{template};", (offsets, draw.vector(element, length), *masks), perform)
