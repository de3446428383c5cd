"""Branches, calls, scopes and barriers."""

from fuzz.drawing import family, remainder
from fuzz.elements import U32
from fuzz.reference import known, run_block
from fuzz.tree import Control

DEEPEST = 2
NAMED_BARRIERS = 5
_SCOPE_BYTES = 256
"""For each work-item. Scopes reuse each other's memory with no barrier between them, so all have one size."""


def value_of(expression, item):
    return known(expression.evaluate(item))[0]


def sequence(*statements):
    return Control("{\n$0\n}", (), lambda items, body: run_block(body, items), bodies=(statements,))


@family("statement", 4)
def branch(draw):
    if draw.nesting == DEEPEST:
        return None

    def perform(items, condition, taken, otherwise):
        choices = [value_of(condition, item) for item in items]
        run_block(taken, [item for item, choice in zip(items, choices, strict=True) if choice])
        run_block(otherwise, [item for item, choice in zip(items, choices, strict=True) if not choice])

    condition = remainder(draw.scalar(), draw.pick(2, 3))
    bodies = draw.block(2, converged=False), draw.block(1, converged=False) if draw.chance(0.5) else ()
    return Control("if ($0) {\n$1\n} else {\n$2\n}", (condition,), perform, bodies=bodies)


@family("statement", 2)
def branch_on_mask(draw):
    """Round one access, which is short enough for a compiler to want the branch gone."""
    if draw.nesting == DEEPEST:
        return None
    text, holds = draw.pick(("$0.any()", any), ("!$0.all()", lambda bits: not all(bits)), ("$0.all()", all))

    def perform(items, mask, body):
        run_block(body, [item for item in items if holds(known(mask.evaluate(item)))])

    mask, body = draw.mask(draw.length(32)), draw.block(1, converged=False, access_share=1)
    return Control(f"if ({text}) {{\n$1\n}}", (mask,), perform, bodies=(body,))


@family("statement", 2)
def call(draw):
    if draw.nesting == DEEPEST:
        return None
    body = draw.block(2, in_call=True)
    return Control(
        "[&]() NOINLINE {\n$0\n}();", (), lambda items, body: run_block(body, items), bodies=(body,)
    )


@family("statement", 2)
def slm_scope(draw):
    """A vector waits in SLM that is allocated for the time of some other statements."""
    kernel = draw.kernel
    if kernel.launch.kind != "nd_range" or kernel.anonymous or kernel.invoked or draw.nesting == DEEPEST:
        return None
    target, name = draw.variable(U32, draw.length(_SCOPE_BYTES // 4)), f"scope{draw.nesting}"

    def perform(items, value, body):
        kept = [value.evaluate(item) for item in items]
        run_block(body, items)
        for item, lanes in zip(items, kept, strict=True):
            item.values[target] = lanes

    shape, offset = f"u32, {target.length}", f"{name}.get_offset() + local * {_SCOPE_BYTES}"
    template = (
        f"{{\n  slm_allocator<{kernel.launch.group_size * _SCOPE_BYTES}> {name};\n"
        f"  slm_block_store<{shape}>({offset}, $0);\n$1\n  {target} = slm_block_load<{shape}>({offset});\n}}"
    )
    return Control(template, (draw.leaf(U32, target.length),), perform, target, (draw.block(1),))


def _passing_slabs(draw, wait, distance=None):
    """Past `wait`, each work-item owns the slabs of another in its group, in SLM and in global memory."""
    size = draw.kernel.launch.group_size
    if size == 1 or draw.kernel.anonymous or not draw.converged:
        return None
    distance = distance or 1 + draw.below(size - 1)

    def perform(items):
        for item in items:
            item.slab = (item.slab + distance) % size

    return Control(f"{wait}\nslab = (slab + {distance}) % {size};", (), perform)


@family("statement", 11)
def barrier(draw):
    halves = (f"xs::split_barrier<xs::split_barrier_action::{action}>();" for action in ("signal", "wait"))
    return _passing_slabs(draw, f"fence(); {' '.join(halves)}" if draw.chance(0.2) else "barrier();")


@family("statement", 5)
def named_barrier(draw):
    """All meet at one, or the halves of the group are producer and consumer at one and then at another."""
    if not draw.is_xe_hpc or draw.kernel.invoked:
        return None
    size = draw.kernel.launch.group_size
    if size % 2 or draw.chance(0.5):
        id = draw.pick(*range(3, NAMED_BARRIERS))
        return _passing_slabs(
            draw, f"fence(); named_barrier_signal({id}, 0, {size}, {size}); named_barrier_wait({id});"
        )
    half = size // 2

    def produce(id):
        return f"named_barrier_signal({id}, 1, {half}, {half});"

    def consume(id):
        return f"named_barrier_signal({id}, 2, {half}, {half}); named_barrier_wait({id});"

    wait = (
        f"fence();\nif (local < {half}) {{ {produce(1)} {consume(2)} }}\nelse {{ {consume(1)} {produce(2)} }}"
    )
    return _passing_slabs(draw, wait, half)
