"""On a GPU the work-items of a sub-group run in step, and some kernels count on that in place of a barrier.

Ours take turns. So that such a kernel still gets the GPU's answer, they wait for each other between two
accesses that may hand a value from one of them to another. To the race detector that orders nothing.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from esimd_lower._cpu.image import is_ordinary
from esimd_lower._cpu.translation import Translation
from esimd_lower._genx.decode import decode
from esimd_lower._genx.decoders.groups import NON_UNIFORM, STEP
from esimd_lower._genx.operations import GroupOperation, MemoryOp
from esimd_lower._ir import Block, Emitter, Function, Instruction, Value, flow, types
from esimd_lower._semantics import state


class _Access(NamedTuple):
    root: Value
    base: Value
    """The address without its constant offsets."""
    offset: int
    writes: bool
    is_atomic: bool

    def may_meet(self, other: "_Access") -> bool:
        """Not if both use one address: work-items that share it lose updates on a GPU too."""
        if self.root != other.root or self[:3] == other[:3] or (self.is_atomic and other.is_atomic):
            return False
        if self.writes and other.writes:
            return self.base != other.base and types.address_space(self.root.type) == types.LOCAL
        return self.writes or other.writes


def keep_lanes_in_step(translation: Translation) -> None:
    """An ordinary kernel's sub-group waits for itself where it may exchange values without a barrier."""
    for function in translation.functions() if is_ordinary(translation.kernel) else ():
        _add_steps(function)


def _accesses(item: Instruction, definitions: Mapping[str, Instruction]) -> Iterable[_Access]:
    for op in (op for op in decode(item) if isinstance(op, MemoryOp)):
        base, steps = flow.path_to(op.place, definitions)
        offset = 0
        while steps and (more := flow.distance(steps[-1:], item.function.listing.types)) is not None:
            offset += more
            steps.pop()
        base = steps[-1].value if steps and steps[-1].result else base
        for root in flow.roots(op.place, definitions):
            if types.address_space(root.type) not in (types.PRIVATE, types.CONSTANT):
                yield _Access(root, base, offset, op.writes, bool(op.atomic))


def _any_meet(earlier: Iterable[_Access], later: Iterable[_Access]) -> bool:
    return any(new.may_meet(old) for new in later for old in earlier)


def _is_meeting(item: Instruction) -> bool:
    return item.stem == "__spirv_ControlBarrier" or any(isinstance(op, GroupOperation) for op in decode(item))


def _add_steps(function: Function) -> None:
    definitions, blocks, loops = function.definitions(), flow.blocks_in_order(function), flow.loops(function)
    found = {item: set(_accesses(item, definitions)) for item in function.instructions() if decode(item)}
    written = {access.root for accesses in found.values() for access in accesses if access.writes}
    found = {
        item: {access for access in accesses if access.root in written} for item, accesses in found.items()
    }
    sources, steps = flow.predecessors(blocks), set[Instruction]()
    left: dict[Block, set[_Access]] = {
        block: set() for block in blocks
    }  # the accesses since the last meeting

    def visit(block: Block) -> bool:
        """Gives whether anything has changed."""
        for source in sources[block.label] if block in loops else ():
            inside = (
                access
                for part in loops[block]
                for item in part.instructions
                for access in found.get(item, ())
            )
            has_meetings = any(_is_meeting(item) for part in loops[block] for item in part.instructions)
            if source not in loops[block] and not has_meetings and _any_meet(left[source], inside):
                steps.add(source.instructions[-1])  # once in front of the loop, and not in each trip
                left[source] = set()
        pending = set[_Access]().union(*(left[source] for source in sources[block.label]))
        for item in block.instructions:
            if _any_meet(pending, found.get(item, ())):
                steps.add(item)
            if item in steps or (item in found and _is_meeting(item)):
                pending = set()
            pending |= found.get(item, set())
        has_changed, left[block] = pending != left[block], pending
        return has_changed

    while any([visit(block) for block in blocks]):
        continue
    for header, members in loops.items():  # or one that skips a meeting would start the next trip early
        inside = (item for block in members for item in block.instructions)
        if any(item in steps or item.stem.startswith(NON_UNIFORM) for item in inside):
            steps.update(block.instructions[-1] for block in sources[header.label] if block in members)
    for item in function.instructions():
        if item in steps:
            state.call_builtin(Emitter(before=item), STEP, types.VOID)
