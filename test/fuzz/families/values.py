"""Variables, constants, ids and conversions."""

import math

from fuzz.drawing import cast, family
from fuzz.elements import BF16, F32, I32, U32, regroup
from fuzz.tree import SCALAR, Expression, Statement, constant, lanewise, steps, vector


def assign(target, value):
    def perform(item, lanes):
        item.values[target] = lanes

    return Statement(f"{target} = $0;", (value,), perform, target)


@family("statement", 20)
def assignment(draw):
    target = draw.variable()
    value = draw.operation(target.element, target.length)
    return assign(target, value)


@family("leaf", 16)
def variable(draw, element, length):
    source = draw.variable(element if draw.chance(0.4) else None, length)
    return cast(source.read(), element)


@family("leaf", 1)
def literal(draw, element, length):
    def value():
        if element.is_float:
            return draw.pick(0.0, 1.0, -1.0, 0.5, draw.below(256) / 8 - 16)
        top = 1 << (element.width - 1)
        return draw.pick(0, 1, -1, top, top - 1, draw.below(64), draw.below(2 * top))

    if not element.is_float and draw.chance(0.3):
        return steps(element, length, draw.below(9), draw.below(5))
    return constant(element, length, [value() for _ in range(draw.pick(1, length) if length <= 8 else 1)])


@family("leaf", 1)
def broadcast(draw, element, length):
    template = f"{vector(U32, length)}($0)"
    return cast(Expression(U32, length, template, (draw.scalar(),), lambda item, x: x * length), element)


@family("scalar", 3)
def work_item_id(draw):
    launch = draw.kernel.launch
    if launch.kind == "single_task" or draw.kernel.anonymous or draw.kernel.invoked:
        return None
    d = draw.below(len(launch.shape))

    def global_id(item):
        return item.group[d] * launch.group_shape[d] + item.local[d]

    queries = {"get_id": global_id, "get_range": lambda item: launch.shape[d]}
    if launch.kind == "nd_range":
        queries = {
            "get_global_id": global_id,
            "get_local_id": lambda item: item.local[d],
            "get_group": lambda item: item.group[d],
            "get_global_range": lambda item: launch.shape[d],
            "get_local_range": lambda item: launch.group_shape[d],
            "get_group_range": lambda item: launch.groups[d],
        }
    name = draw.pick(*queries)
    return Expression(U32, SCALAR, f"u32(it.{name}({d}))", (), lambda item: [queries[name](item)])


@family("vector", 4)
def conversion(draw, element, length):
    return cast(draw.vector(draw.element(lambda other: other is not element), length), element)


@family("vector", 1)
def clamping_conversion(draw, element, length):
    """C++ leaves numbers out of range undefined, so the optimiser must not see them."""
    if element.is_float:
        return None
    source = draw.input(draw.element(lambda other: other.is_float), length)
    # The lowering converts a vector to 8 or 16 bits by way of 32.
    wide = element if element.size >= 4 else I32 if element.signed else U32

    def clamp(x):
        return None if x <= -1 and not element.signed else wide.clamp(x)

    return lanewise(element, f"convert<{element}>($0)", [source], clamp, shrinks=False)


@family("vector", 3)
def saturation(draw, element, length):
    if element is BF16:
        return None
    if element.is_float:
        # A zero of either sign is in range.
        def clamp(x):
            return min(x, 1.0) if x > 0 else None if x == 0 and math.copysign(1, x) < 0 else 0.0

        return lanewise(element, f"saturate<{element}>($0)", [draw.vector(element, length)], clamp)
    return lanewise(element, f"saturate<{element}>($0)", [draw.vector(draw.integer(), length)], element.clamp)


@family("vector", 1)
def rounding(draw, element, length):
    name, function = draw.pick(("rndd", math.floor), ("rndu", math.ceil), ("rnde", round), ("rndz", int))

    def rounded(x):
        return math.copysign(function(x), x) if math.isfinite(x) else x

    return cast(lanewise(F32, f"{name}<f32>($0)", [draw.vector(F32, length)], rounded), element)


@family("vector", 2)
def bit_cast(draw, element, length):
    source = draw.element(lambda other: length * element.size % other.size == 0)
    count = length * element.size // source.size
    if source is element or count > 256:
        return None

    def compute(item, lanes):
        return regroup(lanes, 8 * source.size, 8 * element.size)

    return Expression(element, length, f"bits_as<{element}>($0)", (draw.vector(source, count),), compute)
