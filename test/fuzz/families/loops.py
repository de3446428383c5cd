"""Loops: plain ones, those that walk over memory, and those that may end early."""

import itertools
import operator

from fuzz.drawing import cast, family, remainder, scaled, subtracted
from fuzz.elements import U32
from fuzz.families.blocks import load, store
from fuzz.families.control import DEEPEST, value_of
from fuzz.families.values import assign
from fuzz.places import own_place
from fuzz.reference import require, run_block
from fuzz.tree import SCALAR, Control, Expression, lanewise, number, vector


class _Loop:
    def __init__(self, draw):
        self.name, self.is_fixed = f"i{draw.nesting}", draw.chance(0.5)
        self.most = most = 3 if draw.is_crowd or draw.nesting else draw.pick(3, 5, 9)
        self.count = number(2 + draw.below(most - 1)) if self.is_fixed else remainder(draw.scalar(), most + 1)
        self.inside = {"counters": (*draw.counters, self.name), "converged": draw.converged and self.is_fixed}

    def around(self, body, stop=None, rest=()):
        """It ends between `body` and `rest` where `stop` is zero."""
        head = f"for (u32 {self.name} = 0, end = $0; {self.name} < end; ++{self.name})"
        if stop:
            template = f"{head} {{\n$2\n  if (!$1) break;\n$3\n}}"
            return Control(template, (self.count, stop), self._perform, bodies=(body, rest))

        def perform(items, count, body):
            self._perform(items, count, number(1), body, ())

        return Control(f"{head} {{\n$1\n}}", (self.count,), perform, bodies=(body,))

    def _perform(self, items, count, stop, body, rest):
        running = [(item, value_of(count, item)) for item in items]
        require(all(end <= self.most for _, end in running))
        for turn in range(self.most):
            running = [(item, end) for item, end in running if turn < end]
            for item, _ in running:
                item.values[self.name] = [turn]
            run_block(body, [item for item, _ in running])
            running = [(item, end) for item, end in running if value_of(stop, item)]
            run_block(rest, [item for item, _ in running])
        for item in items:
            item.values.pop(self.name, None)


def _counter(name):
    def compute(item):
        require(name in item.values)
        return item.values[name]

    return Expression(U32, SCALAR, name, (), compute)


@family("scalar", 8)
def loop_counter(draw):
    return _counter(draw.pick(*draw.counters)) if draw.counters else None


@family("statement", 3)
def loop(draw):
    if draw.nesting == DEEPEST:
        return None
    loop = _Loop(draw)
    return loop.around(draw.block(2, **loop.inside))


@family("access", 3)
def memory_loop(draw):
    """Its blocks follow each other or overlap, upwards or downwards."""
    if draw.nesting == DEEPEST:
        return None
    loop, place, target = _Loop(draw), own_place(draw), draw.variable()
    element, length = target.element, target.length
    size = element.size * length
    if size > place.size:
        return None

    def walking(alignment):
        longest = min((place.size - size) // (loop.most - 1), size + alignment - 1) // alignment
        step = alignment * draw.pick(longest, min(1, longest), draw.below(longest + 1))
        rising = scaled(_counter(loop.name), step)
        return subtracted(step * (loop.most - 1), rising) if draw.chance(0.4) else rising

    with draw.inside(nesting=draw.nesting + 1, **loop.inside):
        value = load(draw, place, element, length, walking)
        if value and not element.is_float:
            value = lanewise(
                element, f"{vector(element, length)}($0 ^ $1)", [target.read(), value], operator.xor
            )
        body = [value and assign(target, value)]
        if not draw.kernel.anonymous and draw.chance(0.5):
            body.append(store(draw, place, target.read(), walking))
    return loop.around(tuple(body)) if all(body) else None


@family("statement", 4)
def early_exit(draw):
    """Two or three vectors pass their values on, as in a recurrence or a swap."""
    if draw.nesting == DEEPEST:
        return None
    loop, first = _Loop(draw), draw.variable()
    element, length = first.element, first.length
    carried = [first, *(draw.new_variable(element, length) for _ in range(draw.pick(1, 1, 2)))]
    draw.random.shuffle(carried)
    with draw.inside(nesting=draw.nesting + 1, **loop.inside | {"converged": False}):
        body = [assign(older, newer.read()) for older, newer in itertools.pairwise(carried)]
        swaps = len(carried) == 3 and draw.chance(0.4)
        body.append(assign(carried[-1], carried[0].read() if swaps else draw.operation(element, length)))
        scalar = draw.scalar() if element.is_float or draw.chance(0.3) else _first_lane(draw.pick(*carried))
    place = draw.pick(len(body), draw.below(len(body) + 1))
    return loop.around(tuple(body[:place]), remainder(scalar, draw.pick(3, 4)), tuple(body[place:]))


def _first_lane(variable):
    element = variable.element
    return cast(
        Expression(element, SCALAR, f"{element}($0[0])", (variable.read(),), lambda item, x: x[:1]), U32
    )
