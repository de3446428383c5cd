import itertools
from collections.abc import Sequence

from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.phases import quiet_accesses
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.operations import Barrier, Fence, MemoryOp, Space
from esimd_lower._ir import Emitter, Value, flow, types
from esimd_lower._ir.values import FALSE, NULL, TRUE
from esimd_lower._native import abi
from esimd_lower._native.abi import Reach
from esimd_lower._semantics import state

_LONGEST_SETTLED = 512  # bytes; beside a longer read, a call costs little


class Races(Instrument):
    """Two work-items must not touch one byte, unless both read, both are atomic, or something orders them.

    That can be a barrier, of which the scheduler tells the C. Or it is a hand-over: a fence, and then an
    atomic that the other work-item reads.
    """

    def __init__(self, subjects: Sequence[Subject]) -> None:
        steps = [
            step
            for subject in subjects
            for step in subject.steps
            if isinstance(step.operations[0], MemoryOp | Fence | Barrier)
        ]
        operations = [operation for step in steps for operation in step.operations]
        self._polls = any(_polls_plainly(step) for step in steps)
        has_fence = any(isinstance(item, Fence) for item in operations)
        self._hands_over = has_fence and (self._polls or any(step.reads_flag for step in steps))
        self._unfenced = {
            later for earlier, later in itertools.pairwise(steps) if _is_unfenced(earlier, later)
        }
        has_parts = any(isinstance(item, Barrier) and (item.id or item.spans_groups) for item in operations)
        self._orders_pairs = bool(self._hands_over or self._unfenced or has_parts)
        is_whole = len(subjects) == 1 and subjects[0].is_ordinary
        self._quiet = quiet_accesses(subjects[0]) if is_whole else set()
        self.traits = abi.Trait.NOTES_BLOCKS | (
            abi.Trait.ORDERS_PAIRS if self._orders_pairs else abi.Trait.SETTLES_READS
        )

    def before_fence(self, step: Step, fence: Fence) -> None:
        if self._hands_over or self._unfenced:
            reaches = {
                Reach.SLM: fence.orders_slm,
                Reach.GROUP: fence.orders_global,
                Reach.ALL: fence.orders_global and not fence.is_within_group,
            }
            state.call_layer(
                step.emit, abi.NOTE_FENCE, step.site, sum(has << reach for reach, has in reaches.items())
            )

    def before_barrier(self, step: Step, barrier: Barrier) -> None:
        if step in self._unfenced:
            state.call_layer(step.emit, abi.NOTE_UNFENCED_SIGNAL)

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        """Polling by loads that go past the cache counts as atomic, and so do the stores that go past it."""
        if _is_compilers_own(step, op) or (
            step.instruction in self._quiet and not (op.atomic and self._hands_over)
        ):
            return None
        is_flag = _polls_plainly(step) or (self._polls and op.bypasses_cache and op.writes)
        if self._hands_over and (step.reads_flag or _polls_plainly(step)):
            state.call_layer(Emitter(after=step.instruction), abi.NOTE_ACQUIRE)
        may_settle = not (op.writes or op.atomic or is_flag or self._orders_pairs or op.space is Space.SLM)
        if not (step.subject.is_ordinary or is_flag or step.is_unused == FALSE):
            return Question(_may_race_if_used, abi.JUDGE_RACES, (may_settle, step.is_unused))
        if not step.subject.is_ordinary or is_flag:
            bits = abi.ORDINARY_GRANULE_BITS if step.subject.is_ordinary else abi.GRANULE_BITS
            return Question(_may_race, abi.JUDGE_RACES, (may_settle, bits), counts_as_atomic=is_flag)
        return Question(_needs_judge, abi.JUDGE_RACES, (may_settle, step.site))


def _is_compilers_own(step: Step, op: MemoryOp) -> bool:
    """In `parallel_for_work_group`, DPC++ lets every work-item store the same captures in SLM."""
    is_hierarchical = "ArgShadow" in step.subject.function.listing.variables
    is_shared = flow.path_to(op.place, step.subject.provenance.definitions)[0].symbol is not None
    return (
        is_hierarchical and is_shared and any(types.address_space(item.type) is not None for item in op.data)
    )


def _polls_plainly(step: Step) -> bool:
    op = step.operations[0]
    return step.instruction in step.subject.polling and isinstance(op, MemoryOp) and op.bypasses_cache


def _is_unfenced(earlier: Step, step: Step) -> bool:
    """vISA promises memory order for a plain barrier, but not for the signal of a split or named one."""
    signals = [isinstance(item, Barrier) and not item.is_wait for item in step.operations] == [True]
    return signals and not isinstance(earlier.operations[-1], Fence)


def _needs_judge(emit: Emitter, lanes: Lanes, may_settle: bool, site: Value) -> Doubt:
    """An ordinary kernel makes many small accesses, of which the C can note most without a message."""
    op, extent, address = lanes.op, lanes.extent, emit.lane(lanes.addresses, 0)
    kind = int(abi.AccessKind.of(op.writes, bool(op.atomic)))
    is_tracked = _may_race(emit, lanes, may_settle and not extent.is_in_slm, abi.ORDINARY_GRANULE_BITS).arises
    if op.is_message:
        return Doubt(is_tracked)

    def note() -> Value:
        is_noted = state.call_layer(
            emit, abi.NOTE_PLAINLY, site, kind, extent.pointer, address, lanes.access.bytes
        )
        return emit.compare(is_noted, "==", 0)

    return Doubt(emit.choose(emit.not_(is_tracked), lambda: FALSE, note))


def _may_race(emit: Emitter, lanes: Lanes, may_settle: bool, bits: int) -> Doubt:
    is_tracked, size = emit.compare(lanes.extent.read(emit, "may_race"), "!=", 0), lanes.access.bytes.integer
    if not (may_settle and lanes.addresses.lanes == 1 and size and size <= _LONGEST_SETTLED):
        return Doubt(is_tracked)
    return Doubt(
        emit.choose(emit.not_(is_tracked), lambda: FALSE, lambda: _is_unsettled(emit, lanes, size, 1 << bits))
    )


def _may_race_if_used(emit: Emitter, lanes: Lanes, may_settle: bool, is_unused: Value) -> Doubt:
    return Doubt(emit.and_(_may_race(emit, lanes, may_settle, abi.GRANULE_BITS).arises, emit.not_(is_unused)))


def _is_unsettled(emit: Emitter, lanes: Lanes, size: int, granule: int) -> Value:
    """The test of `is_settled_read` in races.c, without a call, around which all vectors would be spilled."""
    cells, limit = (
        lanes.extent._replace(may_change=True).read(emit, "cells"),
        lanes.extent.read(emit, "limit"),
    )
    offset = emit.sub(emit.lane(lanes.addresses, 0), lanes.extent.read(emit, "start"))
    last = emit.add(offset, size - 1)
    is_inside = emit.and_(emit.compare(offset, "<", limit), emit.compare(last, "<", limit))

    def lacks_bit(place: Value, count: int) -> Value:
        first = state.element(emit, cells, 4, emit.udiv(place, granule))
        return emit.any(emit.compare(emit.read(first, types.vector(count, types.I32)), ">=", 0, signed=True))

    return emit.choose(
        emit.and_(is_inside, emit.compare(cells, "!=", NULL)),
        lambda: emit.or_(lacks_bit(offset, -(-size // granule)), lacks_bit(last, 1)),
        lambda: TRUE,
    )
