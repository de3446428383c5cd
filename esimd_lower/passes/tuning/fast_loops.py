"""A counted loop gets a faster one in front of it. The old one does the trips that are left, or all of them.

The fast loop has pointers that step, a 32-bit counter and shifts for divisions, and does several trips in a
round, so that their accesses can be joined. A guard before it tests what that needs: small numbers, aligned
pointers, and a distance between what is stored and what else is touched.

Why no result changes: a round starts only if the old loop's test would pass in all its trips. Those do the
same operations in the same order, on addresses that are equal by `trips.py`.
"""

import functools
import itertools
from collections import Counter
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Value, loops, types
from esimd_lower._ir.integers import Integers, lowest_bit
from esimd_lower._ir.loops import Loop
from esimd_lower._ir.sums import Sum, Terms
from esimd_lower.passes.tuning.accesses import (
    Access,
    Accesses,
    Memory,
    low_bits,
    memory_of,
    needed,
    useful_alignment,
)
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.tuning.pressure import Pressure, instructions_for
from esimd_lower.passes.tuning.trips import Steady, Trips

_MOST_TRIPS = 8
_MOST_ROUND_BYTES = 3072
"""Beyond this, many a row would be too short for one round."""
_MOST_LENGTH = 700
"""Of a round, in instructions of IR. The longer it is, the less its counter matters."""
_LEAST_ROW = 128
"""In bytes. Shorter blocks with a stride are more often the columns of a tile."""
_MOST_PAIRS = 8
_MOST_POINTERS = 24
_LEAST_GAIN = 0.03
"""Of a trip's instructions."""
_LEAST_SAVED = 0.05
"""Of a trip's messages, for twice as many trips in a round."""


class Stream(NamedTuple):
    """Addresses that differ by constants. They share a stepping pointer."""

    base: Terms
    step: Sum

    @classmethod
    def of(cls, steady: Steady) -> "Stream":
        return cls(steady.start.terms, steady.step)


def add_fast_loops(kernel: Kernel) -> bool:
    found = [loop for loop in loops.simple_loops(kernel.function) if is_suited(loop)]
    if not found:
        return False
    integers, changed = Integers(kernel.function.definitions(), kernel.aligned), False
    pressure = functools.cache(lambda: Pressure(kernel))
    plans = [(loop, _Plan(kernel, loop, Trips(integers, loop))) for loop in found]
    rooms = {
        loop.header: pressure().room(loop.header.instructions[0], loop.latch.instructions[-1])
        for loop, plan in plans
        if plan.is_possible
    }
    for loop, plan in plans:
        if plan.is_possible and (guess := plan.guess_stride()):
            # If rows turn out to be adjacent, they get a loop of their own.
            special = _Plan(kernel, loop, Trips(integers, loop, guess))
            if special.is_possible and special.settle(rooms[loop.header]) and special.count > 1:
                loop, changed = special.build(), True
                plan = _Plan(
                    kernel, loop, Trips(Integers(kernel.function.definitions(), kernel.aligned), loop)
                )
        if plan.is_possible and plan.settle(rooms[loop.header]):
            plan.build()
            changed = True
    return changed


def is_suited(loop: Loop) -> bool:
    if not loop.is_innermost or len(loop.exits) != 1 or loop.exits[0] not in loop.unconditional():
        return False
    body = loop.instructions()
    # Threads of a group could meet a barrier in different loops.
    if len(body) > _MOST_LENGTH or any("barrier" in item.stem for item in body):
        return False
    branches = loop.latch is loop.exits[0] or len(loop.latch.successors) == 1
    return (
        branches and loop.blocks[-1] is loop.latch and loop.entering.successors.count(loop.header.label) == 1
    )


class _Plan:
    def __init__(self, kernel: Kernel, loop: Loop, trips: Trips) -> None:
        self._kernel, self._loop, self._trips = kernel, loop, trips
        self._body, self.count = loop.instructions(), 1
        self._accesses = Accesses(kernel, trips).among(self._body) if trips.counter else []
        self.is_possible = bool(trips.counter) and not any(item.is_ordered for item in self._accesses)
        self._streams: dict[Stream, list[Access]] = {}
        for access in self._accesses:
            if steady := self._steady_address(access.address):
                self._streams.setdefault(Stream.of(steady), []).append(access)
        self._aligned: dict[Stream, int] = {}
        self._claims: dict[Instruction, int] = {}
        self._apart: list[tuple[Stream, Stream]] = []

    def _steady_address(self, address: Sum | None) -> Steady | None:
        """Not of private memory, which the back end keeps in registers only while it sees the indices."""
        steady = self._trips.split(address) if address else None
        if not steady or len(pointers := steady.start.pointers) != 1 or steady.step.pointers:
            return None
        is_global = (
            memory_of(pointers, self._trips, self._kernel) in (Memory.GLOBAL, None) and pointers[0].is_local
        )
        return steady if is_global and ((pointers[0],), 1) in steady.start.terms else None

    # What to do

    def guess_stride(self) -> dict[Value, int]:
        """For a stride that is no constant: the one that makes most blocks of successive trips adjacent."""
        votes = Counter[tuple[Value, int]]()
        for stream, (access, *others) in self._streams.items():
            if (
                len(stream.step.terms) == 1
                and not (others or stream.step.constant)
                and _LEAST_ROW <= access.size < access.longest
            ):
                ((product, factor),) = stream.step.terms
                if factor > 0 and not access.size % factor and (value := Sum(((product, 1),)).value):
                    votes[value, access.size // factor] += 1
        return dict(choice for choice, count in votes.most_common(1) if count > 1)

    def settle(self, room: int) -> bool:
        """Whether it pays. `room` is the bytes of registers that the loop leaves free."""
        is_on = self._kernel.is_on
        self._addresses = {
            item: steady
            for item in self._body
            if (item.opcode in ("getelementptr", "addrspacecast") or item.opcode == "ptrtoint")
            and item.value.bits == 64
            and (steady := self._steady_address(self._trips.of_lanes(item.value, 64)))
            and steady.step != Sum()
        }
        wanted = needed(self._body, (item.next.text for item in self._loop.carried()), self._addresses)
        self._wanted = [
            [item for item in block.instructions if item in wanted] for block in self._loop.blocks
        ]
        self._addresses = {item: steady for item, steady in self._addresses.items() if item in wanted}
        self._shifts = {
            item
            for item in self._body
            if item.opcode == "sdiv"
            and item in wanted
            and item.type == types.I32
            and (item.operands[1].integer or 0) > 0
            and self._trips.small(item.operands[0])
        }
        if len({Stream.of(item) for item in self._addresses.values()}) > _MOST_POINTERS:
            return False
        if is_on("unroll-loops") and is_on("join-accesses"):
            self._choose_count(room)
        saves_messages = is_on("align-blocks") and self._align()
        dropped = [item for item in self._body if item not in wanted or item in self._shifts]
        gain = sum(map(instructions_for, dropped)) - len(self._addresses)
        is_wide = any(item.phi.type == types.I64 for item in self._loop.carried())
        return (
            self.count > 1
            or saves_messages
            or is_wide
            or gain > _LEAST_GAIN * sum(map(instructions_for, self._body))
        )

    def _contiguous(self, stream: Stream) -> list[Access]:
        """The loads and the stores that cover a whole step in each trip."""
        certain = {item for block in self._loop.unconditional() for item in block.instructions}
        found = []
        for writes in (False, True):
            side = [
                item
                for item in self._streams[stream]
                if item.writes == writes and item.instruction in certain
            ]
            side.sort(key=lambda item: item.start)
            is_tiled = all(left.end == right.start for left, right in itertools.pairwise(side))
            if side and is_tiled and side[-1].end - side[0].start == stream.step.number:
                found += side
        return found

    def _choose_count(self, room: int) -> None:
        steps = [
            (stream.step.constant, longest)
            for stream in self._streams
            for longest in {item.writes: item.longest for item in self._contiguous(stream)}.values()
        ]
        pairs = self._pairs()
        pragma, counter = self._loop.unrolling(), self._trips.counter
        if not steps or pairs is None or "disable" in pragma or not counter or not counter.step.number:
            return
        # The back end would compute the offsets of all trips in one vector, and then move lane by lane.
        regions = filter(
            None, (decode_if_sound(Region, item) for item in self._body if "region" in item.stem)
        )
        if any(isinstance(region.offset, Value) and region.lanes > 1 for region in regions):
            return
        in_memory = [item for item in self._accesses if item.memory is not Memory.PRIVATE]
        trips = counter.end.minus(counter.start).number
        most = _MOST_TRIPS if trips is None else min(_MOST_TRIPS, -(-trips // counter.step.number))
        while (count := 2 * self.count) <= most:
            saved = sum(lowest_bit(step * self.count) < longest for step, longest in steps) / count
            held = sum(max(min(step * count, longest) - step, 0) for step, longest in steps)
            if saved < _LEAST_SAVED * len(in_memory) or held > room:
                break
            if (
                count * sum(item.size for item in in_memory) > _MOST_ROUND_BYTES
                or count * len(self._body) > _MOST_LENGTH
            ):
                break
            self.count = count
        if self.count > 1 and not all([self._separate(*pair) for pair in pairs]):
            self.count = 1

    def _pairs(self) -> list[tuple[Stream, Stream]] | None:
        """The streams that must be apart. None if some store could not be passed even then."""
        streamed = {item.instruction for accesses in self._streams.values() for item in accesses}
        stores = (item for item in self._accesses if item.writes and item.instruction not in streamed)
        if any(item.memory in (Memory.GLOBAL, None) for item in stores):
            return None
        pairs = [
            pair
            for pair in itertools.combinations(self._streams, 2)
            if any(item.writes for stream in pair for item in self._streams[stream])
        ]
        is_testable = all(
            (stream.step.number or 0) >= 0 and not stream.step.terms for pair in pairs for stream in pair
        )
        return pairs if is_testable and len(pairs) <= _MOST_PAIRS else None

    def _separate(self, first: Stream, second: Stream) -> bool:
        accesses, counter = [*self._streams[first], *self._streams[second]], self._trips.counter
        assert counter
        step = max(first.step.constant, second.step.constant)
        span = max(item.end for item in accesses) - min(item.start for item in accesses)
        least = Sum.of(span + step * self.count)
        if first.step != second.step:  # their distance changes from round to round
            per_count = -(-step // counter.step.constant)
            least = least.plus(counter.end.minus(counter.start).times(per_count))
            if not self._trips.require_reach(counter.step.times(per_count), 32):
                return False
        self._trips.guard.require_apart(Sum(first.base).minus(Sum(second.base)), least)
        self._apart.append((first, second))
        return span < 1 << 28

    def _align(self) -> bool:
        """Ask for the alignment that saves messages. Gives whether any does."""
        for stream, accesses in self._streams.items():
            contiguous, step = self._contiguous(stream), stream.step.times(self.count)
            joined = (step.constant if contiguous else 0) or max(item.end for item in accesses) - min(
                item.start for item in accesses
            )
            joined = min(joined, sum(item.size for item in accesses) * self.count)
            first = min(accesses, key=lambda item: item.start)
            wanted = useful_alignment(first._replace(size=max(joined, *(item.size for item in accesses))))
            if wanted and step.constant % wanted == first.start % wanted == 0:
                self._trips.guard.require_multiple(Sum(stream.base + step.terms), wanted)
                self._aligned[stream] = wanted
        for access in self._accesses:
            address, wanted = access.address, useful_alignment(access)
            is_plain = access.instruction.opcode != "call" and access.memory is not Memory.LOCAL
            if address and wanted and is_plain and not self._steady_address(address):
                groups = low_bits(access.instruction.operands[-1], self._trips).grouped(self._trips.varies)
                factors = [part.times(self._trips.alignment(((atoms, 1),))) for atoms, part in groups.items()]
                if all(part.constant % wanted == 0 for part in factors):
                    for part in factors:
                        self._trips.guard.require_multiple(part, wanted)
                    self._claims[access.instruction] = wanted
        return bool(self._aligned or self._claims)

    # Doing it

    def build(self) -> Loop:
        """Gives the old loop."""
        loop, counter, function = self._loop, self._trips.counter, self._kernel.function
        assert counter
        carried = loop.carried()
        first, guard, setup, head, body, after = map(
            function.add_block, ("enough", "guard", "setup", "fast", "round", "rest")
        )
        emit = Emitter(at_end=first, line_of=loop.exits[0].instructions[-1])
        start = counter.start.emit(emit, 32)
        limit = counter.end.minus(counter.step.times(self.count - 1)).emit(emit, 32)
        emit.branch_if(emit.compare(start, "<", limit, signed=True), guard.label, after.label)
        emit.block = guard
        emit.branch_if(self._trips.guard.emit(emit), setup.label, after.label)

        emit.block = setup
        streams = dict.fromkeys(map(Stream.of, self._addresses.values()))
        starts = [start, *(item.start for item in carried), *(_pointer(emit, stream) for stream in streams)]
        steps = {stream: stream.step.emit(emit, 64) for stream in streams}
        stride = counter.step.times(self.count).emit(emit, 32)
        emit.branch(head.label)

        emit.block, phis = body, [emit.reserve(value.type) for value in starts]
        values, pointers = (
            phis[1 : 1 + len(carried)],
            dict(zip(streams, phis[1 + len(carried) :], strict=True)),
        )
        self._record(pointers)
        for _ in range(self.count):
            replace = functools.partial(self._replacement, emit, pointers)
            values, copies = loops.copy_trip(loop, emit, values, self._wanted, replace)
            for item, alignment in self._claims.items():
                if item in copies:
                    copies[item].set_alignment(alignment)
            for item in filter(self._shifts.__contains__, copies):
                copy = copies[item]
                copy.replace_with(Emitter(before=copy).udiv(*copy.operands))
            for item, copy in copies.items():
                if (
                    item.opcode == "fadd"
                    and self.count > 1
                    and any(item.value == each.next for each in carried)
                ):
                    copy.drop_reassociation()  # or the back end adds up all trips at the end, and spills
            pointers = {stream: emit.offset(pointer, steps[stream]) for stream, pointer in pointers.items()}
        following, last = [emit.add(phis[0], stride), *values, *pointers.values()], emit.block
        # A counter of the old loop serves, if there is one. Ours is then dead.
        own = (
            place
            for place, item in enumerate(carried, 1)
            if item.phi.type == types.I32 and self._trips.steady(item.phi.value, 32) == counter[:2]
        )
        emit.branch_if(
            emit.compare(following[next(own, 0)], "<", limit, signed=True), head.label, after.label
        )

        emit.block = head
        for phi, initial, later in zip(phis, starts, following, strict=True):
            emit.phi(phi.type, [(initial, setup.label), (later, last.label)], phi)
        emit.branch(body.label)
        emit.block = after
        left = [
            emit.phi(value.type, [(item.start, first.label), (item.start, guard.label), (value, last.label)])
            for item, value in zip(carried, values, strict=True)
        ]
        loops.enter_from(loop, first, after, left)
        return loop._replace(entering=after)

    def _record(self, pointers: dict[Stream, Value]) -> None:
        kernel = self._kernel
        for stream, pointer in pointers.items():
            step = stream.step.times(self.count)
            proven = min(self._trips.alignment(stream.base + step.terms), lowest_bit(step.constant))
            kernel.aligned[pointer] = max(proven, self._aligned.get(stream, 1))
        pairs = (pair for pair in self._apart if pointers.keys() >= set(pair))
        kernel.apart |= {frozenset(map(pointers.__getitem__, pair)) for pair in pairs}

    def _replacement(self, emit: Emitter, pointers: dict[Stream, Value], item: Instruction) -> Value | None:
        if not (steady := self._addresses.get(item)):
            return None
        pointer, space = (
            emit.offset(pointers[Stream.of(steady)], steady.start.constant),
            types.address_space(item.type),
        )
        return emit.resize(pointer, 64) if space is None else emit.as_pointer(pointer, space)


def _pointer(emit: Emitter, stream: Stream) -> Value:
    (base,) = Sum(stream.base).pointers
    offset = Sum(stream.base).minus(Sum.of(base))
    return emit.offset(base, offset.emit(emit, 64)) if offset.terms else base
