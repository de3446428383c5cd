"""The values of a loop, as sums in the number of the trip."""

from collections.abc import Mapping
from typing import NamedTuple

from esimd_lower._ir import Instruction, Value, types
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.loops import Loop
from esimd_lower._ir.sums import Atom, Precision, Sum, Sums, Terms, Unsigned
from esimd_lower.passes.tuning.guards import Guard

TRIP = Value(types.I64, "trip")
"""Counts from zero."""

_SMALL = 1 << 29
"""Three numbers below this add up to no more than an `int`."""
_LONGEST_STEP = 1 << 16
DIVISIONS = ("sdiv", "udiv", "ashr", "lshr")

# For a counter on the left of a comparison that holds while the loop goes on.
_SWAPPED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge", "ne": "ne", "eq": "eq"}
_NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


class Steady(NamedTuple):
    """`start + step * trip`, where neither changes in the loop."""

    start: Sum
    step: Sum


class Counter(NamedTuple):
    """The loop goes on at least while it is below `end`."""

    start: Sum
    step: Sum
    end: Sum


class _Invariants(Sums):
    """What was computed before the loop stays one atom, or becomes another such atom plus a number."""

    def __init__(self, integers: Integers, loop: Loop, guessed: Mapping[Value, int]) -> None:
        super().__init__(integers)
        self._guessed = guessed
        self._stand_ins: dict[tuple[Terms, str, Precision], Sum] = {}
        self._varying = {TRIP.text, *(item.result for item in loop.instructions())}

    def varies(self, atom: Atom) -> bool:
        return (
            atom.text in self._varying if isinstance(atom, Value) else any(map(self.varies, atom.sum.atoms))
        )

    def through(self, step: Instruction, precision: Precision) -> Sum | None:
        found = None if step.value in self._guessed else super().through(step, precision)
        if (
            found is None
            or step.result in self._varying
            or len(found.atoms) < 2
            or types.is_vector(step.type)
        ):
            return found
        own = self.leaf(step.value, precision) or found
        return self._stand_ins.setdefault(
            (found.terms, step.type, precision), own.plus(-found.constant)
        ).plus(found.constant)

    def leaf(self, value: Value, precision: Precision) -> Sum | None:
        return Sum.of(self._guessed[value]) if value in self._guessed else super().leaf(value, precision)


class Trips(_Invariants):
    """A sum holds for the trips in which the counter is below its end, once `guard` has passed."""

    def __init__(self, integers: Integers, loop: Loop, guessed: Mapping[Value, int] = {}) -> None:
        """The guard tests that the `guessed` values are these positive numbers."""
        super().__init__(integers, loop, guessed)
        self._plain, self._loop = _Invariants(integers, loop, guessed), loop
        self._carried = {item.phi: item for item in loop.carried()}
        self.guard = Guard(self)
        for value, number in guessed.items():
            self.guard.require_below(Sum.of(value).plus(-number), value.bits, 1)
        self.counter: Counter | None = None
        self.counter = self._find_counter()

    def steady(self, value: Value, precision: Precision = 64) -> Steady | None:
        found = self.of_lanes(value, precision)
        return None if found is None else self.split(found)

    def split(self, whole: Sum) -> Steady | None:
        groups = whole.grouped(self.varies)
        return Steady(groups[()], groups.get((TRIP,), Sum())) if groups.keys() <= {(), (TRIP,)} else None

    def _find_counter(self) -> Counter | None:
        branch = self._loop.exits[0].instructions[-1]
        test = self.definitions.get(branch.operands[0].text) if branch.opcode == "br" else None
        if not test or test.opcode != "icmp" or test.operands[0].type not in (types.I32, types.I64):
            return None
        relation, bits = test.flags[-1][-2:], test.operands[0].bits
        if branch.labels[0] not in (block.label for block in self._loop.blocks):
            relation = _NEGATED[relation]
        counter, bound = (self.steady(value, bits) for value in test.operands)
        if counter and counter.step == Sum():
            counter, bound, relation = bound, counter, _SWAPPED[relation]
        if not counter or not bound or bound.step != Sum() or relation not in ("lt", "le", "ne"):
            return None
        if counter.step.number is not None and counter.step.constant <= 0:
            return None
        # Between such numbers, signed and unsigned comparisons agree, and no step can wrap.
        limits = (counter.start, _SMALL), (bound.start, _SMALL), (counter.step, _SMALL >> 5)
        if not all(self.guard.require_below(number, bits, limit) for number, limit in limits):
            return None
        return Counter(counter.start, counter.step, bound.start.plus(int(relation == "le")))

    def through(self, step: Instruction, precision: Precision) -> Sum | None:
        if carried := self._carried.get(step):
            if types.is_vector(step.type):
                return None
            stride = self._plain.of(carried.next, precision).minus(self._plain.of(step.value, precision))
            is_steady = not any(map(self.varies, stride.atoms))
            return self.of(carried.start, precision).plus(stride.times(Sum.of(TRIP))) if is_steady else None
        found = super().through(step, precision)
        if step.result not in self._varying or types.is_vector(step.type) or (found and self.split(found)):
            return found
        if step.opcode in ("sext", "zext") and step.operands[0].type == types.I32:
            return self.small(step.operands[0], may_be_negative=step.opcode == "sext") or found
        return (
            self._quotient(step)
            if step.opcode in DIVISIONS and step.type in (types.I32, types.I64)
            else found
        )

    def small(self, value: Value, *, may_be_negative: bool = False, divisor: int = 1) -> Sum | None:
        """Its very number, rounded down after dividing, if tests can show that it never wraps."""
        steady = self.steady(value, value.bits)
        if not steady or not self.counter or abs(steady.start.constant) >= _SMALL:
            return None
        start, step = steady
        if step.constant % divisor or (step.terms and (step.constant or divisor.bit_count() > 1)):
            return None
        peeled = start.constant // divisor * divisor if may_be_negative or start.constant >= 0 else 0
        rest = start.plus(-peeled)
        if not (self.require_reach(step, value.bits) and self.guard.require_below(rest, value.bits, _SMALL)):
            return None
        if step.terms:
            self.guard.require_multiple(step, divisor)
        return (
            _divided(rest, divisor).plus(peeled // divisor).plus(_divided(step, divisor).times(Sum.of(TRIP)))
        )

    def require_reach(self, step: Sum, bits: int) -> bool:
        """That all trips together take less than `_SMALL` of these steps, none of them back."""
        assert self.counter
        own, longest = self.counter.step, step.number
        if step == own or longest == 0:
            return True
        if longest is None:
            longest = _LONGEST_STEP
            self.guard.require_below(step, bits, longest)
        if longest < 0 or not own.number:
            return False
        distance = self.counter.end.minus(self.counter.start)
        return longest <= own.number or self.guard.require_below(distance, 32, _SMALL * own.number // longest)

    def _quotient(self, step: Instruction) -> Sum | None:
        number = step.operands[1].integer or 0
        divisor = number if step.opcode.endswith("div") else 1 << number if 0 < number < 29 else 0
        return self.small(step.operands[0], divisor=divisor) if 0 < divisor < _SMALL else None


def _divided(number: Sum, divisor: int) -> Sum:
    """Of one that a guard holds to be small."""
    if not number.terms:
        return Sum.of(number.constant // divisor)
    return number if number.value and divisor == 1 else Sum.of(Unsigned(number, 32, divisor))
