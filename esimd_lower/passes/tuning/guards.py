"""Tests at run time, for what cannot be proven."""

import functools

from esimd_lower._ir import Emitter, Value
from esimd_lower._ir.halves import halves
from esimd_lower._ir.integers import lowest_bit
from esimd_lower._ir.sums import Sum, Sums
from esimd_lower._ir.values import TRUE, i32
from esimd_lower.passes.workarounds.opaque import opaque_constant


class Guard:
    def __init__(self, sums: Sums) -> None:
        self._sums = sums
        self._cleared: dict[tuple[Sum, int], int] = {}
        """By a sum and its width: the bits that must be zero."""
        self._distances: list[tuple[Sum, Sum]] = []

    def __len__(self) -> int:
        """About as many as it takes instructions."""
        return len(self._cleared) + 3 * len(self._distances)

    def require_below(self, number: Sum, bits: int, limit: int) -> bool:
        """From zero up to the power of two that is at most `limit`. False if that cannot be."""
        limit = 1 << limit.bit_length() >> 1
        if not number.terms:
            return number.constant % (1 << bits) < limit
        known = self._sums.integers.of(value) if (value := number.value) else None
        if not (known and known.least >= 0 and known.most < limit):
            self._clear(number, bits, -limit)
        return limit > 0

    def require_multiple(self, number: Sum, alignment: int) -> None:
        """Of each term. The constant is the caller's to look at."""
        for product, factor in number.terms:
            if self._sums.alignment(((product, factor),)) < alignment:
                self._clear(Sum(((product, 1),)), 32, alignment // lowest_bit(factor) - 1)

    def require_apart(self, distance: Sum, least: Sum) -> None:
        """In either direction. It looks at 32 bits, and so may fail without need."""
        self._distances.append((distance, least))

    def _clear(self, number: Sum, bits: int, mask: int) -> None:
        self._cleared[number, bits] = self._cleared.get((number, bits), 0) | mask

    def emit(self, emit: Emitter) -> Value:
        by_mask: dict[int, list[Value]] = {}
        for (number, bits), mask in self._cleared.items():
            value = number.emit(emit, max(bits, 32))
            if bits == 64:
                value, high = halves(emit, value)
                by_mask.setdefault(-1, []).append(high)
            by_mask.setdefault(mask, []).append(value)
        # InstCombine would test all 64 bits of a pointer if it could read the mask.
        faults = [
            emit.and_(functools.reduce(emit.or_, values), opaque_constant(emit, i32(mask)))
            for mask, values in by_mask.items()
        ]
        tests = [emit.compare(functools.reduce(emit.or_, faults), "==", 0)] if faults else []
        for distance, least in self._distances:
            tests.append(
                emit.compare(distance.plus(least).emit(emit, 32), ">=", least.times(2).emit(emit, 32))
            )
        return functools.reduce(emit.and_, tests) if tests else TRUE
