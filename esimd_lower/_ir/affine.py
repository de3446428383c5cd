"""What can be proven about integer offsets: their lanes, their alignment and their sign."""

from typing import NamedTuple

from esimd_lower._ir import types
from esimd_lower._ir.function import Function
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.values import Value

_MAX_DEPTH = 24
_MAX_STEPS = 400
_ANY_ALIGNMENT = 1 << 32
_EXTENSIONS = ("zext", "sext")


class Affine(NamedTuple):
    """Lane N holds `constants[N]` plus the sum of `terms`, modulo 2 to the power of the offset's width."""

    terms: tuple[tuple[Value, int], ...]
    """Scalars, each with its factor, which all lanes share."""
    constants: tuple[int, ...]

    def plus(self, other: "Affine") -> "Affine":
        """A scalar adds to every lane."""
        factors = dict(self.terms)
        for value, factor in other.terms:
            factors[value] = factors.get(value, 0) + factor
        count = max(len(self.constants), len(other.constants))
        pairs = zip(self.spread(count).constants, other.spread(count).constants, strict=True)
        return Affine(tuple(sorted(item for item in factors.items() if item[1])), tuple(map(sum, pairs)))

    def times(self, factor: int) -> "Affine":
        terms = tuple((value, own * factor) for value, own in self.terms if factor)
        return Affine(terms, tuple(constant * factor for constant in self.constants))

    def spread(self, count: int) -> "Affine":
        return Affine(self.terms, self.constants * (count // len(self.constants)))


class Offsets:
    """Answers for the values of one function. Where it cannot tell, it gives the answer that proves least."""

    def __init__(self, function: Function, local_alignment: int = 1) -> None:
        """`local_alignment` is what parameters that point into SLM are known to have."""
        self._local_alignment = local_alignment
        self.definitions = function.definitions()
        self._parameters = {parameter.name: parameter for parameter in function.parameters}
        self._steps = 0

    def affine(self, value: Value, bits: int) -> Affine | None:
        """None if the lanes differ by more than constants. A term is narrowed or zero-extended to `bits`."""
        self._steps = 0
        return self._affine(value, bits, 0)

    def _step(self, value: Value, depth: int) -> Instruction | None:
        """The definition of `value`, while the search is within its budget."""
        self._steps += 1
        return self.definitions.get(value.text) if depth < _MAX_DEPTH and self._steps < _MAX_STEPS else None

    def _affine(self, value: Value, bits: int, depth: int) -> Affine | None:
        if (numbers := value.integers) is not None:
            return Affine((), tuple(numbers))
        step = self._step(value, depth)
        found = self._through(step, bits, depth + 1) if step else None
        if found is None and not types.is_vector(value.type) and not value.is_undefined:
            return Affine(((value, 1),), (0,))
        return found

    def _through(self, step: Instruction, bits: int, depth: int) -> Affine | None:
        operands, is_vector = step.operands, types.is_vector(step.type)
        if step.opcode == "trunc" or (
            step.opcode in _EXTENSIONS and types.element_bits(operands[0].type) >= bits
        ):
            return self._affine(operands[0], bits, depth)
        if (lane := self._broadcast(step)) is not None:
            scalar = self._affine(lane, bits, depth)
            return scalar and scalar.spread(types.lanes(step.type))
        # A scalar's own arithmetic is already computed, so only a constant is peeled off it.
        if _adds(step) and (is_vector or operands[1].integer is not None):
            left, right = (self._affine(operand, bits, depth) for operand in operands)
            return left and right and left.plus(right)
        if is_vector and step.opcode in ("shl", "mul") and len(set(operands[1].integers or ())) == 1:
            number, inner = (operands[1].integers or [])[0], self._affine(operands[0], bits, depth)
            if inner and (step.opcode == "mul" or 0 <= number < bits):
                return inner.times(number if step.opcode == "mul" else 1 << number)
        return None

    def _broadcast(self, step: Instruction) -> Value | None:
        """The scalar that fills every lane."""
        if step.opcode == "shufflevector" and step.operands[2].text == "zeroinitializer":
            step = self.definitions.get(step.operands[0].text, step)
        elif types.lanes(step.type) != 1:
            return None
        return step.operands[1] if step.opcode == "insertelement" and step.operands[2].integer == 0 else None

    def alignment(self, value: Value) -> int:
        """A power of two that divides the scalar `value`."""
        self._steps = 0
        return self._alignment(value, frozenset())

    def _alignment(self, value: Value, entered: frozenset[str]) -> int:
        if (number := value.integer) is not None:
            return lowest_bit(number)
        if value.text in entered:  # by induction, a loop keeps what holds on entry to it
            return _ANY_ALIGNMENT
        if parameter := self._parameters.get(value.text):
            is_local = types.address_space(parameter.type) == types.LOCAL
            return max(parameter.alignment or 1, self._local_alignment if is_local else 1)
        step = self._step(value, len(entered))
        if step is None or types.is_vector(step.type):
            return 1
        operands = step.operands[1:] if step.opcode == "select" else step.operands
        inner = (self._alignment(operand, entered | {value.text}) for operand in operands)
        if step.opcode == "mul":
            return min(next(inner) * next(inner), _ANY_ALIGNMENT)
        if step.opcode == "shl":
            return min(next(inner) << min(operands[1].unsigned or 0, 32), _ANY_ALIGNMENT)
        if step.opcode == "and":
            return max(inner)
        keeps = ("add", "sub", "or", "xor", "phi", "select", "trunc", "ptrtoint", *_EXTENSIONS)
        return min(inner, default=1) if step.opcode in keeps else 1

    def counts_up_from_zero(self, value: Value) -> bool:
        """Whether the scalar only adds up work-item ids and small unsigned numbers."""
        self._steps = 0
        return self._counts_up(value, frozenset())

    def _counts_up(self, value: Value, entered: frozenset[str]) -> bool:
        if (number := value.integer) is not None:
            return 0 <= number < 1 << 31
        step = self._step(value, len(entered))
        if step is None or value.text in entered:
            return value.text in entered
        if step.opcode == "load":
            return "@__spirv_BuiltIn" in step.operands[0].text and step.value.bits == 64
        if step.opcode == "zext" and types.element_bits(step.operands[0].type) <= 16:
            return True
        operands = {"select": step.operands[1:], "shl": step.operands[:1]}.get(step.opcode, step.operands)
        inner = (self._counts_up(operand, entered | {value.text}) for operand in operands)
        if step.opcode in ("and", "urem"):
            return any(inner)
        keeps = (
            "add",
            "mul",
            "shl",
            "or",
            "lshr",
            "udiv",
            "phi",
            "select",
            "extractelement",
            "trunc",
            "zext",
        )
        return step.opcode in keeps and all(inner)


def _adds(step: Instruction) -> bool:
    return step.opcode == "add" or (step.opcode == "or" and "disjoint" in step.flags)


def lowest_bit(number: int) -> int:
    """The largest power of two that divides `number`."""
    return min(number & -number, _ANY_ALIGNMENT) or _ANY_ALIGNMENT
