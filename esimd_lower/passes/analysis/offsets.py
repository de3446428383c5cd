"""The offsets of a message's lanes, in terms of scalars that the code has computed already."""

from esimd_lower._ir import Function, Instruction, Value, types
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.sums import Precision, Sum, Sums

_MAX_STEPS = 200
_KEEP_SIGN = {"add", "mul", "shl", "or", "lshr", "udiv", "phi", "select", "extractelement", "trunc", "zext"}


class Offsets(Sums):
    """Only constants are peeled off a scalar. So each term has one atom, which is a value."""

    def __init__(self, function: Function, local_alignment: int = 1) -> None:
        """`local_alignment` is what parameters that point into SLM are known to have."""
        aligned = {
            item.value: max(item.alignment or 1, local_alignment if space == types.LOCAL else 1)
            for item in function.parameters
            if (space := types.address_space(item.type)) is not None
        }
        super().__init__(Integers(function.definitions(), aligned))

    def through(self, step: Instruction, precision: Precision) -> Sum | None:
        assert isinstance(precision, int)
        is_cast = step.opcode in ("trunc", "zext", "sext") and step.operands[0].bits >= precision
        adds_number = step.opcode in ("add", "or") and step.operands[1].integer is not None
        return (
            super().through(step, precision) if is_cast or adds_number or types.is_vector(step.type) else None
        )

    def counts_up_from_zero(self, value: Value) -> bool:
        """Whether the scalar only adds up work-item ids and small unsigned numbers."""
        self._steps = 0
        return self._counts_up(value, frozenset())

    def _counts_up(self, value: Value, entered: frozenset[str]) -> bool:
        if (number := value.integer) is not None:
            return 0 <= number < 1 << 31
        self._steps += 1
        step = self.definitions.get(value.text) if self._steps < _MAX_STEPS else None
        if step is None or value.text in entered:
            return value.text in entered
        if step.opcode == "load":
            return "@__spirv_BuiltIn" in step.operands[0].text and step.value.bits == 64
        if step.opcode == "zext" and step.operands[0].bits <= 16:
            return True
        operands = {"select": step.operands[1:], "shl": step.operands[:1]}.get(step.opcode, step.operands)
        inner = (self._counts_up(operand, entered | {value.text}) for operand in operands)
        return any(inner) if step.opcode in ("and", "urem") else step.opcode in _KEEP_SIGN and all(inner)
