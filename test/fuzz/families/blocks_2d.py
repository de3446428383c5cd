"""2D blocks of a surface in the work-item's slab. They may hang over any of its edges."""

from fuzz.drawing import family
from fuzz.elements import BF16
from fuzz.families.values import assign
from fuzz.places import own_place
from fuzz.reference import known, require
from fuzz.tree import Expression, Statement


class Surface:
    def __init__(self, draw, element):
        self.place, self.element = own_place(draw, "usm"), element
        self.pitch = draw.pick(64, 64, 80, 128)
        self.width = draw.pick(64, self.pitch, max(64, self.pitch - 8))
        self.height = 1 + draw.below(self.place.size // self.pitch)
        self.step = max(1, 4 // element.size)
        self.corner = (
            draw.index(self.width // element.size // self.step, self.step),
            draw.index(self.height + 1),
        )

    def __str__(self):
        sizes = f"{self.width - 1}, {self.height - 1}, {self.pitch - 1}"
        return f"{self.place.pointer(self.element)}, {sizes}, int($0) - {self.step}, int($1) - 1"

    def payload(self, width, height):
        """The register that a raw send gives for one block."""
        address = f"u64({self.place.pointer(self.element)})"
        fields = [f"u32({address})", f"u32({address} >> 32)", self.width - 1, self.height - 1, self.pitch - 1]
        fields += [f"$0 - {self.step}", "$1 - 1", width - 1 | height - 1 << 8]
        return f"simd<u32, 16> block; {' '.join(f'block[{n}] = {x};' for n, x in enumerate(fields))}"

    def offsets(self, left, top, cells):
        """The byte offset of each (row, column) of a block, or None if it is outside."""
        require(known(left)[0] % self.step == 0 and known(top)[0] < 256 and left[0] < 256)
        places = (
            (top[0] - 1 + row, (left[0] - self.step + column) * self.element.size) for row, column in cells
        )
        return [
            y * self.pitch + x if 0 <= y < self.height and 0 <= x < self.width else None for y, x in places
        ]


def _descriptor(element, opcode):
    return opcode | (element.size.bit_length() - 1) << 9 | 1 << 25


def _width(draw, element, most=64):
    return draw.pick(*[size // element.size for size in (4, 8, 16, 32, 64) if element.size <= size <= most])


@family("access", 2)
def load_2d(draw):
    if not draw.is_xe_hpc or draw.is_crowd:
        return None
    element = draw.element()
    form = draw.pick("plain", "transposed" if element.size >= 4 else "transformed")
    blocks = 1 if form == "transposed" or element.size == 8 else draw.pick(1, 2)
    if form == "transposed":
        width, height = draw.pick(1, 2, 4), 8 if element.size == 8 else draw.pick(2, 4, 8, 16)
        cells = [(row, column) for column in range(width) for row in range(height)]
    else:
        packed = 4 // element.size if form == "transformed" else 1
        width = _width(draw, element, 16 if form == "transformed" else 64 // blocks)
        # The headers misplace a second block if the size of the first is no power of two.
        height = packed * draw.pick(1, 2, 4, *[3] * (blocks == 1))
        cells = [
            (row + within, block * width + column)
            for block in range(blocks)
            for row in range(0, height, packed)
            for column in range(width)
            for within in range(packed)
        ]
    surface = Surface(draw, element)

    def compute(item, left, top):
        require(form != "transposed" or element.size < 8 or known(left)[0] >= surface.step)
        offsets = surface.offsets(left, top, cells)
        return [0 if offset is None else surface.place.read(item, offset, element)[0] for offset in offsets]

    flags = f"{form == 'transposed'}, {form == 'transformed'}".lower()
    template = f"load_2d<{element}, {width}, {height}, {blocks}, {flags}>({surface})"
    target = draw.variable(element, len(cells))
    if blocks == 1 and draw.chance(0.3):
        registers, bits = -(-len(cells) * element.size // 64), f"u{8 * element.size}"
        descriptor = _descriptor(element, 3) | (form == "transformed") << 7 | (form == "transposed") << 15
        old = f"simd<{bits}, {registers * 64 // element.size}>()"
        call = f"xs::raw_send({old}, block, 0u, {descriptor | registers << 20:#x}u, 0, 15, 1, {registers})"
        loaded = f"bits_as<{element}>(from_rows<{bits}, {len(cells)}, {len(cells)}>({call}))"

        def perform(item, left, top):
            item.values[target] = compute(item, left, top)

        template = f"{{ {surface.payload(width, height)} {target} = {loaded}; }}"
        return Statement(template, surface.corner, perform, target)
    return assign(target, Expression(element, len(cells), template, surface.corner, compute))


@family("access", 2)
def store_2d(draw):
    if not draw.is_xe_hpc or draw.is_crowd or draw.kernel.anonymous:
        return None
    # The headers' store converts a bfloat16 to an integer by its value.
    element = draw.element(lambda element: element is not BF16)
    width, height = _width(draw, element), draw.pick(1, 2, 3, 4)
    cells = [(row, column) for row in range(height) for column in range(width)]
    surface = Surface(draw, element)

    def perform(item, left, top, lanes):
        for offset, lane in zip(surface.offsets(left, top, cells), lanes, strict=True):
            if offset is not None:
                surface.place.write(item, offset, element, [lane])

    operands = *surface.corner, draw.leaf(element, len(cells))
    if draw.chance(0.3):
        registers, bits = -(-len(cells) * element.size // 64), f"u{8 * element.size}"
        data = f"in_rows<{bits}, {len(cells)}, 64>(bits_as<{bits}>($2))"
        call = f"xs::raw_sends(block, {data}, 0u, {_descriptor(element, 7):#x}u, 0, 15, 1, {registers})"
        return Statement(f"{{ {surface.payload(width, height)} {call}; }}", operands, perform)
    return Statement(f"store_2d<{element}, {width}, {height}>({surface}, $2);", operands, perform)
