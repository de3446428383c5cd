"""Blocks take fewer messages if the kernel's pointers and sizes are round. So it tests them, for all the
blocks that no fast loop will test for.

Why no result changes: the twin runs only if the test passes.
"""

from collections.abc import Container

from esimd_lower._ir import Emitter, Value, loops
from esimd_lower._ir.sums import Sum, Sums
from esimd_lower.passes.tuning.accesses import (
    Access,
    Accesses,
    Memory,
    low_bits,
    useful_alignment,
)
from esimd_lower.passes.tuning.fast_loops import is_suited
from esimd_lower.passes.tuning.guards import Guard
from esimd_lower.passes.tuning.join_accesses import neighbours
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.tuning.pressure import instructions_for
from esimd_lower.passes.workarounds.opaque import add_obstacle

_PROLOGUE = 20
"""The instructions with which the back end starts and ends a thread."""
_MOST_SHARE = 0.06
"""Of the kernel's instructions: what the test may cost where it fails."""


def align_arguments(kernel: Kernel) -> bool:
    function, sums = kernel.function, kernel.sums()
    left_out = {block for loop in loops.simple_loops(function) if is_suited(loop) for block in loop.blocks}
    accesses = Accesses(kernel, sums)
    outside = (item for block in function.blocks if block not in left_out for item in block.instructions)
    blocks = {access.instruction: access for access in accesses.among(outside) if access.form}
    if len(blocks) > 1 and kernel.is_on("join-accesses"):
        for run in (
            run for writes in (False, True) for run in neighbours(kernel, accesses, writes, left_out)
        ):
            blocks[run[0].instruction] = run[0]._replace(size=run[-1].end - run[0].start)
    wanted: dict[Value, int] = {}
    saved = 0
    for access in blocks.values():
        alignment = useful_alignment(access) if access.memory is Memory.GLOBAL else None
        if alignment and (found := _demands(sums, access, alignment, kernel.arguments)):
            wanted |= {value: max(size, wanted.get(value, 1)) for value, size in found.items()}
            # A gather also needs its addresses, and its data packed.
            saved += 3 * access.messages if access.alignment < 4 else 1
    cost = len(set(wanted.values())) + len(wanted) // 2 + 2
    if saved < 2 or cost > _MOST_SHARE * (
        _PROLOGUE + saved * 2 + sum(map(instructions_for, function.instructions()))
    ):
        return False
    guard = Guard(sums)
    for value, alignment in wanted.items():
        guard.require_multiple(Sum.of(value), alignment)

    def applies(emit: Emitter) -> Value:
        for step in dict.fromkeys(step for value in wanted for step in kernel.arguments[value]):
            emit.spelled_again(step)
        return guard.emit(emit)

    kernel.applies = applies
    kernel.aligned |= wanted
    # Or the back end would hoist the first loads out of both bodies, with the lesser alignment.
    add_obstacle(Emitter.at_start(function))
    return True


def _demands(
    sums: Sums, access: Access, alignment: int, arguments: Container[Value]
) -> dict[Value, int] | None:
    """In each term that falls short, one argument must make up for it."""
    assert access.address
    item = access.instruction
    address = access.address if item.opcode == "call" else low_bits(item.operands[-1], sums)
    found: dict[Value, int] = {}
    for product, factor in address.terms:
        if (known := sums.alignment(((product, factor),))) < alignment:
            candidates = [atom for atom in product if isinstance(atom, Value) and atom in arguments]
            if len(candidates) != 1:
                return None
            found[candidates[0]] = alignment // known
    return None if address.constant % alignment else found
