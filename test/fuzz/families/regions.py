"""Parts of variables: selects, views, replicas and indirect access."""

from collections.abc import Callable
from dataclasses import dataclass

from fuzz.drawing import cast, family, merged
from fuzz.elements import U16, U32, regroup
from fuzz.families.arithmetic import has_operators, pick_operator
from fuzz.places import lane_indices
from fuzz.reference import known, require
from fuzz.tree import SCALAR, Expression, Statement, Variable, lanewise


@dataclass(frozen=True)
class Region:
    variable: Variable
    element: object
    length: int
    template: str
    operands: tuple
    positions: Callable
    """From the operands' lanes to places in the variable, seen as a vector of `element`."""

    def read(self, suffix=""):
        def compute(item, *operands):
            lanes, positions = self._locate(item, operands)
            return [lanes[position] for position in positions]

        template = self.template + suffix
        return Expression(self.element, self.length, template, self.operands, compute, self.variable)

    def write(self, item, operands, values, mask=None):
        lanes, positions = self._locate(item, operands)
        require(len(set(positions)) == len(positions))
        if mask:
            values = merged(mask, values, [lanes[position] for position in positions])
        for position, value in zip(positions, values, strict=True):
            lanes[position] = value
        item.values[self.variable] = regroup(lanes, 8 * self.element.size, 8 * self.variable.element.size)

    def _locate(self, item, operands):
        lanes = regroup(item.values[self.variable], 8 * self.variable.element.size, 8 * self.element.size)
        positions = self.positions(*map(known, operands))
        require(max(positions) < len(lanes))
        return lanes, positions


def _viewed(draw, variable):
    """An element type for a view of the variable, and how many of them it holds."""
    size = variable.length * variable.element.size
    element = draw.element(lambda other: size % other.size == 0) if draw.chance(0.3) else variable.element
    return element, size // element.size


def _factors(number):
    return [factor for factor in range(1, number + 1) if number % factor == 0]


def _stride(draw, count, room):
    return draw.pick(*[s for s in (1, 1, 2, 3, 4) if (count - 1) * s < room]) if count > 1 else 1


def _select(draw, variable, length):
    element, total = _viewed(draw, variable)
    if length > total:
        return None
    stride = _stride(draw, length, total)
    view = "" if element is variable.element else f".bit_cast_view<{element}>()"
    return Region(
        variable,
        element,
        length,
        f"{variable}{view}.select<{length}, {stride}>($0)",
        (draw.index(total - (length - 1) * stride),),
        lambda first: [first[0] + lane * stride for lane in range(length)],
    )


def _select_2d(draw, variable, length):
    element, total = _viewed(draw, variable)
    width, columns = draw.pick(*_factors(total)), draw.pick(*_factors(length))
    height, rows = total // width, length // columns
    if rows > height or columns > width:
        return None
    down, across = _stride(draw, rows, height), _stride(draw, columns, width)
    if (length - 1) * across >= total:  # the headers assert this of a region that is written
        return None

    def positions(top, left):
        require(left[0] + (columns - 1) * across < width)
        return [
            (top[0] + r * down) * width + left[0] + c * across for r in range(rows) for c in range(columns)
        ]

    view = f"{variable}.bit_cast_view<{element}, {height}, {width}>()"
    corner = draw.index(height - (rows - 1) * down), draw.index(width - (columns - 1) * across)
    return Region(
        variable,
        element,
        length,
        f"{view}.select<{rows}, {down}, {columns}, {across}>($0, $1)",
        corner,
        positions,
    )


def _indirect(draw, variable, length, *, distinct):
    indices = cast(lane_indices(draw, length, variable.length, distinct=distinct), U16)
    return Region(variable, variable.element, length, f"{variable}.iselect($0)", (indices,), list)


@family("leaf", 3)
def select(draw, element, length):
    region = _select(draw, draw.variable(), length)
    return region and cast(region.read(".read()"), element)


@family("leaf", 3)
def select_2d(draw, element, length):
    region = _select_2d(draw, draw.variable(), length)
    return region and cast(region.read(".read()"), element)


@family("leaf", 2)
def replicate(draw, element, length):
    source = draw.variable()
    width = draw.pick(*_factors(length))
    rows, down, across = length // width, draw.below(5), draw.below(3)
    last = (rows - 1) * down + (width - 1) * across
    if last >= source.length:
        return None
    region = Region(
        source,
        source.element,
        length,
        f"{source}.replicate_vs_w_hs<{rows}, {down}, {width}, {across}>($0)",
        (draw.index(source.length - last),),
        lambda first: [first[0] + r * down + c * across for r in range(rows) for c in range(width)],
    )
    return cast(region.read(), element)


@family("leaf", 1)
def iselect(draw, element, length):
    return cast(_indirect(draw, draw.variable(), length, distinct=False).read(), element)


@family("scalar", 4)
def one_element(draw):
    source = draw.variable()
    if source.element.is_float:
        return None
    template = f"{source.element}({source}[$0])"
    region = Region(source, source.element, SCALAR, template, (draw.index(source.length),), list)
    return cast(region.read(), U32)


def _write_region(draw, choose_region):
    target = draw.variable()
    region = choose_region(
        draw, target, draw.pick(*[n for n in (1, 2, 3, 4, 8, 16, 32) if n <= target.length])
    )
    if not region:
        return None
    count = len(region.operands)
    value = draw.vector(region.element, region.length)
    form = draw.pick("assign", "assign", "merge", *["update"] * has_operators(region.element, region.length))
    if form == "merge":

        def perform_masked(item, *lanes):
            region.write(item, lanes[:count], *lanes[count:])

        operands = *region.operands, value, draw.mask(region.length)
        return Statement(
            f"{region.template}.merge(${count}, ${count + 1});", operands, perform_masked, target
        )
    symbol, function = pick_operator(draw, region.element) if form == "update" else ("", None)
    old = region.read()
    update = lanewise(region.element, "", [old, value], function)

    def perform(item, *lanes):
        new = (
            update.compute(item, old.compute(item, *lanes[:count]), lanes[count]) if symbol else lanes[count]
        )
        region.write(item, lanes[:count], new)

    return Statement(f"{region.template} {symbol}= ${count};", (*region.operands, value), perform, target)


@family("statement", 4)
def write_select(draw):
    return _write_region(draw, _select)


@family("statement", 6)
def write_select_2d(draw):
    return _write_region(draw, _select_2d)


@family("statement", 3)
def iupdate(draw):
    target = draw.variable()
    length = draw.length(min(target.length, 64))
    region = _indirect(draw, target, length, distinct=True)
    operands = *region.operands, draw.vector(target.element, length), draw.mask(length)

    def perform(item, indices, values, mask):
        region.write(item, [indices], values, mask)

    return Statement(f"{target}.iupdate($0, $1, $2);", operands, perform, target)
