"""A detour does the work of one instruction in another way, and keeps that instruction beside it.

It is a small function that LLVM inlines. It branches on `true` to the other way, and otherwise to the
instruction, so a compiler drops the instruction at once. But a reader of the module can have it back.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from esimd_lower._ir import flow
from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.function import Function
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.syntax import substitute
from esimd_lower._ir.values import TRUE, Value

PREFIX = "esimd.detour."
TWIN_PREFIX = f"{PREFIX}twin."
"""These say whether a kernel runs its twin: see `twins.py`."""

_OF_ITS_PLACE = re.compile(r", !(?:dbg|noalias|alias\.scope|llvm\.access\.group) !\d+")

Proceed = Callable[[Instruction], Value]
"""Emits an instruction, by way of the rewrites that follow, and gives its result."""


class Rewrite(NamedTuple):
    build: Callable[..., Value]
    """Takes an emitter that may branch, a copy of the instruction to edit, a `Proceed`, and `facts`."""
    facts: tuple[Hashable, ...] = ()


def is_detour(function: Function) -> bool:
    return function.name.startswith(PREFIX)


def add_detour(instruction: Instruction, rewrites: Sequence[Rewrite]) -> None:
    """Instructions that differ only in the values that they use share one function."""
    listing: Listing = instruction.function.listing
    passed = list(dict.fromkeys(operand for operand in instruction.operands if operand.is_local))
    text = _OF_ITS_PLACE.sub("", instruction.text.removeprefix(f"{instruction.result} = "))
    text = substitute(text, {value.text: f"%{number}" for number, value in enumerate(passed)})
    if (detour := listing.helpers.get(key := (text, *rewrites))) is None:
        names = (f"{PREFIX}{number}" for number in range(len(listing.helpers), 1 << 32))
        name = next(name for name in names if name not in listing.functions)
        detour = listing.define(name, instruction.type, [value.type for value in passed], ["alwaysinline"])
        other, plain = map(detour.add_block, ("other", "plain"))
        Emitter(at_end=detour.blocks[0]).branch_if(TRUE, other.label, plain.label)
        for emit, steps in ((Emitter(at_end=other), rewrites), (Emitter(at_end=plain), ())):
            emit.ret(_emit(emit, text, steps))
        listing.helpers[key] = detour
    instruction.replace_with(Emitter(before=instruction).call(detour.name, instruction.type, *passed))


def _emit(emit: Emitter, text: str, rewrites: Sequence[Rewrite]) -> Value:
    step = Instruction(text, emit.function)
    if not rewrites:
        return emit.spelled(step.type, text)
    (build, facts), *others = rewrites
    return build(emit, step, lambda edited: _emit(emit, edited.text, others), *facts)


def close_detours(listing: Listing) -> bool:
    """Leave only its instruction in each, which inlining then puts back. Gives whether there were any."""
    detours = list(filter(is_detour, listing.definitions()))
    guards = {detour.name for detour in detours if detour.name.startswith(TWIN_PREFIX)}
    for kernel, call in list(listing.calls(guards)):
        entry = next(block for block in kernel.blocks if call in block.instructions)
        branch = entry.instructions[-1]
        Emitter(before=branch).branch(branch.labels[1])
        call.erase()
        branch.erase()
        reached = set(flow.blocks_in_order(kernel))
        kernel.blocks[:] = [block for block in kernel.blocks if block in reached]
    for detour in (detour for detour in detours if detour.name not in guards):
        entry = detour.blocks[0]
        (plain,) = (block for block in detour.blocks if block.label == entry.successors[1])
        detour.blocks[:] = [entry, plain]
        entry.instructions = entry.instructions[:-1]  # `llvm-spirv` computes constant expressions there
        Emitter(at_end=entry).branch(plain.label)
    return bool(detours)
