"""Loads and stores of consecutive elements."""

from fuzz.drawing import cast, family
from fuzz.elements import U32
from fuzz.families.control import sequence
from fuzz.families.values import assign
from fuzz.places import block_offset, own_place
from fuzz.reference import known
from fuzz.tree import SCALAR, Expression, Statement, number, vector

_LSC_UNITS = (1, 2, 3, 4, 8, 16, 32, 64)


def _form(draw, place, element, length):
    """One of the headers' ways to move this block, and the alignment that it needs."""
    size, unit = element.size * length, max(4, element.size)
    forms = [] if place.route == "slm" else [("copy", element.size)]
    if size in (16, 32, 64, 128) or (place.space != "buffer" and size % 4 == 0):
        forms += [("legacy", 16)] * 2
    longest = 256 if draw.kernel.device == "dg2" else 512  # bytes, by the headers' documentation
    if size % unit == 0 and size // unit in _LSC_UNITS and size <= longest:
        forms += [("predicated", unit), *[("hinted", unit)] * (place.space != "slm")]
    return draw.pick(*forms) if forms else (None, 1)


def _copy_arguments(place, element):
    if place.is_pointer:
        return place.pointer(element, "$0")
    return f"{'buffer' if place.space == 'buffer' else 'shared'}, $0 + {place.start_text}"


def _offset(draw, place, size, alignment, offset_for):
    return offset_for(alignment) if offset_for else block_offset(draw, place, size, alignment)


def load(draw, place, element, length, offset_for=None):
    """`offset_for` gives an offset with the alignment that it is asked for."""
    form, alignment = _form(draw, place, element, length)
    offset = _offset(draw, place, element.size * length, alignment, offset_for)
    if not form or not offset:
        return None

    def compute(item, start, predicate=(1,), otherwise=None):
        return place.read(item, start[0], element, length, alignment) if known(predicate)[0] else otherwise

    operands = (offset,)
    if form == "predicated":
        operands += draw.mask(1), draw.leaf(element, length)
    last = {"legacy": "ALIGNED", "hinted": "LOAD_HINTS", "predicated": "$1, $2"}.get(form)
    template = place.call("block_load", f"{element}, {length}", element, "$0", last)
    if form == "copy":
        template = f"{vector(element, length)}({_copy_arguments(place, element)})"
    return Expression(element, length, template, operands, compute)


def store(draw, place, value, offset_for=None):
    element, length = value.element, value.length
    form, alignment = _form(draw, place, element, length)
    offset = _offset(draw, place, element.size * length, alignment, offset_for)
    if not form or not offset:
        return None

    def perform(item, start, lanes, predicate=(1,)):
        if known(predicate)[0]:
            place.write(item, start[0], element, lanes, alignment)

    operands = (offset, value, draw.mask(1)) if form == "predicated" else (offset, value)
    last = {"legacy": "ALIGNED", "hinted": "STORE_HINTS", "predicated": "$2"}.get(form)
    template = place.call("block_store", f"{element}, {length}", element, "$0", "$1", last)
    if form == "copy":
        template = f"$1.copy_to({_copy_arguments(place, element)})"
    return Statement(f"{template};", operands, perform)


def _usual_block(draw):
    """A block that the kernel comes back to: an optimiser has most to gain, and to get wrong, there."""
    if "block" not in draw.remembered or draw.chance(0.1):
        draw.remembered["block"] = own_place(draw), draw.variable(), number(16 * draw.below(3))
    place, like, offset = draw.remembered["block"]
    fits = like.element.size * like.length + 32 <= place.size and not (
        draw.in_call and place.space == "buffer"
    )
    return (place, like, lambda alignment: offset) if fits else (own_place(draw), like, None)


def fill_slm(draw):
    place, length = own_place(draw, "slm"), draw.kernel.slab_bytes // 4
    template = place.call("block_store", f"u32, {length}", U32, "0u", "$0", "ALIGNED")
    return Statement(f"{template};", (draw.input(U32, length),), lambda item, x: place.write(item, 0, U32, x))


@family("leaf", 3)
def block_load(draw, element, length):
    return load(draw, own_place(draw), element, length)


@family("access", 3)
def block_store(draw):
    if draw.kernel.anonymous:
        return None
    return store(draw, own_place(draw), draw.vector(draw.element(), draw.length()))


@family("access", 8)
def reload(draw):
    place, like, offset_for = _usual_block(draw)
    value = load(draw, place, like.element, like.length, offset_for)
    return value and assign(draw.variable(like.element, like.length), value)


@family("access", 8)
def overwrite(draw):
    if draw.kernel.anonymous:
        return None
    place, like, offset_for = _usual_block(draw)
    return store(draw, place, draw.leaf(like.element, like.length), offset_for)


@family("access", 3)
def inner_load(draw):
    """A load of some of the bytes that the statement before it has read or written."""
    place, outer, inner = own_place(draw), draw.variable(), draw.variable()
    outer, inner = sorted((outer, inner), key=lambda item: -item.element.size * item.length)
    start, room = 16 * draw.below(2), outer.element.size * outer.length - inner.element.size * inner.length
    if not room or start + outer.element.size * outer.length > place.size:
        return None
    if draw.kernel.anonymous or draw.chance(0.6):
        whole = load(draw, place, outer.element, outer.length, lambda alignment: number(start))
        first = whole and assign(outer, whole)
    else:
        first = store(draw, place, outer.read(), lambda alignment: number(start))

    def inside(alignment):
        return number(start + draw.below(room // alignment + 1) * alignment)

    part = load(draw, place, inner.element, inner.length, inside)
    return first and part and sequence(first, assign(inner, part))


@family("scalar", 4)
def scalar_load(draw):
    place, element = own_place(draw), draw.integer()
    if place.route == "local accessor":
        template = f"*({element} *)&shared[{place.start_text} + $0]"
    elif place.is_pointer:
        template = f"*{place.pointer(element, '$0')}"
    else:
        template = place.call("scalar_load", element, element, "$0")
    offset = block_offset(draw, place, element.size, element.size)
    loaded = Expression(
        element, SCALAR, f"({template})", (offset,), lambda item, at: place.read(item, at[0], element)
    )
    return cast(loaded, U32)


@family("access", 2)
def scalar_store(draw):
    if draw.kernel.anonymous:
        return None
    place, element = own_place(draw), draw.integer()
    if place.route == "local accessor":
        template = f"*({element} *)&shared[{place.start_text} + $0] = $1;"
    elif place.is_pointer:
        template = f"*{place.pointer(element, '$0')} = $1;"
    else:
        template = place.call("scalar_store", element, element, "$0", "$1") + ";"
    operands = block_offset(draw, place, element.size, element.size), cast(draw.scalar(), element)
    return Statement(template, operands, lambda item, at, value: place.write(item, at[0], element, value))
