"""Operators and functions that work lane by lane."""

import math
import operator

from fuzz.drawing import cast, family
from fuzz.elements import BF16, F32, F64, I8, I16, I32, INTEGERS, U32, regroup
from fuzz.tree import lanewise, vector

_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def has_operators(element, length):
    """Those of the headers are ambiguous for a single bfloat16."""
    return element is not BF16 or length > 1


def pick_operator(draw, element):
    symbols = "++--**&|^" if not element.is_float else "*" if draw.multiplies_floats else "+-"
    symbol = draw.pick(*symbols)
    return symbol, _OPERATORS[symbol]


def extreme(choose):
    """A number wins against NaN, and zeros of opposite sign may go either way."""

    def function(a, b):
        if a != a or b != b:
            return b if a != a else a
        return None if a == b == 0 and math.copysign(1, a) != math.copysign(1, b) else choose(a, b)

    return function


def _unless_most_negative(element, function):
    """The back end may fold a change of sign into the next instruction, which has a spare bit."""
    return lambda x: None if not element.is_float and x == -(1 << (element.width - 1)) else function(x)


def _narrowed(element, length, template):
    """C++ computes with 8 and 16 bits as int."""
    return f"{vector(element, length)}({template})" if element.size < 4 else f"({template})"


@family("vector", 10)
def binary(draw, element, length):
    if not has_operators(element, length):
        return None
    symbol, function = pick_operator(draw, element)
    operands = [draw.vector(element, length), draw.vector(element, length)]
    return lanewise(element, _narrowed(element, length, f"$0 {symbol} $1"), operands, function)


@family("vector", 1)
def unary(draw, element, length):
    negates = element.is_float or (element.signed and draw.chance(0.5))
    symbol, function = (
        ("-", _unless_most_negative(element, operator.neg)) if negates else ("~", operator.invert)
    )
    return lanewise(
        element, _narrowed(element, length, f"{symbol}$0"), [draw.vector(element, length)], function
    )


@family("vector", 2)
def division(draw, element, length):
    if element.is_float:
        return None
    symbol = draw.pick("/", "%")

    def divide(a, b):
        b = b & 0x7F | 1
        quotient = abs(a) // b * (-1 if a < 0 else 1)
        return quotient if symbol == "/" else a - quotient * b

    template = _narrowed(element, length, f"$0 {symbol} (($1 & 0x7f) | 1)")
    return lanewise(element, template, [draw.vector(element, length), draw.input(element, length)], divide)


@family("vector", 2)
def ieee_function(draw, element, length):
    if element not in (F32, F64):
        return None
    x = draw.vector(element, length)
    if draw.chance(0.5):
        return lanewise(element, "sqrt_ieee($0)", [x], lambda a: math.sqrt(a) if a >= 0 else math.nan)

    def divide(a, b):
        return a / b if b else a * math.copysign(math.inf, b)

    return lanewise(element, "div_ieee($0, $1)", [x, draw.vector(element, length)], divide)


@family("vector", 3)
def min_max(draw, element, length):
    choose = draw.pick(min, max)
    operands = [draw.vector(element, length), draw.vector(element, length)]
    tag = ", saturation_on_tag()" * (not element.is_float and draw.chance(0.3))
    return lanewise(element, f"es::{choose.__name__}($0, $1{tag})", operands, extreme(choose))


@family("vector", 2)
def absolute(draw, element, length):
    if element.is_float:
        return lanewise(element, "es::abs($0)", [draw.vector(element, length)], abs)
    source = draw.element(lambda other: not other.is_float and other.signed)
    function = abs if element.size > source.size else _unless_most_negative(source, abs)
    template = "es::abs($0)" if source is element else f"es::abs<{element}>($0)"
    return lanewise(element, template, [draw.vector(source, length)], function)


@family("vector", 3)
def shift(draw, element, length):
    if element.is_float:
        return None
    symbol, function = draw.pick(("<<", operator.lshift), (">>", operator.rshift))
    width = element.promoted.width
    # C++ leaves large counts undefined, so the optimiser must not see them.
    wraps = element.size >= 4 and draw.chance(0.3)
    counts = draw.input(element, length) if wraps else draw.vector(element, length)
    template = f"$0 {symbol} $1" if wraps else f"$0 {symbol} ($1 & {width - 1})"
    return lanewise(
        element,
        _narrowed(element, length, template),
        [draw.vector(element, length), counts],
        lambda x, count: function(x, count % width),
        shrinks=not wraps,
    )


@family("vector", 2)
def shift_function(draw, element, length):
    if element.is_float:
        return None
    source = draw.element(lambda other: not other.is_float and (other.size == 8) == (element.size == 8))
    wide = source.promoted
    name = draw.pick("shl", "lsr", "asr")
    saturates = name != "shl" and draw.chance(0.4)

    def function(x, count):
        count %= wide.width
        if name == "shl":
            return x << count
        x = wide.bits(x)
        if name == "asr" and x >> (wide.width - 1):
            x -= 1 << wide.width
        return element.clamp(x >> count) if saturates else x >> count

    counts = "$1" if name == "shl" else f"{vector(source, length)}($1 & {wide.width - 1})"
    template = f"es::{name}<{element}>($0, {counts}{', saturation_on_tag()' * saturates})"
    return lanewise(element, template, [draw.vector(source, length), draw.vector(source, length)], function)


@family("vector", 6)
def exact_shift(draw, element, length):
    """A `shl` whose source keeps its sign, because the result is saturated or wider."""
    if element.is_float:
        return None
    sources = draw.pick((I8, I16), (I8, I16), INTEGERS[:6])  # A palette has one of the first two.
    source = draw.element(sources.__contains__)
    saturates, most = element.size < 8, draw.pick(3, 7, 15)

    def function(x, count):
        # For a signed result the headers name the wrong sign, and only our lowering corrects that.
        if element.signed and source.size == 4 and source.bits(x) >> 31:
            return None
        shifted = x << (count & most)
        if not saturates:
            return shifted
        return element.clamp(shifted) if abs(shifted) < 1 << 32 else None  # The GPU keeps 33 bits.

    counts = f"{vector(source, length)}($1 & {most})"
    template = f"es::shl<{element}>($0, {counts}{', saturation_on_tag()' * saturates})"
    return lanewise(element, template, [draw.input(source, length), draw.vector(source, length)], function)


@family("vector", 2)
def rotation(draw, element, length):
    if element.is_float or element.size == 1 or (element.size == 8 and not draw.is_xe_hpc):
        return None
    name = draw.pick("rol", "ror")

    def rotate(x, count):
        count = (count if name == "rol" else -count) % element.width
        return x << count | element.bits(x) >> (element.width - count)

    operands = [draw.vector(element, length), draw.vector(element, length)]
    return lanewise(element, f"es::{name}<{element}>($0, $1)", operands, rotate)


@family("vector", 2)
def bit_count(draw, element, length):
    name = draw.pick("cbit", "fbl", "fbh")
    if name == "cbit":
        source = draw.element(lambda other: not other.is_float and other.size <= 4)
        count = lanewise(U32, "cbit($0)", [draw.vector(source, length)], lambda x: source.bits(x).bit_count())
        return cast(count, element)

    def first_bit(x):
        if name == "fbl":
            return (x & -x).bit_length() - 1
        differing = ~x if x < 0 else x
        return 32 - differing.bit_length() if differing else -1

    source = draw.pick(U32, I32)
    return cast(lanewise(source, f"{name}($0)", [draw.vector(source, length)], first_bit), element)


@family("vector", 1)
def boolean_function(draw, element, length):
    if element.is_float or element.size not in (2, 4):
        return None
    table = draw.below(256)

    def function(x, y, z):
        rows = [row for row in range(8) if table >> row & 1]
        return sum((x if r & 1 else ~x) & (y if r & 2 else ~y) & (z if r & 4 else ~z) for r in rows)

    operands = [draw.leaf(element, length) for _ in range(3)]
    return lanewise(element, f"bfn<bfn_t({table})>($0, $1, $2)", operands, function)


@family("vector", 3)
def dot_product(draw, element, length):
    if element not in (U32, I32):
        return None
    saturates = draw.chance(0.4)

    def function(total, *words):
        parts = [regroup([element.bits(word)], 32, 8) for word in words]
        a, b = ([byte - 256 * (element.signed and byte > 127) for byte in part] for part in parts)
        total += sum(map(operator.mul, a, b))
        return element.clamp(total) if saturates else total

    template = f"dp4a<{element}>($0, $1, $2{', saturation_on_tag()' * saturates})"
    return lanewise(element, template, [draw.leaf(element, length) for _ in "abc"], function)


@family("vector", 2)
def called_function(draw, element, length):
    if not has_operators(element, length):
        return None
    symbol, function = pick_operator(draw, element)
    kind = vector(element, length)
    template = f"[]({kind} x, {kind} y) NOINLINE {{ return {kind}(x {symbol} y); }}($0, $1)"
    return lanewise(element, template, [draw.vector(element, length), draw.vector(element, length)], function)
