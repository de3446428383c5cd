"""Weights of 2, 4 and 8 bits, unpacked by shifts and masks."""

import operator

from fuzz.drawing import cast, converted, family
from fuzz.elements import F16, F32, I8, I16, I32, U8, U16, U32, regroup
from fuzz.tree import Expression, Statement, lanewise, vector

_OPERATORS = {"&": operator.and_, "|": operator.or_, "^": operator.xor, "+": operator.add, "-": operator.sub}
_OPERATORS |= {"<<": operator.lshift, ">>": operator.rshift}


def _apply(value, symbol, number):
    """C++ computes in `int`, where the shifts here cannot overflow, and cuts the result."""
    element = value.element
    template = f"{vector(element, value.length)}($0 {symbol} {number}{'u' * (element is U32)})"
    return lanewise(element, template, [value], lambda lane: _OPERATORS[symbol](lane, number))


def _field(draw, packed, wide):
    """Some bits of one byte, perhaps moved up and biased."""
    width, byte = draw.pick(1, 2, 3, 4, 4, 4, 7, 8), 8 * draw.below(packed.element.size)
    low, widens_first = byte + draw.pick(0, 8 - width, draw.below(9 - width)), draw.chance(0.5)
    value = cast(packed, wide) if widens_first and wide.size >= packed.element.size else packed
    value = _apply(value, ">>", low) if low else value
    value = cast(_apply(value, "&", (1 << width) - 1) if draw.chance(0.9) else value, wide)
    return _apply(value, draw.pick("+", "-", "^"), draw.pick(1, 8, 8, 127)) if draw.chance(0.3) else value


def _packed(draw, length):
    element = draw.pick(U8, U8, U8, I8, U16, U32)
    if element.size == 1 and length % 4 == 0 and draw.chance(0.3):
        words = draw.variable(U32, length // 4).read()
        return Expression(
            element, length, f"bits_as<{element}>($0)", (words,), lambda item, lanes: regroup(lanes, 32, 8)
        )
    return draw.variable(element, length).read()


def _weight(draw, packed, wide, element, zero):
    value = cast(_field(draw, packed, wide), element)
    template = f"{vector(element, value.length)}($0 - {element}({zero}))"
    is_exact = element in (F16, F32) and zero and not draw.multiplies_floats
    return (
        lanewise(element, template, [value], lambda lane: converted(lane - zero, element))
        if is_exact
        else value
    )


@family("vector", 5)
def small_integers(draw, element, length):
    return _weight(draw, _packed(draw, length), draw.pick(U8, I16, U16, I32, U32), element, draw.pick(0, 8))


@family("vector", 4)
def small_floats(draw, element, length):
    """Fields move to their places, and a mask may choose another result for some bytes."""
    if element.is_float or element.size not in (2, 4):
        return None
    packed, wide = _packed(draw, length), U16 if element.size == 2 else U32

    def assembled():
        fields = [
            _apply(_field(draw, packed, wide), "<<", draw.pick(0, 3, 7, 7, 8, 10, 15))
            for _ in range(draw.pick(1, 1, 2, 3))
        ]
        value = fields[0]
        for other in fields[1:]:
            value = lanewise(wide, f"{vector(wide, length)}($0 | $1)", [value, other], operator.or_)
        return value

    value = assembled()
    if draw.chance(0.6):
        symbol, number = draw.pick("==", "==", "!=", "<"), draw.pick(0, 0, 1, 15)
        test = {"==": operator.eq, "!=": operator.ne, "<": operator.lt}[symbol]
        operands = [assembled(), value, _field(draw, packed, wide)]
        template = f"es::merge($0, $1, $2 {symbol} {number})"
        value = lanewise(
            wide, template, operands, lambda chosen, other, field: chosen if test(field, number) else other
        )
    return cast(value, element)


@family("statement", 4)
def interleaved_weights(draw):
    count, length = draw.pick(2, 2, 4), draw.pick(2, 8, 16, 16, 32)
    if draw.is_crowd:
        return None
    target, packed = draw.variable(draw.element(), count * length), _packed(draw, length)
    wide, zero = draw.pick(U8, U16, U32), draw.pick(0, 8)
    parts = tuple(_weight(draw, packed, wide, target.element, zero) for _ in range(count))
    writes = " ".join(f"{target}.select<{length}, {count}>({n}) = part{n};" for n in range(count))

    def perform(item, *lanes):
        item.values[target] = [lane for turn in zip(*lanes, strict=True) for lane in turn]

    declarations = ", ".join(f"part{n} = ${n}" for n in range(count))
    return Statement(f"{{ auto {declarations}; {writes} }}", parts, perform, target)
