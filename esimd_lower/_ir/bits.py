"""Which bits of an integer are the same whatever happens at run time."""

from collections.abc import Mapping

from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.values import Value

_MAX_DEPTH = 8

Bits = tuple[int, int]
"""A mask of the known bits, and those of them that are set."""


def known_bits(value: Value, definitions: Mapping[str, Instruction], depth: int = 0) -> Bits:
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
    for other in others:
        known, ones = combined(step.opcode, (known, ones), other, value.bits)
    return known, ones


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
