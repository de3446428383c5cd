"""Loops with a constant count are unrolled by LLVM here, as the back end would do too late for our rewrites.

Why no result changes: these are LLVM's own passes, which the back end runs too. What a vector held is
forgotten only if each of its lanes is written before anything else reads it.
"""

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Function, editing, loops
from esimd_lower._ir.loops import Loop
from esimd_lower._ir.values import undefined

PASSES = ("loop_simplify", "lcssa", "loop_unroll", "sroa", "sccp", "instruction_combine")

_MOST_WHEN_ASKED = 1500
_MOST_OTHERWISE = 200
"""In instructions of IR, once unrolled."""
_ACCESSES = ("load", "store", "lsc.load.merge.stateless", "lsc.load.stateless", "lsc.store.stateless")


def to_unroll(function: Function) -> list[Loop]:
    """Those with accesses, and those inside other loops, which they would keep from being innermost."""
    found, definitions = loops.simple_loops(function), function.definitions()
    sizes = {block: len(block.instructions) for block in function.blocks}
    chosen: list[Loop] = []
    for loop in reversed(found):
        count, pragma = loop.trip_count(definitions), loop.unrolling()
        if count is None or "disable" in pragma or (pragma.get("count") or count) < count:
            continue
        if any(other.header in loop.blocks[1:] and other not in chosen for other in found):
            continue  # each copy of the inner one would get a fast loop
        is_nested = any(other is not loop and loop.header in other.blocks for other in found)
        if not is_nested and not any(item.operation in _ACCESSES for item in loop.instructions()):
            continue
        if count * sum(map(sizes.__getitem__, loop.blocks)) <= (
            _MOST_WHEN_ASKED if pragma else _MOST_OTHERWISE
        ):
            sizes |= {block: sizes[block] * count for block in loop.blocks}
            chosen.append(loop)
    return chosen


def forget_overwritten(function: Function) -> None:
    """A vector that an unrolled loop fills would else be carried round the loops that enclose it."""
    users = function.users()
    for phi in (item for item in function.having("phi") if item.value.lanes > 1):
        for first in users.get(phi.value.text, ()):
            left, vector, following = set(range(phi.value.lanes)), phi.value, [first]
            while left and len(following) == 1 and following[0].stem in ("wrregioni", "wrregionf"):
                region = decode_if_sound(Region, following[0])
                if not region or region.mask or region.vector != vector or region.values == vector:
                    break
                left.difference_update(region.known_indices() or ())
                vector = following[0].value
                following = users.get(vector.text, [])
            if not left:
                editing.replace_operand(first, 0, undefined(phi.type))
