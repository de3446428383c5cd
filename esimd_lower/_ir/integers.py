"""The one analysis of integers: the range and the bits that a value has, whatever happens at run time.

It trusts no flag such as `nsw`, so it holds where C++ overflows too. `sums.py` builds on it.
"""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.values import Value

ANY_ALIGNMENT = 1 << 32

Bits = tuple[int, int]
"""A mask of the known bits, and those of them that are set."""

_ARITHMETIC = ("add", "sub", "mul", "shl", "lshr", "ashr", "udiv", "urem", "and", "or", "xor")
_FOLLOWED = {*_ARITHMETIC, "zext", "sext", "trunc", "ptrtoint", "select", "phi"}


def lowest_bit(number: int) -> int:
    """The largest power of two that divides `number`."""
    return min(number & -number, ANY_ALIGNMENT) or ANY_ALIGNMENT


class Known(NamedTuple):
    """What holds for every lane. The bounds read it as signed."""

    width: int
    least: int
    most: int
    bits: Bits

    @property
    def zeros(self) -> int:
        return self.bits[0] & ~self.bits[1]

    @property
    def largest(self) -> int:
        """Read as unsigned."""
        return self.most if self.least >= 0 else (1 << self.width) - 1 & ~self.zeros

    @property
    def alignment(self) -> int:
        return lowest_bit(~self.zeros)

    def fits(self, width: int, *, signed: bool) -> bool:
        half = 1 << width - 1
        return -half <= self.least and self.most < half if signed else self.largest < 2 * half

    def joined(self, other: "Known") -> "Known":
        """Of either."""
        bits = combined("phi", self.bits, other.bits, self.width)
        return Known(self.width, min(self.least, other.least), max(self.most, other.most), bits)


def _known(width: int, bounds: tuple[int, int] | None = None, bits: Bits = (0, 0)) -> Known:
    """Bounds that do not fit mean that it may wrap. Bounds and bits then sharpen each other."""
    half, (mask, ones) = 1 << width - 1, bits
    least, most = bounds if bounds and -half <= bounds[0] <= bounds[1] < half else (-half, half - 1)
    if least >= 0 or mask & ~ones & half:
        least, most = max(least, ones), min(most, half - 1 & ~(mask & ~ones))
        mask |= 2 * half - (1 << most.bit_length())
    return Known(width, least, most, (mask, ones))


def _multiple_of(alignment: int, width: int) -> Bits:
    return min(alignment, 1 << width) - 1, 0


class Integers:
    """Answers for the values of one function. Where it cannot tell, it gives the answer that proves least."""

    def __init__(self, definitions: Mapping[str, Instruction], aligned: Mapping[Value, int] = {}) -> None:
        """`aligned` is what some values are known to be multiples of."""
        self.definitions = definitions
        self._known = {
            value: _known(value.bits, None, _multiple_of(size, value.bits)) for value, size in aligned.items()
        }

    def assuming(self, value: Value, number: int) -> "Integers":
        """The answers if a value were this number."""
        other, every = Integers(self.definitions), (1 << value.bits) - 1
        other._known[value] = Known(value.bits, number, number, (every, number & every))
        return other

    def of(self, value: Value) -> Known:
        if value not in self._known:
            self._solve(value)
        return self._known[value]

    def without_wrapping(self, step: Instruction) -> tuple[int, int] | None:
        """The bounds of an `add`, `sub`, `mul` or `shl` that is exact when its operands count as signed."""
        left, right = map(self.of, step.operands)
        bounds, half = _bounds(step.opcode, left, right), 1 << left.width - 1
        return bounds if bounds and -half <= bounds[0] and bounds[1] < half else None

    def _inputs(self, value: Value) -> list[Value]:
        step = self.definitions.get(value.text)
        return step.operands[step.opcode == "select" :] if step and step.opcode in _FOLLOWED else []

    def _solve(self, root: Value) -> None:
        """A loop is taken to keep what holds on entry to it, and that is weakened until it does."""
        order, seen, path = [], {root}, [(root, iter(self._inputs(root)))]
        has_cycle = False
        while path:
            value = next((item for item in path[-1][1] if item not in self._known), None)
            if value is None:
                if self._inputs(value := path.pop()[0]):
                    order.append(value)
                else:
                    self._known[value] = _of_leaf(value)
            elif value in seen:
                has_cycle = True
            else:
                seen.add(value)
                path.append((value, iter(self._inputs(value))))
        while any([self._update(value) for value in order]) and has_cycle:
            pass
        for value in order:  # unreachable code may define a value by itself
            self._known.setdefault(value, _known(value.bits))

    def _update(self, value: Value) -> bool:
        step, old = self.definitions[value.text], self._known.get(value)
        inputs = [self._known.get(item) for item in self._inputs(value)]
        ready = [item for item in inputs if item]
        if len(ready) < (1 if step.opcode == "phi" else len(inputs)):
            return False
        new = _result(step.opcode, value.bits, ready)
        if old and (new := old.joined(new)) != old and step.opcode == "phi":
            sign = new.zeros & 1 << new.width - 1
            new = _known(new.width, None, (_multiple_of(new.alignment, new.width)[0] | sign, 0))
        self._known[value] = new
        return new != old


def _of_leaf(value: Value) -> Known:
    width, every = value.bits, (1 << value.bits) - 1
    if (numbers := value.integers) is None:
        return _known(width)
    signed = {-number if width == 1 else number for number in numbers}
    return functools.reduce(Known.joined, (Known(width, n, n, (every, n & every)) for n in signed))


def _bounds(opcode: str, left: Known, right: Known) -> tuple[int, int] | None:
    """Of the result if it had all the bits that it needs."""
    if opcode == "add":
        return left.least + right.least, left.most + right.most
    if opcode == "sub":
        return left.least - right.most, left.most - right.least
    ends = [(a, b) for a in (left.least, left.most) for b in (right.least, right.most)]
    if opcode == "mul":
        results = [a * b for a, b in ends]
    elif opcode in ("shl", "ashr", "lshr") and 0 <= right.least <= right.most < left.width:
        ends = [(a, b) for a in (0, left.largest) for _, b in ends] if opcode == "lshr" else ends
        results = [a << b if opcode == "shl" else a >> b for a, b in ends]
    elif opcode in ("and", "urem", "udiv"):
        results = [0, left.largest if opcode == "udiv" else min(left.largest, right.largest)]
    else:
        return None
    return min(results), max(results)


def _result(opcode: str, width: int, inputs: list[Known]) -> Known:
    left, every = inputs[0], (1 << width) - 1
    if opcode in ("phi", "select"):
        return functools.reduce(Known.joined, inputs)
    if opcode not in _ARITHMETIC:
        bounds = (max(left.least, 0), left.largest) if opcode == "zext" else (left.least, left.most)
        return _known(width, bounds, (left.bits[0] & every, left.bits[1] & every))
    right = inputs[1]
    if opcode in ("and", "or", "xor", "add", "lshr") or (opcode == "shl" and right.least == right.most):
        bits = combined(opcode, left.bits, right.bits, width)
    else:
        factors = {
            "mul": left.alignment * right.alignment,
            "sub": min(left.alignment, right.alignment),
            "shl": left.alignment,
        }
        bits = _multiple_of(factors.get(opcode, 1), width)
    return _known(width, _bounds(opcode, left, right), bits)


def combined(opcode: str, left: Bits, right: Bits, width: int) -> Bits:
    """Of the result of an instruction. For `select` and `phi`, it is either operand."""
    every, (known, ones), (other_known, other_ones) = (1 << width) - 1, left, right
    zeros, other_zeros = known & ~ones, other_known & ~other_ones
    if opcode in ("shl", "lshr"):
        if other_known != every or other_ones >= width:
            return 0, 0
        if opcode == "shl":
            return ~(~known << other_ones) & every, ones << other_ones & every
        return ~((every & ~known) >> other_ones) & every, ones >> other_ones
    if opcode == "and":
        return zeros | other_zeros | ones & other_ones, ones & other_ones
    if opcode == "or":
        return zeros & other_zeros | ones | other_ones, ones | other_ones
    known &= other_known
    if opcode == "xor":
        return known, (ones ^ other_ones) & known
    if opcode == "add":  # a carry is known where the least and the largest sum agree on it
        least, largest = ones + other_ones, (every & ~zeros) + (every & ~other_zeros)
        known &= ~(least ^ largest)
        return known, least & known
    known &= ~(ones ^ other_ones)
    return known, ones & known
