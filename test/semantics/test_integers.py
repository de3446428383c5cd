"""Integer and bit instructions against models in Python's unbounded integers."""

import itertools

import numpy as np
import pytest

from semantics import values
from semantics.harness import Case, one_quick_each, runner_for

WIDTHS = values.widths()
KIND = {"s": "i", "u": "u"}


def lanewise(stem, result, sources, model, constants=(), detail=""):
    width = next(WIDTHS)

    def trial(rng, memory):
        operands = [values.integers(rng, dtype, width) for dtype in sources]
        lanes = zip(*(operand.tolist() for operand in operands), strict=True)
        return [*operands, *constants], values.wrapped([model(*lane) for lane in lanes], result)

    return Case(stem, f"{result}-{sources[0]}x{width}{detail}", trial)


def clamp(number, dtype):
    return min(max(number, np.iinfo(dtype).min), np.iinfo(dtype).max)


def bit_string(number, size=32):
    """Most significant first."""
    return format(number % 2**size, f"0{size}b")


def signed_families(to, source):
    prefix = to + source
    for to_size, from_size in [(1, 4), (2, 2), (4, 1), (4, 4), (4, 8), (8, 4), (8, 8)]:
        result, operand = f"{KIND[to]}{to_size}", f"{KIND[source]}{from_size}"
        yield lanewise(f"{prefix}trunc.sat", result, [operand], lambda x, t=result: clamp(x, t))
        if from_size >= 4:
            period = 8 * max(to_size, 4)
            yield lanewise(f"{prefix}shl", result, [operand] * 2, lambda x, n, p=period: x << n % p)
            yield lanewise(
                f"{prefix}shl.sat",
                result,
                [operand] * 2,
                lambda x, n, p=period, t=result: clamp(x << n % p, t),
            )

    def dot(addend, left, right):
        left, right = (values.wrapped([x], "u4").view(f"{KIND[source]}1").astype(int) for x in (left, right))
        return addend + int(left @ right)

    result, operands = f"{KIND[to]}4", [f"{KIND[source]}4"] * 3
    yield lanewise(f"{prefix}dp4a", result, operands, dot)
    yield lanewise(f"{prefix}dp4a.sat", result, operands, lambda *lane: clamp(dot(*lane), result))


def rotated(size):
    for result in (16, 32, 64):
        width = max(size, result)

        def left(number, count, width=width):
            digits, count = bit_string(number, width), count % width
            return int(digits[count:] + digits[:count], 2)

        types = f"u{result // 8}", [f"u{size // 8}"] * 2
        yield lanewise("rol", *types, left)
        yield lanewise("ror", *types, lambda number, count, left=left: left(number, -count))


def insert_field(width, offset, field, base):
    inside = range(offset % 32, offset % 32 + width % 32)
    return sum(
        (field >> bit - inside.start & 1 if bit in inside else base >> bit & 1) << bit for bit in range(32)
    )


def extract_field(width, offset, number):
    width = width % 32
    field = (number >> offset % 32) % 2**width
    return field - 2**width if width and field >= 2 ** (width - 1) else field


def truth_table(table, dtype):
    def model(a, b, c):
        rows = ((a >> bit & 1) + 2 * (b >> bit & 1) + 4 * (c >> bit & 1) for bit in range(32))
        return sum((table >> row & 1) << bit for bit, row in enumerate(rows))

    return lanewise("bfn", dtype, [dtype] * 3, model, [f"i8 {table}"], f"-{table:x}")


def cases():
    for to, source in itertools.product("su", "su"):
        yield from signed_families(to, source)
    for size in (1, 2, 4, 8):
        yield lanewise("absi", f"i{size}", [f"i{size}"], abs)
        for sign, (name, model) in itertools.product("su", {"min": min, "max": max}.items()):
            yield lanewise(sign + name, f"{KIND[sign]}{size}", [f"{KIND[sign]}{size}"] * 2, model)
    for size in (1, 2, 4):
        yield lanewise("cbit", "u4", [f"u{size}"], int.bit_count)
    for size in (16, 32, 64):
        yield from rotated(size)
    for _ in range(2):
        yield lanewise("smulh", "i4", ["i4"] * 2, lambda x, y: x * y >> 32)
        yield lanewise("umulh", "u4", ["u4"] * 2, lambda x, y: x * y >> 32)
        yield lanewise("ssmul", "i8", ["i4"] * 2, lambda x, y: x * y)
        yield lanewise("uumul", "u8", ["u4"] * 2, lambda x, y: x * y)
        yield lanewise("constanti", "u4", ["u4"], lambda x: x)
        yield lanewise("lzd", "u4", ["u4"], lambda x: 32 - x.bit_length())
        yield lanewise("fbl", "u4", ["u4"], lambda x: bit_string(x)[::-1].find("1"))
        yield lanewise("ufbh", "u4", ["u4"], lambda x: bit_string(x).find("1"))
        yield lanewise("sfbh", "i4", ["i4"], lambda x: bit_string(x).find("0" if x < 0 else "1"))
        yield lanewise("bfrev", "u4", ["u4"], lambda x: int(bit_string(x)[::-1], 2))
        yield lanewise("bfi", "u4", ["u4"] * 4, insert_field)
        yield lanewise("sbfe", "i4", ["i4"] * 3, extract_field)
    for table, dtype in [(0xCA, "u4"), (0x96, "u2"), (0x01, "u4"), (0xB4, "u4"), (0xFF, "u2")]:
        yield truth_table(table, dtype)


CASES = list(cases())
runner = runner_for(CASES)


@pytest.mark.parametrize("case", one_quick_each(CASES))
def test_matches_the_model(runner, case):
    runner.check(case)
