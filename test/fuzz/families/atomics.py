"""Atomic updates: any of them on a work-item's own memory, and those that commute on shared counters."""

import operator

from fuzz.drawing import family
from fuzz.elements import F32, I16, I32, I64, U16, U32, U64
from fuzz.families.arithmetic import extreme
from fuzz.places import counter_place, lane_offsets, own_place
from fuzz.reference import COUNTER_BYTES, known, require
from fuzz.tree import Statement

_COUNTERS = 2
# Each has the number of its operands, and takes the old value before them.
_COMMUTING = {
    "add": (1, operator.add),
    "sub": (1, operator.sub),
    "inc": (0, lambda old: old + 1),
    "dec": (0, lambda old: old - 1),
    "bit_and": (1, operator.and_),
    "bit_or": (1, operator.or_),
    "bit_xor": (1, operator.xor),
    "min": (1, min),
    "max": (1, max),
}
_ON_INTEGERS = _COMMUTING | {
    "load": (0, lambda old: old),
    "store": (1, lambda old, new: new),
    "cmpxchg": (2, lambda old, new, expected: new if old == expected else old),
}
_ON_FLOATS = {
    "fadd": (1, operator.add),
    "fsub": (1, operator.sub),
    "fmin": (1, extreme(min)),
    "fmax": (1, extreme(max)),
}


def _update(draw, place, element, name, target):
    """The old values go to `target`, if there is one. Lanes must then not meet, as they have no order."""
    lanes = target.length if target else draw.length(32)
    count, function = (_ON_INTEGERS | _ON_FLOATS)[name]
    offsets = lane_offsets(draw, place, lanes, element.size, distinct=bool(target))
    if not offsets:
        return None

    def perform(item, starts, mask, *sources):
        enabled = [lane for lane, bit in enumerate(known(mask)) if bit]
        olds = list(item.values[target]) if target else [None] * lanes
        for lane in enabled:
            (olds[lane],) = place.read(item, starts[lane], element)
            inputs = [olds[lane], *(source[lane] for source in sources)]
            new = None if None in inputs else function(*map(element.value, inputs))
            place.write(item, starts[lane], element, [None if new is None else element.bits(new)])
        if target:
            require(len({starts[lane] for lane in enabled}) == len(enabled))
            item.values[target] = olds

    if name in ("min", "max"):
        name = ("s" if element.signed else "u") + name
    arguments = *(f"${2 + n}" for n in range(count)), "mask", place.hints(draw, "ATOMIC_HINTS")
    call = place.call("atomic_update", f"atomic_op::{name}, {element}, {lanes}", element, "$0", *arguments)
    template = f"{{ auto mask = $1; {f'{target}.merge({call}, mask)' if target else call}; }}"
    operands = offsets, draw.mask(lanes), *(draw.leaf(element, lanes) for _ in range(count))
    return Statement(template, operands, perform, target)


def _integer(draw, space):
    # The headers have no 64-bit atomics on surfaces, and dg2 has none on SLM.
    is_wide = space != "buffer" and (space != "slm" or draw.is_xe_hpc)
    return draw.pick(U32, I32, U32, I32, U16, I16, *[U64, I64] * is_wide)


@family("access", 3)
def own_atomic(draw):
    if draw.kernel.anonymous:
        return None
    place = own_place(draw)
    element = F32 if draw.chance(0.2) else _integer(draw, place.space)
    name = draw.pick(*(_ON_FLOATS if element.is_float else _ON_INTEGERS))
    return _update(draw, place, element, name, draw.variable(element, draw.length(32)))


@family("access", 2)
def shared_atomic(draw):
    size = COUNTER_BYTES // _COUNTERS
    number = draw.below(_COUNTERS)
    place = counter_place(draw, number * size, size)
    # Different operations do not commute, so each counter keeps to one.
    choice = _integer(draw, place.space), draw.pick("add", "add", "add", *_COMMUTING)
    element, name = draw.remembered.setdefault(("counter", place.space, number), choice)
    return _update(draw, place, element, name, None)
