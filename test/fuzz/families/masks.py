"""Masks, merges, and reductions to a scalar."""

import math
import operator

from fuzz.drawing import family, merged
from fuzz.elements import MASK, U32, regroup
from fuzz.families.arithmetic import extreme, has_operators
from fuzz.families.values import literal
from fuzz.tree import SCALAR, Expression, Statement, constant, lanewise, vector

_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@family("mask", 6)
def comparison(draw, length):
    element = draw.element(lambda element: has_operators(element, length))
    symbol = draw.pick(*_RELATIONS, "<", ">")
    other = draw.input(element, length) if draw.chance(0.3) else literal(draw, element, length)
    operands = [draw.leaf(element, length), other]
    return lanewise(MASK, f"($0 {symbol} $1)", operands, _RELATIONS[symbol])


@family("mask", 2)
def fixed_mask(draw, length):
    bits = [draw.below(2) for _ in range(length)] if length <= 32 and draw.chance(0.6) else [1]
    text = f"{{{', '.join(map(str, bits))}}}" if len(bits) > 1 else bits[0]
    lanes = constant(MASK, length, bits).compute
    return Expression(MASK, length, f"{vector(MASK, length)}({text})", (), lanes)


@family("mask", 2)
def first_lanes(draw, length):
    def compute(item, count):
        return [None if None in count else int(lane < count[0]) for lane in range(length)]

    return Expression(MASK, length, f"({vector(U32, length)}(0, 1) < $0)", (draw.index(length + 1),), compute)


@family("mask", 1)
def unpacked_mask(draw, length):
    if length not in (8, 16, 32):
        return None
    template = f"unpack_mask<{length}>($0)"
    return Expression(MASK, length, template, (draw.scalar(),), lambda item, x: regroup(x, 32, 1)[:length])


@family("mask", 1)
def combined_masks(draw, length):
    if draw.depth > 2:
        return None
    template, function = draw.pick(("($0 & $1)", operator.and_), ("($0 | !$1)", lambda a, b: a | (not b)))
    return lanewise(MASK, template, [draw.mask(length), draw.mask(length)], function)


@family("vector", 3)
def merge(draw, element, length):
    operands = draw.mask(length), draw.vector(element, length), draw.vector(element, length)
    return Expression(element, length, "es::merge($1, $2, $0)", operands, lambda item, *lanes: merged(*lanes))


@family("statement", 2)
def merge_in_place(draw):
    target = draw.variable()

    def perform(item, mask, lanes):
        item.values[target] = merged(mask, lanes, item.values[target])

    operands = draw.mask(target.length), draw.vector(target.element, target.length)
    return Statement(f"{target}.merge($1, $0);", operands, perform, target)


def _reduced(element, template, source, function):
    def compute(item, lanes):
        result = None if None in lanes else function([source.element.value(lane) for lane in lanes])
        return [None if result is None else element.bits(result)]

    return Expression(element, SCALAR, template, (source,), compute)


@family("scalar", 1)
def mask_summary(draw):
    if draw.depth > 3:
        return None
    template, function = draw.pick(
        ("u32($0.any() != 0)", any),
        ("u32($0.all() != 0)", all),
        ("pack_mask($0)", lambda bits: regroup(bits + [0] * (32 - len(bits)), 1, 32)[0]),
    )
    return _reduced(U32, template, draw.mask(draw.length(32)), function)


@family("vector", 3)
def reduction(draw, element, length):
    source = draw.vector(element, draw.length())

    def fold(step):
        """In halves, as the headers do it, which matters to a sum of floats."""

        def halves(values):
            while len(values) > 1 and None not in values:
                half = len(values) // 2
                values = [*map(step, values[:half], values[half : 2 * half]), *values[2 * half :]]
            return None if None in values else values[0]

        return halves

    def add_floats(a, b):
        bits = element.bits(a + b)
        return None if bits is None else element.value(bits)

    forms = {f"hmax<{element}>($0)": fold(extreme(max)), f"hmin<{element}>($0)": fold(extreme(min))}
    if not element.is_float:
        forms[f"es::reduce<{element}>($0, std::plus<>())"] = sum
        forms[f"es::reduce<{element}>($0, std::multiplies<>())"] = math.prod
    elif source.length.bit_count() == 1 and not draw.multiplies_floats and has_operators(element, 1):
        forms[f"es::reduce<{element}>($0, std::plus<>())"] = fold(add_floats)
    template = draw.pick(*forms)
    result = _reduced(element, template, source, forms[template])
    return Expression(
        element, length, f"{vector(element, length)}($0)", (result,), lambda item, x: x * length
    )
