"""A speed-up: finds the accesses to SLM that its barriers keep apart from all that they could conflict with.

Why no race is missed: an ordinary kernel's work-items all wait at the same barrier, or that is a finding. So
two accesses can race only if both can be reached from one barrier, or the start, without passing another.
"""

from collections.abc import Sequence

from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.decoders.groups import WORK_GROUP
from esimd_lower._genx.operations import Barrier, GroupOperation, MemoryOp, Operation
from esimd_lower._ir import Instruction, Value, types

_Access = tuple[Step, MemoryOp]


def _stops_group(operations: Sequence[Operation]) -> bool:
    scopes = (op.constants[0].integer for op in operations if isinstance(op, GroupOperation) and op.constants)
    return WORK_GROUP in scopes or sum(isinstance(op, Barrier) for op in operations) == 2


def quiet_accesses(subject: Subject) -> set[Instruction]:
    steps = {step.instruction: step for step in subject.steps}
    places = {
        item: (block, n) for block in subject.function.blocks for n, item in enumerate(block.instructions)
    }
    blocks = {block.label: block.instructions for block in subject.function.blocks}

    def phase_from(start: list[Instruction]) -> list[_Access]:
        found, pending, seen = list[_Access](), [start], set[str]()
        for run in pending:
            for step in filter(None, map(steps.get, run)):
                if _stops_group(step.operations):
                    break
                found += ((step, op) for op in step.operations if isinstance(op, MemoryOp))
            else:
                pending += (blocks[label] for label in run[-1].labels if label not in seen)
                seen.update(run[-1].labels)
        return found

    def variables(op: MemoryOp) -> set[Value | None]:
        """In SLM. None stands for any."""
        spaces = {item: item and types.address_space(item.type) for item in subject.provenance.of(op.place)}
        is_named = {item: not item or item.text not in subject.provenance.definitions for item in spaces}
        return {
            item if space == types.LOCAL and is_named[item] else None
            for item, space in spaces.items()
            if space not in (types.PRIVATE, types.GLOBAL, types.CONSTANT)
        }

    starts = [subject.function.blocks[0].instructions]
    starts += (
        blocks[places[item][0].label][places[item][1] + 1 :]
        for item, step in steps.items()
        if _stops_group(step.operations)
    )
    quiet, loud = set[Instruction](), set[Instruction]()
    for phase in map(phase_from, starts):
        kinds = {(name, op.writes, bool(op.atomic)) for _, op in phase for name in variables(op)}
        for step, op in phase:
            own = variables(op)
            conflicts = any(
                (name is None or name in own) and (writes or op.writes) and not (is_atomic and op.atomic)
                for name, writes, is_atomic in kinds
            )
            is_traced = own == subject.provenance.of(op.place) and None not in own
            (quiet if is_traced and not conflicts else loud).add(step.instruction)
    return quiet - loud
