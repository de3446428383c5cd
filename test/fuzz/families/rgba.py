"""Gathers and scatters of pixels. Each has four dwords, of which some channels are moved."""

from fuzz.drawing import family
from fuzz.elements import U32
from fuzz.places import lane_offsets, own_place
from fuzz.reference import known, require
from fuzz.tree import Statement

_PIXEL_BYTES = 16


class _Pixels:
    def __init__(self, draw, channels, *, distinct):
        self.place, self.channels = own_place(draw), channels
        self.lanes = (
            draw.pick(8, 16) if len(channels) <= 2 else 8
        )  # so that no new length of vector is needed
        self.length = self.lanes * len(channels)
        self.offsets = lane_offsets(draw, self.place, self.lanes, _PIXEL_BYTES, distinct=distinct)

    def call(self, function, *arguments):
        place, listed = self.place, ", ".join(arguments)
        channels = f"rgba_channel_mask::{''.join('RGBA'[channel] for channel in reversed(self.channels))}"
        if place.route == "slm":
            return place.call(function, f"u32, {self.lanes}, {channels}", U32, "$0", listed)
        if place.is_pointer:
            return place.call(function, f"{channels}, u32, {self.lanes}", U32, "$0", listed)
        *values, mask = arguments
        accessor = "Buffer" if place.space == "buffer" else "sycl::local_accessor<u8>"
        return place.call(
            function, f"{channels}, {accessor}, {self.lanes}, u32", U32, "$0", *values, "0", mask
        )

    def slots(self, starts, mask):
        """Where each dword that is moved lies: in the vector, and in memory."""
        for lane in (lane for lane, bit in enumerate(known(mask)) if bit):
            require(starts[lane] is not None)
            for row, channel in enumerate(self.channels):
                yield row * self.lanes + lane, starts[lane] + 4 * channel


@family("access", 1)
def rgba_gather(draw):
    pixels = _Pixels(draw, sorted(draw.random.sample(range(4), 1 + draw.below(4))), distinct=False)
    if not pixels.offsets:
        return None
    target = draw.variable(U32, pixels.length)

    def perform(item, starts, mask):
        lanes = list(item.values[target])
        for slot, offset in pixels.slots(starts, mask):
            (lanes[slot],) = pixels.place.read(item, offset, U32)
        item.values[target] = lanes

    merge = f"{target}.merge({pixels.call('gather_rgba', 'mask')}, mask.replicate<{len(pixels.channels)}>())"
    operands = pixels.offsets, draw.mask(pixels.lanes)
    return Statement(f"{{ simd_mask<{pixels.lanes}> mask = $1; {merge}; }}", operands, perform, target)


@family("access", 1)
def rgba_scatter(draw):
    pixels = _Pixels(draw, range(1 + draw.below(4)), distinct=True)  # a write starts at red, and has no gap
    if draw.kernel.anonymous or not pixels.offsets:
        return None

    def perform(item, starts, values, mask):
        slots = list(pixels.slots(starts, mask))
        require(len({offset for _, offset in slots}) == len(slots))
        for slot, offset in slots:
            pixels.place.write(item, offset, U32, [values[slot]])

    operands = pixels.offsets, draw.leaf(U32, pixels.length), draw.mask(pixels.lanes)
    return Statement(f"{pixels.call('scatter_rgba', '$1', '$2')};", operands, perform)
