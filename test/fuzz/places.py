"""Where a memory access goes, and by which route. The reference refuses one that strays from its place."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

from fuzz.drawing import cast, remainder, scaled, subtracted
from fuzz.elements import U8, U16, U32
from fuzz.reference import INPUT_BYTES, SLABS_START, require
from fuzz.tree import constant, lanewise, steps

_BUSY_BYTES = 128
"""Accesses keep to the start of a slab if they can, so that they overlap."""


@dataclass(frozen=True)
class Place:
    space: str
    route: str
    """`pointer`, `moved pointer`, `accessor`, `local accessor` or `slm`."""
    start_text: str
    start: Callable
    size: int

    @property
    def is_pointer(self):
        return self.space == "usm"

    def pointer(self, element, offset="0"):
        return f"({element} *)(usm + {self.start_text} + {offset})"

    def call(self, function, parameters, element, offset, *arguments):
        """C++ that calls one of the functions that take a byte offset, or a vector of them."""
        leading = {
            "pointer": [f"({element} *)usm", f"{offset} + {self.start_text}"],
            "moved pointer": [f"({element} *)(usm + {self.start_text})", offset],
            "accessor": ["buffer", f"{offset} + {self.start_text}"],
            "local accessor": ["shared", f"{offset} + {self.start_text}"],
            "slm": [f"{offset} + (slm_start + {self.start_text})"],
        }[self.route]
        prefix = "slm_" if self.route == "slm" else ""
        return f"{prefix}{function}<{parameters}>({', '.join(filter(None, [*leading, *arguments]))})"

    def hints(self, draw, name):
        """Cache hints make the headers choose an LSC message."""
        return name if self.space != "slm" and draw.chance(0.4) else ""

    def read(self, item, offset, element, count=1, alignment=1):
        start = self._address(item, offset, element, count, alignment)
        return [item.memories[self.space].read(start + n * element.size, element.size) for n in range(count)]

    def write(self, item, offset, element, lanes, alignment=1):
        start = self._address(item, offset, element, len(lanes), alignment)
        for n, bits in enumerate(lanes):
            item.memories[self.space].write(start + n * element.size, element.size, bits)

    def _address(self, item, offset, element, count, alignment):
        require(offset is not None and offset + count * element.size <= self.size)
        require(offset % max(alignment, element.size) == 0)
        return self.start(item) + offset


def _space_and_route(draw, spaces):
    # The back end needs to trace a surface to a kernel's argument, which a call prevents.
    space = draw.pick(*[s for s in spaces if s != "buffer" or not draw.in_call])
    has_accessor = draw.kernel.slm == "local_accessor"
    routes = {
        "usm": ["pointer", "moved pointer"],
        "buffer": ["accessor"],
        "slm": ["slm", *["local accessor"] * 2 * has_accessor],
    }
    return space, draw.pick(*routes[space])


def own_place(draw, space=None):
    """The work-item's slab. Those of an anonymous kernel share one, and must only read it."""
    kernel = draw.kernel
    space, route = _space_and_route(draw, [space] if space else draw.spaces)
    size, group_size = kernel.slab_bytes, kernel.launch.group_size
    if space == "slm":
        return Place(space, route, "own_slm", lambda item: item.slab * size, size)
    if kernel.anonymous:
        return Place(space, route, f"{SLABS_START}u", lambda item: SLABS_START, size)

    def start(item):
        return SLABS_START + (item.group_number * group_size + item.slab) * size

    return Place(space, route, "own", start, size)


def counter_place(draw, offset, size):
    """Memory that every work-item of the launch may update."""
    space, route = _space_and_route(draw, [space for space in draw.spaces if space != "slm"])
    return Place(space, route, f"{INPUT_BYTES + offset}u", lambda item: INPUT_BYTES + offset, size)


def block_offset(draw, place, size, alignment):
    """None if the block is too large."""
    if size > place.size:
        return None
    room = min(place.size, max(_BUSY_BYTES, size + 32)) - size
    return draw.index(1 if draw.chance(0.3) else room // alignment + 1, alignment)


def lane_indices(draw, lanes, limit, *, distinct):
    """A vector of numbers below `limit`, which is at least `lanes` if they must be distinct."""
    form = draw.pick("listed", "strided", "rotated", "rotated", "data", "data")
    spacing = limit // lanes
    if form == "listed" and lanes <= 33:
        choose = draw.random.sample if distinct else draw.random.choices
        return constant(U32, lanes, choose(range(limit), k=lanes))
    if form == "strided" and spacing:
        step = draw.pick(1, 1, spacing, 1 + draw.below(spacing))
        first = draw.index(limit - step * (lanes - 1))
        return lanewise(U32, "($0 + $1)", [steps(U32, lanes, 0, step), first], operator.add)
    if form == "rotated":
        first = remainder(draw.scalar(), 256)
        return remainder(lanewise(U32, "($0 + $1)", [steps(U32, lanes, 0, 1), first], operator.add), limit)
    data = cast(draw.leaf(draw.pick(U8, U16, U32, U32), lanes), U32)
    if not distinct:
        return remainder(data, limit)
    descending = steps(U32, lanes, (lanes - 1) * spacing, -spacing)
    return lanewise(U32, "($0 + $1)", [descending, remainder(data, max(spacing, 1))], operator.add)


def lane_offsets(draw, place, lanes, size, *, distinct):
    """Byte offsets for lanes of `size` bytes each, or None if they do not fit."""
    if lanes * size > place.size:
        return None
    slots = min(place.size // size, max(_BUSY_BYTES // size, lanes * draw.pick(1, 2)))
    offsets = scaled(lane_indices(draw, lanes, slots, distinct=distinct), size)
    return subtracted((slots - 1) * size, offsets) if draw.chance(0.1) else offsets
