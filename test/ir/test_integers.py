"""Whatever the analysis says of random code must hold for the numbers that it really computes."""

import math
import operator
import random

import pytest

from esimd_lower._ir import Module, Value
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.sums import Sums

OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "xor": operator.xor}
OPERATIONS |= {"and": operator.and_, "or": operator.or_, "udiv": operator.floordiv, "urem": operator.mod}
OPERATIONS |= {"shl": operator.lshift, "lshr": operator.rshift, "ashr": operator.rshift}


def signed(number, bits):
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def random_loop(choices):
    """Its text, and each step as a value, an opcode and operands."""
    values, steps = [Value("i32", "%a"), Value("i8", "%b"), Value("i32", "%k")], []
    for number in range(12):
        left, opcode = choices.choice(values), choices.choice([*OPERATIONS, "zext", "sext"])
        if opcode.endswith("ext"):
            bits = choices.choice([size for size in (8, 16, 32, 64) if size != left.bits])
            opcode, operands, type = opcode if bits > left.bits else "trunc", [left], f"i{bits}"
        else:
            constant = (
                choices.randrange(left.bits)
                if "sh" in opcode
                else choices.choice([1, 3, 4, 12, 15, 96, -8, -1])
            )
            alike = [
                value
                for value in values
                if value.type == left.type and opcode[:2] not in ("sh", "ls", "as", "ud", "ur")
            ]
            operands, type = [left, choices.choice([Value(left.type, str(constant)), *alike[-1:]])], left.type
        values.append(Value(type, f"%v{number}"))
        steps.append((values[-1], opcode, operands))
    following = choices.choice([value for value in values if value.type == "i32"])
    lines = [
        f"{value.text} = {opcode} {left}" + (f", {right[0].text}" if right else f" to {value.type}")
        for value, opcode, (left, *right) in steps
    ]
    head = (
        "define void @f(i32 %a, i8 %b) {\nentry:\nbr label %loop\nloop:\n"
        f"%k = phi i32 [ 8, %entry ], [ {following.text}, %loop ]"
    )
    return "\n".join([head, *lines, "br label %loop\n}"]), steps, following


def number_of(atom, numbers):
    if isinstance(atom, Value):
        return signed(numbers[atom.text], atom.bits)
    return total_of(atom.sum, numbers) % (1 << atom.bits) // atom.divisor


def total_of(whole, numbers):
    return whole.constant + sum(
        factor * math.prod(number_of(atom, numbers) for atom in atoms) for atoms, factor in whole.terms
    )


@pytest.mark.parametrize("seed", range(4))
def test_bounds_bits_and_sums(seed):
    choices, is_narrowed = random.Random(seed), False
    for _ in range(100):
        text, steps, following = random_loop(choices)
        sums = Sums(Integers(Module.parse(text).listing.functions["f"].definitions()))
        numbers = {
            "%a": choices.choice([0, 2**31 - 1, 2**32 - 1, choices.getrandbits(32)]),
            "%b": choices.getrandbits(8),
            "%k": 8,
        }
        for _ in range(6):
            for value, opcode, operands in steps:
                inputs = [numbers.get(item.text, item.unsigned) for item in operands]
                inputs[0] = signed(inputs[0], operands[0].bits) if opcode in ("ashr", "sext") else inputs[0]
                number = numbers[value.text] = (OPERATIONS[opcode](*inputs) if inputs[1:] else inputs[0]) % (
                    1 << value.bits
                )
                known = sums.integers.of(value)
                assert known.least <= signed(number, value.bits) <= known.most and number <= known.largest, (
                    text,
                    value,
                )
                assert number & known.bits[0] == known.bits[1] and number % known.alignment == 0, (
                    text,
                    value,
                )
                assert total_of(sums.of(value, value.bits), numbers) % (1 << value.bits) == number, (
                    text,
                    value,
                )
                is_narrowed |= known.least == 0 and known.alignment > 1
            numbers["%k"] = numbers[following.text]
    assert is_narrowed
