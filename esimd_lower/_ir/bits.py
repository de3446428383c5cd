"""Which bits of an integer are the same whatever happens at run time."""

from collections.abc import Mapping

from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.values import Value

_MAX_DEPTH = 8


def known_bits(value: Value, definitions: Mapping[str, Instruction], depth: int = 0) -> tuple[int, int]:
    """A mask of the known bits, and those of them that are set."""
    every, step = (1 << value.bits) - 1, definitions.get(value.text)
    if value.unsigned is not None:
        return every, value.unsigned
    if (
        not step
        or depth > _MAX_DEPTH
        or step.opcode not in ("zext", "and", "or", "add", "shl", "select", "phi")
    ):
        return 0, 0
    operands = step.operands[1:] if step.opcode == "select" else step.operands
    (known, ones), *others = (known_bits(item, definitions, depth + 1) for item in operands)
    if step.opcode == "zext":
        return known | every >> operands[0].bits << operands[0].bits, ones
    if step.opcode in ("select", "phi"):
        for other_known, other_ones in others:
            known &= other_known & ~(ones ^ other_ones)
        return known, ones & known
    ((other_known, other_ones),) = others
    zeros, other_zeros = known & ~ones, other_known & ~other_ones
    if step.opcode == "shl":
        is_fixed = other_known == every and other_ones < value.bits
        return (~(~known << other_ones) & every, ones << other_ones & every) if is_fixed else (0, 0)
    if step.opcode == "and":
        return zeros | other_zeros | ones & other_ones, ones & other_ones
    has_no_carry = step.opcode == "or" or zeros | other_zeros == every
    return (zeros & other_zeros | ones | other_ones, ones | other_ones) if has_no_carry else (0, 0)
