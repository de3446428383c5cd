"""Loops in which a work-item waits for what another one writes."""

from collections.abc import Iterator
from typing import NamedTuple

from esimd_lower._genx.decode import decode
from esimd_lower._genx.operations import Barrier, Effect, Fence, MemoryOp
from esimd_lower._ir import Block, Function, Instruction, flow

_ATTEMPTS = ("load", "xchg", "cmpxchg", "or", "and")  # done again, they change nothing more
_CLOCKS = ("__spirv_ReadClockKHR",)
_STEPS = {"getelementptr", "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"}
_STEPS |= {"rol", "ror", "fadd", "fsub", "fmul", "fdiv", "llvm.fma", "llvm.fmuladd"}


class PollingLoop(NamedTuple):
    header: Block
    reads: list[Instruction]
    """On which its branches depend."""
    exits: list[str]
    """The labels of the blocks that follow it."""
    only_waits: bool
    """Whether it goes on for ever unless something else writes."""


def polling_loops(function: Function) -> Iterator[PollingLoop]:
    """Those in which a branch depends on a read that is meant to see what others write meanwhile."""
    loops = flow.loops(function)
    users = function.users() if loops else {}
    for header, blocks in loops.items():
        inside = [item for block in function.blocks if block in blocks for item in block.instructions]
        operations = [(item, op) for item in inside for op in decode(item)]
        accesses = [(item, op) for item, op in operations if isinstance(op, MemoryOp)]
        has_fence = any(isinstance(op, Fence) for _, op in operations)
        made, labels = {item.result for item in inside}, {block.label for block in blocks}
        branches = {item for item in inside if item.opcode in ("br", "switch")}
        exits = {item for item in branches if not labels.issuperset(item.labels)}
        sure = [
            item
            for item, op in accesses
            if op.atomic or (op.effect is Effect.READ and "volatile" in item.flags)
        ]
        likely = [
            item
            for item, op in accesses
            if op.effect is Effect.READ and (has_fence or (op.is_message and op.place.text not in made))
        ]
        reads = _feeding(sure, branches, users) + _feeding(likely, exits, users)
        if reads:
            changing = [phi for phi in inside if phi.opcode == "phi" and _counts(phi, users)]
            changing += (item for item in inside if item.stem in _CLOCKS)
            only_waits = not (
                branches & flow.dependents(changing, users)
                or any(isinstance(op, Barrier) for _, op in operations)
                or any(op.writes and not _changes_nothing_more(op) for _, op in accesses)
            )
            following = sorted({label for item in exits for label in item.labels} - labels)
            yield PollingLoop(header, reads, following, only_waits)


def polling_reads(function: Function) -> set[Instruction]:
    return {read for loop in polling_loops(function) for read in loop.reads}


def _feeding(
    reads: list[Instruction], ends: set[Instruction], users: dict[str, list[Instruction]]
) -> list[Instruction]:
    if not ends & flow.dependents(reads, users):  # the usual case, in one walk
        return []
    return [read for read in reads if ends & flow.dependents([read], users)]


def _counts(phi: Instruction, users: dict[str, list[Instruction]]) -> bool:
    """Whether it is computed from its own last value, as is the counter of a limited number of tries."""
    following = flow.dependents(users.get(phi.value.text, ()), users)
    return phi in following and any(item.operation in _STEPS for item in following)


def _changes_nothing_more(op: MemoryOp) -> bool:
    return op.atomic in _ATTEMPTS or (op.atomic == "add" and all(item.is_zero for item in op.data[:1]))
