"""Loops, branches, calls and barriers."""

from fuzz.drawing import family, remainder
from fuzz.elements import U32
from fuzz.reference import known, require, run_block
from fuzz.tree import SCALAR, Control, Expression, number

_DEEPEST = 2


def _value(expression, item):
    return known(expression.evaluate(item))[0]


@family("statement", 5)
def loop(draw):
    if draw.nesting == _DEEPEST:
        return None
    name = f"i{draw.nesting}"
    is_fixed = draw.chance(0.5)
    most = 3 if draw.is_crowd or draw.nesting else draw.pick(3, 5, 9)
    count = number(2 + draw.below(most - 1)) if is_fixed else remainder(draw.scalar(), most + 1)
    body = draw.block(2, counters=(*draw.counters, name), converged=draw.converged and is_fixed)

    def perform(items, count, body):
        counts = [_value(count, item) for item in items]
        require(max(counts, default=0) <= most)
        for turn in range(max(counts, default=0)):
            running = [item for item, count in zip(items, counts, strict=True) if turn < count]
            for item in running:
                item.values[name] = [turn]
            run_block(body, running)
        for item in items:
            item.values.pop(name, None)

    template = f"for (u32 {name} = 0, end = $0; {name} < end; ++{name}) {{\n$1\n}}"
    return Control(template, (count,), perform, bodies=(body,))


@family("scalar", 8)
def loop_counter(draw):
    if not draw.counters:
        return None
    name = draw.pick(*draw.counters)

    def compute(item):
        require(name in item.values)
        return item.values[name]

    return Expression(U32, SCALAR, name, (), compute)


@family("statement", 4)
def branch(draw):
    if draw.nesting == _DEEPEST:
        return None

    def perform(items, condition, taken, otherwise):
        choices = [_value(condition, item) for item in items]
        run_block(taken, [item for item, choice in zip(items, choices, strict=True) if choice])
        run_block(otherwise, [item for item, choice in zip(items, choices, strict=True) if not choice])

    condition = remainder(draw.scalar(), draw.pick(2, 3))
    bodies = draw.block(2, converged=False), draw.block(1, converged=False) if draw.chance(0.5) else ()
    return Control("if ($0) {\n$1\n} else {\n$2\n}", (condition,), perform, bodies=bodies)


@family("statement", 2)
def call(draw):
    if draw.nesting == _DEEPEST:
        return None
    body = draw.block(2, in_call=True)
    return Control(
        "[&]() NOINLINE {\n$0\n}();", (), lambda items, body: run_block(body, items), bodies=(body,)
    )


@family("statement", 14)
def barrier(draw):
    """Past it, each work-item owns the slabs of another in its group, both in SLM and in global memory."""
    size = draw.kernel.launch.group_size
    if size == 1 or draw.kernel.anonymous or not draw.converged:
        return None
    distance = 1 + draw.below(size - 1)

    def perform(items):
        for item in items:
            item.slab = (item.slab + distance) % size

    halves = (f"xs::split_barrier<xs::split_barrier_action::{action}>();" for action in ("signal", "wait"))
    wait = f"fence(); {' '.join(halves)}" if draw.chance(0.2) else "barrier();"
    return Control(f"{wait}\nslab = (slab + {distance}) % {size};", (), perform)
