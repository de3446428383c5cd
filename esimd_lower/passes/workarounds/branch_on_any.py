"""Defect: the back end drops a branch on `any` or `all` round a block that seems to have no effect. It looks
only at the block's calls (`processBranchedOverBlock` in GenXCFSimplification.cpp), so plain loads and stores
then always run. On every device.

Trigger: such an access that runs only on one side of a branch on `any` or `all`.

Why the rewrite is right: it adds a move to nowhere, which counts as an effect.
"""

from collections.abc import Iterator

from esimd_lower._ir import Block, Emitter, Instruction, Value
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import add_obstacle
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_ACCESSES = ("load", "store", "atomicrmw", "cmpxchg", "llvm.memcpy", "llvm.memmove", "llvm.memset")


@workaround()
def branch_on_any(body: Body, devices: Devices) -> Cures:
    votes = (step.value for step in body.having("any", "all"))
    if not (conditions := body.reached_from(votes, lambda user, _: user.value.lanes == 1)):
        return
    by_label = {block.label: block for block in body.function.blocks}
    guarded = {
        block: None
        for end in body.having("br")
        if conditions.intersection(end.operands)
        for start, other in (end.labels, end.labels[::-1])
        for block in _on_the_way(by_label, start, other)
    }
    for block in guarded:
        if access := next((step for step in block.instructions if step.operation in _ACCESSES), None):
            yield access, Rewrite(_with_effect)


def _on_the_way(by_label: dict[str, Block], start: str, end: str) -> Iterator[Block]:
    """The blocks that follow `start` before `end` does, if it does at all."""
    labels = [start]
    for label in labels:
        if label != end:
            labels += (item for item in dict.fromkeys(by_label[label].successors) if item not in labels)
    return (by_label[label] for label in labels if label != end and end in labels)


def _with_effect(emit: Emitter, access: Instruction, proceed: Proceed) -> Value:
    add_obstacle(emit)
    return proceed(access)
