"""The model that all gathers and scatters share, and the operands that all LSC messages do."""

import numpy as np

from semantics import values

LSC_SPACES = {"surface": "bti", "slm": "slm", "address": "stateless"}
# Code: bytes in memory, the register's type, and how far up in it the data lies.
LSC_DATA = {
    1: (1, "u1", 0),
    2: (2, "u2", 0),
    3: (4, "u4", 0),
    4: (8, "u8", 0),
    5: (1, "u4", 0),
    6: (2, "u4", 0),
}
LSC_DATA[7] = (2, "u4", 16)
_LSC_COUNTS = [None, 1, 2, 3, 4, 8, 16, 32, 64]


def gather(memory, offsets, mask, size, elements, slot, old=None, shift=0):
    """A register with each lane's first element, then each lane's second, and so on."""
    found = [memory.read(offset + index * size, size) << shift for index in elements for offset in offsets]
    found, enabled = values.wrapped(found, slot), np.tile(mask, len(elements))
    return np.ma.array(found, mask=~enabled) if old is None else np.where(enabled, found, old.view(slot))


def scatter(memory, offsets, mask, size, elements, data, shift=0):
    for index, row in zip(elements, data.view(f"u{data.itemsize}").reshape(-1, len(offsets)), strict=True):
        for offset, number in zip(offsets[mask], row[mask].tolist(), strict=True):
            memory.write(offset + index * size, size, number >> shift)


def lsc_operands(memory, mask, opcode, data_code, count, offsets, scale=1, displacement=0, order=1):
    """`offsets` are the final ones. Scaled, they must be multiples of `scale` once displaced."""
    located = memory.locate(np.asarray(offsets) - displacement)
    settings = f"i8 {opcode}, i8 2, i8 2, i16 {scale}, i32 {displacement}, i8 {data_code}"
    settings += f", i8 {_LSC_COUNTS.index(count)}, i8 {order}, i8 0"
    return [mask, *settings.split(", "), located // scale]
