"""Integers and addresses as polynomials, from which distances, steps and alignments can be read."""

import enum
import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from esimd_lower._ir import flow, types
from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.integers import ANY_ALIGNMENT, Integers, lowest_bit
from esimd_lower._ir.values import Value, constant

_MAX_DEPTH = 48
_MOST_TERMS = 12


class Unsigned(NamedTuple):
    """The low bits of a sum, read as unsigned, and divided."""

    sum: "Sum"
    bits: int
    divisor: int = 1


Atom = Value | Unsigned
"""A scalar value is read as signed, and a pointer as its address."""
Product = tuple[Atom, ...]
Terms = tuple[tuple[Product, int], ...]


class Exact(enum.StrEnum):
    """Asks for the very number, where a count of bits asks only for those. Named by its proving flag."""

    SIGNED = "nsw"
    UNSIGNED = "nuw"


Precision = int | Exact


class Sum(NamedTuple):
    """Lane N holds `constants[N]` plus the terms, which are products with their factors."""

    terms: Terms = ()
    constants: tuple[int, ...] = (0,)

    @classmethod
    def of(cls, item: Atom | int) -> "Sum":
        return cls((), (item,)) if isinstance(item, int) else cls((((item,), 1),))

    @classmethod
    def collected(cls, terms: Iterable[tuple[Product, int]], constants: tuple[int, ...] = (0,)) -> "Sum":
        factors: dict[Product, int] = {}
        for product, factor in terms:
            factors[product] = factors.get(product, 0) + factor
        shift = factors.pop((), 0)
        kept = [item for item in factors.items() if item[1]]
        return cls(tuple(sorted(kept, key=_in_order)), tuple(n + shift for n in constants))

    @property
    def constant(self) -> int:
        return self.constants[0]

    @property
    def number(self) -> int | None:
        return None if self.terms else self.constant

    @property
    def value(self) -> Value | None:
        """If it is nothing but one."""
        atoms = self.atoms
        return atoms[0] if atoms and isinstance(atoms[0], Value) and self == Sum.of(atoms[0]) else None

    @property
    def atoms(self) -> list[Atom]:
        return [atom for product, _ in self.terms for atom in product]

    @property
    def pointers(self) -> list[Value]:
        return [
            atom for atom in self.atoms if isinstance(atom, Value) and atom.type.startswith(types.POINTER)
        ]

    def plus(self, other: "Sum | int") -> "Sum":
        """A scalar adds to every lane."""
        other = Sum.of(other) if isinstance(other, int) else other
        count = max(len(self.constants), len(other.constants))
        constants = (
            (self.constants[0] + other.constants[0],)
            if count == 1
            else tuple(
                map(sum, zip(self.spread(count).constants, other.spread(count).constants, strict=True))
            )
        )
        if self.terms and other.terms:
            return Sum.collected(self.terms + other.terms, constants)
        return Sum(self.terms or other.terms, constants)

    def minus(self, other: "Sum") -> "Sum":
        return self.plus(other.times(-1))

    def times(self, other: "Sum | int") -> "Sum":
        """Only a number can multiply a vector."""
        if not isinstance(other, int) and not other.terms:
            other = other.constant
        if other == 1:
            return self
        if isinstance(other, int):
            terms = tuple((product, factor * other) for product, factor in self.terms if other)
            return Sum(terms, tuple(number * other for number in self.constants))
        left, right = ((*item.terms, ((), item.constant)) for item in (self, other))
        return Sum.collected((tuple(sorted(a + b, key=str)), m * n) for a, m in left for b, n in right)

    def spread(self, count: int) -> "Sum":
        return Sum(self.terms, self.constants * (count // len(self.constants)))

    def grouped(self, is_chosen: Callable[[Atom], bool]) -> "dict[Product, Sum]":
        """What multiplies each product of the chosen atoms. The rest stands under the empty product."""
        groups: dict[Product, list[tuple[Product, int]]] = {(): [((), self.constant)]}
        for product, factor in self.terms:
            others = tuple(atom for atom in product if not is_chosen(atom))
            groups.setdefault(tuple(filter(is_chosen, product)), []).append((others, factor))
        return {chosen: Sum.collected(terms) for chosen, terms in groups.items()}

    def emit(self, emit: Emitter, bits: int) -> Value:
        """Compute the low bits of a scalar."""
        total = None
        for product, factor in sorted(self.terms, key=lambda term: term[1] < 0):
            term, *others = (_emit_atom(emit, atom, bits) for atom in product)
            for other in others:
                term = emit.mul(term, other)
            if total is None:
                total = emit.mul(term, factor)
            else:
                total = emit.binary("sub" if factor < 0 else "add", total, emit.mul(term, abs(factor)))
        return emit.add(total, self.constant) if total else constant(types.integer(bits), self.constant)


def _in_order(term: tuple[Product, int]) -> list[str]:
    return [atom.text if isinstance(atom, Value) else str(atom) for atom in term[0]]


def _emit_atom(emit: Emitter, atom: Atom, bits: int) -> Value:
    if isinstance(atom, Value):
        return emit.resize(atom, bits, signed=True)
    value = atom.sum.emit(emit, atom.bits)
    return emit.resize(emit.udiv(value, atom.divisor) if atom.divisor > 1 else value, bits)


class Sums:
    """An exact sum rests on flags such as `nsw`, and so holds unless the value is poison."""

    def __init__(self, integers: Integers) -> None:
        self.integers, self.definitions = integers, integers.definitions
        self._sums: dict[tuple[Value, Precision], Sum | None] = {}
        self._alignments: dict[Terms, int] = {}
        self._depth = 0

    def of(self, value: Value, precision: Precision = 64) -> Sum:
        """Of a scalar or a pointer."""
        found = self.of_lanes(value, precision)
        assert found is not None, value
        return found

    def of_lanes(self, value: Value, precision: Precision) -> Sum | None:
        """None if they differ by more than constants."""
        if (key := (value, precision)) not in self._sums:
            found = None
            if (step := self.definitions.get(value.text)) and self._depth < _MAX_DEPTH:
                self._depth += 1
                found = self.through(step, precision)
                self._depth -= 1
            self._sums[key] = found if found and len(found.terms) <= _MOST_TERMS else self.leaf(*key)
        return self._sums[key]

    def alignment(self, terms: Terms) -> int:
        """A power of two that divides their sum."""
        if terms not in self._alignments:
            each = (lowest_bit(factor) * math.prod(map(self._alignment, atoms)) for atoms, factor in terms)
            self._alignments[terms] = min([ANY_ALIGNMENT, *each])
        return self._alignments[terms]

    def _alignment(self, atom: Atom) -> int:
        if isinstance(atom, Value):
            return self.integers.of(atom).alignment
        whole = min(self.alignment(atom.sum.terms), lowest_bit(atom.sum.constant), 1 << atom.bits)
        return whole // atom.divisor if whole % atom.divisor == 0 else 1

    def leaf(self, value: Value, precision: Precision) -> Sum | None:
        if (numbers := value.integers) is not None:
            modulus = 1 << value.bits
            return Sum((), tuple(n % modulus if precision is Exact.UNSIGNED else n for n in numbers))
        if types.is_vector(value.type):
            return None
        if precision is Exact.UNSIGNED and self.integers.of(value).least < 0:
            return Sum.of(Unsigned(Sum.of(value), value.bits))
        return Sum.of(value)

    def through(self, step: Instruction, precision: Precision) -> Sum | None:
        """None makes the result an atom."""
        opcode, operands = step.opcode, step.operands
        if opcode in ("zext", "sext") and operands[0].bits > 1:
            is_signed = opcode == "sext" or "nneg" in step.flags
            if isinstance(precision, int) and precision <= operands[0].bits:
                return self.of_lanes(operands[0], precision)
            if types.is_vector(step.type) or (opcode == "sext" and precision is Exact.UNSIGNED):
                return None
            return self.of(operands[0], Exact.SIGNED if is_signed else Exact.UNSIGNED)
        if opcode in ("add", "sub", "mul", "shl", "or", "trunc"):
            return self._arithmetic(step, precision) if self._keeps(step, precision) else None
        if opcode == "bitcast" and operands[0].type == step.type:
            return self.of_lanes(operands[0], precision)
        if isinstance(precision, Exact):
            return None
        if opcode in ("bitcast", "addrspacecast", "ptrtoint", "inttoptr"):
            source = operands[0]
            made = self.definitions.get(source.text)
            if (
                opcode == "inttoptr"
                and made
                and made.opcode == "load"
                and step.type != types.pointer(types.LOCAL)
            ):
                return None  # the optimiser loads a struct's pointers as integers
            is_same = source.lanes == step.value.lanes and not types.is_float(source.type)
            return self.of_lanes(source, precision) if is_same and source.bits >= precision else None
        if opcode == "getelementptr" and not types.is_vector(step.type):
            return self._address(step, precision)
        if opcode in ("and", "ashr", "lshr") and len(numbers := set(operands[1].integers or ())) == 1:
            return self._low_bits(step, numbers.pop(), precision)
        is_single = opcode == "insertelement" and step.value.lanes == 1
        scalar = (
            operands[1]
            if is_single
            else opcode == "shufflevector" and flow.splatted(step.value, self.definitions)
        )
        return self.of(scalar, precision).spread(step.value.lanes) if scalar else None

    def _keeps(self, step: Instruction, precision: Precision) -> bool:
        if step.opcode == "or":
            return "disjoint" in step.flags
        return isinstance(precision, int) or precision.value in step.flags

    def _arithmetic(self, step: Instruction, precision: Precision) -> Sum | None:
        left = self.of_lanes(step.operands[0], precision)
        if left is None or step.opcode == "trunc":
            return left
        if (right := self.of_lanes(step.operands[1], precision)) is None:
            return None
        if step.opcode not in ("mul", "shl"):
            return left.minus(right) if step.opcode == "sub" else left.plus(right)
        if right.terms or len(set(right.constants)) > 1:
            return left.times(right) if step.opcode == "mul" and not types.is_vector(step.type) else None
        if step.opcode == "mul":
            return left.times(right.constant)
        count = (step.operands[1].integers or [-1])[0]
        return left.times(1 << count) if 0 <= count < step.value.bits else None

    def _address(self, step: Instruction, bits: int) -> Sum:
        structs: Mapping[str, str] = step.function.listing.types
        total, indexed = self.of(step.operands[0], bits), types.array(0, step.stated_type)
        for index in step.operands[1:]:
            if members := types.members(indexed, structs):
                member = index.integer or 0
                total, indexed = total.plus(types.member_offsets(indexed, structs)[member]), members[member]
            else:
                indexed = types.element(indexed)
                count = self.of(index, bits if index.bits >= bits else Exact.SIGNED)
                total = total.plus(count.times(types.allocation_size(indexed, structs)))
        return total

    def _low_bits(self, step: Instruction, number: int, bits: int) -> Sum | None:
        """LLVM spells a conversion to `unsigned` and back as a mask, and one to `int` as two shifts."""
        source = step.operands[0]
        if step.opcode == "and":
            cleared = ~number % (1 << bits)
            return None if cleared & ~self.integers.of(source).zeros else self.of_lanes(source, bits)
        inner = self.definitions.get(source.text)
        count = inner.operands[1].integer if inner and inner.opcode == "shl" else None
        if (
            inner
            and count is not None
            and 0 <= number <= min(count, source.bits - bits)
            and count < source.bits
        ):
            return self.of(inner.operands[0], bits).times(1 << count - number)
        return None
