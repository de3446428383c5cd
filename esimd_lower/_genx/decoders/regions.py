"""Reads and writes of a part of a vector."""

from esimd_lower._errors import require
from esimd_lower._genx.decoders.call import Call, Decoder
from esimd_lower._genx.operations import Region
from esimd_lower._ir import types


def _region(call: Call) -> list[Region]:
    vstride, width, stride = map(call.number, ("vstride", "width", "stride"))
    count, offset, mask = types.lanes(call.register), call["offset"], call.named.get("mask")
    require(width > 0 and count % width == 0, f"width {width} does not divide the {count} elements")
    require(offset.lanes in (1, count // width), f"{offset.lanes} offsets do not suit {count // width} rows")
    start = tuple(offset.integers or ()) or offset
    mask = None if mask and all(mask.integers or [0]) else mask
    return [Region(call["vector"], call.named.get("values"), count, vstride, width, stride, start, mask)]


DECODERS: dict[str, Decoder] = dict.fromkeys(("rdregioni", "rdregionf", "wrregioni", "wrregionf"), _region)
