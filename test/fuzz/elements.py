"""Element types. A lane is held as its bits, or as None where a GPU may give more than one answer."""

import math
import struct
from dataclasses import dataclass


@dataclass(frozen=True)
class Integer:
    name: str
    size: int
    signed: bool
    is_float = False

    def __str__(self):
        return self.name

    @property
    def width(self):
        return 8 * self.size

    @property
    def promoted(self):
        return I32 if self.size < 4 else self

    def value(self, bits):
        return bits - (1 << self.width) if self.signed and bits >> (self.width - 1) else bits

    def bits(self, value):
        return value & ((1 << self.width) - 1)

    def clamp(self, value):
        if value != value:
            return 0
        lowest = -(1 << (self.width - 1)) if self.signed else 0
        return int(max(lowest, min(value, lowest + (1 << self.width) - 1)))

    def literal(self, bits):
        return f"{bits}u" if self is U32 else f"{self}({bits:#x})"


@dataclass(frozen=True)
class Float:
    name: str
    size: int
    precision: int
    least_exponent: int
    code: str
    """For `struct`. A bfloat16 is the upper half of a float."""
    is_float = True
    non_finite_results = 0

    def __str__(self):
        return self.name

    def value(self, bits):
        return struct.unpack(self.code, bits.to_bytes(self.size, "little").rjust(self._packed, b"\0"))[0]

    def bits(self, value):
        """Rounds to nearest, ties to even. The bits of a computed NaN are not promised."""
        if value and math.isfinite(value):
            value = self._rounded(value)
        Float.non_finite_results += not math.isfinite(value)
        if value != value:
            return None
        return int.from_bytes(struct.pack(self.code, value)[-self.size :], "little")

    def literal(self, bits):
        return f"{self}({self.value(bits)!r}f)"

    @property
    def _packed(self):
        return struct.calcsize(self.code)

    def _rounded(self, value):
        if isinstance(value, int):
            dropped = max(0, abs(value).bit_length() - self.precision)
            kept, rest = divmod(value, 1 << dropped)
            value = float(kept + (2 * rest + kept % 2 > 1 << dropped) << dropped)
        if self is F64:
            return value
        exponent = math.frexp(value)[1]
        step = max(exponent - 1, self.least_exponent) - self.precision + 1
        steps = round(math.ldexp(value, -step))
        overflows = abs(steps).bit_length() + step > 2 - self.least_exponent
        return math.copysign(math.inf if overflows else math.ldexp(steps, step), value)


INTEGERS = U8, I8, U16, I16, U32, I32, U64, I64 = tuple(
    Integer(f"{letter}{8 * size}", size, letter == "i") for size in (1, 2, 4, 8) for letter in "ui"
)
FLOATS = F16, BF16, F32, F64 = (
    Float("f16", 2, 11, -14, "<e"),
    Float("bf16", 2, 8, -126, "<f"),
    Float("f32", 4, 24, -126, "<f"),
    Float("f64", 8, 53, -1022, "<d"),
)
MASK = Integer("mask", 2, False)


def regroup(lanes, width, new_width):
    """The same bits as lanes of another width, lowest first."""
    if new_width <= width:
        shifts, ones = range(0, width, new_width), (1 << new_width) - 1
        return [None if lane is None else lane >> shift & ones for lane in lanes for shift in shifts]
    count = new_width // width
    groups = (lanes[start : start + count] for start in range(0, len(lanes), count))
    return [
        None if None in group else sum(lane << (width * place) for place, lane in enumerate(group))
        for group in groups
    ]
