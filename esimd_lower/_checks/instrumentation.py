"""Shows a kernel's events to the instruments, and puts their questions in front of each access."""

import itertools
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from esimd_lower._checks.extents import Extent, Root
from esimd_lower._checks.instrument import Admitted, Doubt, Instrument, Lanes, Question
from esimd_lower._checks.sites import Sites
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.decode import blaming
from esimd_lower._genx.devices import Device
from esimd_lower._genx.operations import Barrier, Effect, Fence, MemoryOp, Region
from esimd_lower._ir import Emitter, Function, Instruction, Value, types
from esimd_lower._ir.values import NULL, constant, i32
from esimd_lower._native import abi
from esimd_lower._native.abi import AccessKind, Trait
from esimd_lower._native.declarations import LayerFunction
from esimd_lower._semantics import state
from esimd_lower._semantics.access import Access, locate


class Instrumented(NamedTuple):
    admitted: Admitted
    roots: list[Root]
    traits: Trait


class _Details(NamedTuple):
    """Members of `abi.MESSAGE`."""

    site: Value
    kind: Value
    element_bytes: Value
    acquires: Value
    variables: Value


class _Stored(NamedTuple):
    """Likewise."""

    data: Value = NULL
    lane_stride: int = 0
    element_stride: int = 0


def instrument(
    kernel: Function,
    functions: Sequence[Function],
    kinds: Sequence[type[Instrument]],
    sites: Sites,
    device: Device | None,
    group_variables: Mapping[str, int],
    is_ordinary: bool,
) -> Instrumented:
    """The functions should be in SSA form, but not optimised: that merges accesses and loses their lines."""
    subjects = [
        Subject(function, kernel, sites, device, group_variables, is_ordinary) for function in functions
    ]
    instruments, admitted = [kind(subjects) for kind in kinds], dict[Instruction, list[Value | None]]()
    for step in (step for subject in subjects for step in subject.steps):
        with blaming(step.instruction):
            for operation in step.operations:
                if isinstance(operation, MemoryOp):
                    admitted.setdefault(step.instruction, []).append(_watch(step, operation, instruments))
                for item in instruments:
                    if isinstance(operation, Fence):
                        item.before_fence(step, operation)
                    elif isinstance(operation, Barrier):
                        item.before_barrier(step, operation)
                    elif isinstance(operation, Region):
                        item.before_region(step, operation)
    for item, subject in itertools.product(instruments, subjects):
        item.on_values(subject, admitted)
    extents = subjects[functions.index(kernel)].extents
    traits = Trait.WRITES_ANYWHERE if len(functions) > 1 or extents.writes_elsewhere() else Trait(0)
    return Instrumented(
        admitted, extents.roots(), reduce(Trait.__or__, (i.traits for i in instruments), traits)
    )


def _watch(step: Step, op: MemoryOp, instruments: Sequence[Instrument]) -> Value | None:
    extents = step.subject.extents
    if op.effect is Effect.PREFETCH or extents.is_within_variable(op):
        return None
    extent = extents.of(step.emit, op)
    questions = tuple(filter(None, (item.before_access(step, op) for item in instruments)))
    is_flag = any(question.counts_as_atomic for question in questions)
    kind = AccessKind.of(op.writes, bool(op.atomic) or is_flag)
    acquires = constant(types.I8, step.reads_flag or (is_flag and not op.writes))
    details = _Details(step.site, i32(kind), i32(op.element_bytes), acquires, extents.variables_for(op))
    data = op.data if op.effect is Effect.WRITE and types.is_numeric(next(iter(op.data), NULL).type) else ()
    return step.emit.call_helper(_guard, op._replace(data=data, old=None), extent, details, questions)


def _guard(
    emit: Emitter, op: MemoryOp, extent: Extent, details: _Details, questions: Sequence[Question]
) -> Value:
    access = locate(emit, op)
    addresses = emit.resize(emit.resize(access.offsets, 32) if extent.is_in_slm else access.offsets, 64)
    lanes = Lanes(op, access, addresses, extent)
    doubts = tuple((item.judge, item.doubt(emit, lanes, *item.arguments)) for item in questions)

    def as_carried(mask: Value) -> Value:
        """One lane as a scalar, so that the optimiser joins this branch with the one on its result."""
        return emit.lane(mask, 0) if mask.lanes == 1 else mask

    def ask() -> Value:
        enabled = emit.resize(access.mask, 8)
        stored = _stored(emit, op, access)
        enabled = emit.call_shared(
            _ask, extent.pointer, details, stored, access.bytes, addresses, enabled, doubts
        )
        return as_carried(emit.compare(enabled, "!=", 0))

    is_plain = emit.not_(reduce(emit.or_, (doubt.arises for _, doubt in doubts)))
    return emit.as_vector(emit.choose(is_plain, lambda: as_carried(access.mask), ask))


def _stored(emit: Emitter, op: MemoryOp, access: Access) -> _Stored:
    width = op.block.width.integer if op.block and not op.block.is_media else None
    if not op.data or op.data[0].bits < 8 or (op.block and not width):
        return _Stored()
    registers, slot = emit.spill(op.data[0]), op.slot_bytes
    if width and access.geometry:
        return _Stored(
            emit.offset(registers, access.geometry.skipped), slot << (width - 1).bit_length(), slot
        )
    first = emit.offset(registers, op.first_slot * slot + 2 * op.is_in_high_half)
    return _Stored(first, slot, slot * access.offsets.lanes)


def _ask(
    emit: Emitter,
    extent: Value,
    details: _Details,
    stored: _Stored,
    size: Value,
    addresses: Value,
    enabled: Value,
    doubts: Sequence[tuple[LayerFunction, Doubt]],
) -> Value:
    message, answers = emit.scratch(abi.MESSAGE.type.size), emit.spill(enabled)
    state.write(
        emit, abi.MESSAGE, message, extent=extent, bytes=size, lanes=enabled.lanes, **details._asdict()
    )
    state.write(
        emit, abi.MESSAGE, message, addresses=emit.spill(addresses), enabled=answers, **stored._asdict()
    )
    for judge, doubt in doubts:
        with emit.only_if(doubt.arises):
            state.call_layer(emit, judge, message, emit.spill(doubt.facts) if doubt.facts else NULL)
    return emit.read(answers, enabled.type)
