"""A function that is being instrumented, and what is known about it."""

import functools
from collections.abc import Mapping, Sequence

from esimd_lower._checks.extents import Extents
from esimd_lower._checks.provenance import Provenance
from esimd_lower._checks.sites import Sites
from esimd_lower._genx.decode import decode
from esimd_lower._genx.devices import Device
from esimd_lower._genx.liveness import live_lanes, moving_regions, unused_trips
from esimd_lower._genx.operations import Effect, MemoryOp, Operation
from esimd_lower._genx.polling import polling_reads
from esimd_lower._ir import Emitter, Function, Instruction, Value, flow
from esimd_lower._ir.source import Frame, frames
from esimd_lower._ir.values import FALSE, TRUE

_MOST_BORROWED = 32


class Subject:
    def __init__(
        self,
        function: Function,
        kernel: Function,
        sites: Sites,
        device: Device | None,
        group_variables: Mapping[str, int],
        is_ordinary: bool,
    ) -> None:
        self.kernel, self.device, self.is_ordinary = kernel, device, is_ordinary
        self.blocks = [block.instructions for block in flow.blocks_in_order(function)]
        """As they were before any check, each value before its uses but for those in phis."""
        self.moving = moving_regions(function)
        self.live_lanes = live_lanes([item for block in self.blocks for item in block], self.moving)
        self.polling = polling_reads(function)
        self.function, self.sites, self.provenance = function, sites, Provenance(function)
        self.steps = [Step(self, item, found) for item in function.instructions() if (found := decode(item))]
        self.extents = Extents(function, kernel, self.provenance, group_variables)

    def frames(self, instruction: Instruction) -> list[Frame]:
        return frames(self.function.listing.metadata, instruction.debug)

    def has_line(self, instruction: Instruction) -> bool:
        own = next((frame for frame in self.frames(instruction) if not frame.in_library), None)
        return bool(own and own.line)

    def site(self, instruction: Instruction, **facts: object) -> Value:
        """What the optimiser has merged from several lines has none, so it borrows an operand's."""
        candidates = [instruction]
        for item in candidates if instruction.debug else ():
            if self.has_line(item):
                return self.sites.add(item, **facts)
            if len(candidates) < _MOST_BORROWED:
                candidates += filter(
                    None, (self.provenance.definitions.get(v.text) for v in item.operands[::-1])
                )
        return self.sites.add(instruction, **facts)


class Step:
    """An instruction that does more than compute."""

    def __init__(self, subject: Subject, instruction: Instruction, operations: Sequence[Operation]) -> None:
        self.subject, self.instruction, self.operations = subject, instruction, operations
        self.emit = Emitter(before=instruction)

    @property
    def reads_flag(self) -> bool:
        """An atomic whose result is dropped, as in a histogram, cannot be waiting for anything."""
        is_atomic = any(isinstance(item, MemoryOp) and item.atomic for item in self.operations)
        return is_atomic and self.instruction.result in self.subject.provenance.users

    @functools.cached_property
    def is_unused(self) -> Value:
        """Whether nothing uses what it loads this time. The back end deletes such a load."""
        subject, load, op = self.subject, self.instruction, self.operations[0]
        if not (isinstance(op, MemoryOp) and op.effect is Effect.READ and load.result):
            return FALSE
        if op.copied_bytes or "volatile" in load.flags:
            return FALSE
        if not subject.live_lanes[load.value.text]:
            return TRUE
        write, *others = subject.provenance.users[load.value.text]
        is_beside = write in subject.moving and any(
            load in block and write in block for block in subject.blocks
        )
        if others or not is_beside or write.operands[0] == load.value or write.operands[1] != load.value:
            return FALSE
        trips = unused_trips(moving := subject.moving[write], subject.live_lanes[write.value.text])
        tests = [self.emit.compare(moving.counter, "==", trip) for trip in trips]
        return functools.reduce(self.emit.or_, tests) if tests else FALSE

    @functools.cached_property
    def site(self) -> Value:
        return self.subject.site(self.instruction)
