"""Which lanes of a vector the back end will take for used, whatever it unrolls (GenXLiveElements.cpp)."""

import functools
from collections.abc import Iterator

from esimd_lower._genx import dpas
from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Instruction, Value, flow, types
from esimd_lower._ir.sums import Sum, Sums
from esimd_lower.passes.analysis.offsets import Offsets
from esimd_lower.passes.workarounds.workaround import WRITES, Body

EVERY = -1
"""In place of a lane: all of them."""

_Lane = tuple[Value, int]


class LiveLanes:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._answers: dict[_Lane, bool] = {}
        self._regions: dict[Instruction, tuple[Region | None, list[int] | None]] = {}

    def region(self, step: Instruction) -> tuple[Region | None, list[int] | None]:
        """With the lanes of its vector, in its own order, if its offset is constant."""
        if step not in self._regions:
            region = decode_if_sound(Region, step)
            self._regions[step] = region, region and region.known_indices()
        return self._regions[step]

    def is_surely_used(self, vector: Value, lane: int) -> bool:
        """Whether it leads to a scalar, or to an instruction that needs all lanes, such as a message."""
        pending: list[_Lane] = [(vector, lane)]
        sources: dict[_Lane, _Lane | None] = {pending[0]: None}
        while pending:
            item = pending.pop()
            following = [] if item in self._answers else list(self._following(*item))
            if self._answers.get(item) or None in following:
                on_the_way: _Lane | None = item
                while on_the_way:
                    self._answers[on_the_way], on_the_way = True, sources[on_the_way]
                return True
            new = [other for other in following if other and other not in sources]
            sources |= dict.fromkeys(new, item)
            pending += new
        self._answers |= dict.fromkeys(sources, False)
        return False

    def _following(self, vector: Value, lane: int) -> Iterator[_Lane | None]:
        """The lanes that are computed from this one, and None for each final use."""
        for user in self._body.users.get(vector.text, ()):
            if user.opcode == "store" and self._is_private(user.operands[1]):
                continue  # the variable may become a value
            if not user.result or self._needs_all_lanes(user, vector):
                yield None
            elif user in self._filled and vector == user.operands[1]:
                yield self._filled[user], EVERY
            else:
                for reached in self._reached(user, vector, lane):
                    yield (user.value, reached) if types.is_vector(user.type) else None

    def _reached(self, user: Instruction, vector: Value, lane: int) -> list[int]:
        if "region" not in user.stem:
            return _through_instruction(user, vector, lane)
        region, lanes = self.region(user)
        if region is None:
            return []
        if lanes is None:
            return [EVERY] * (vector in (region.values, region.mask) and self._stays_whole(region))
        if lane == EVERY:
            is_whole = (
                {*lanes} == {*range(vector.lanes)} if region.values is None else vector != region.vector
            )
            return [EVERY] * (is_whole or region.mask is not None)
        if region.values is None:
            return [place for place, source in enumerate(lanes) if source == lane]
        is_kept = vector == region.vector and (region.mask is not None or lane not in lanes)
        return [lane] * is_kept + lanes[lane : lane + 1] * (vector in (region.values, region.mask))

    def _stays_whole(self, write: Region) -> bool:
        """Whether its later rounds spare the first lanes of a write at a variable offset, as they move on."""
        assert isinstance(write.offset, Value)
        return write.mask is not None or self._offsets.counts_up_from_zero(write.offset)

    @functools.cached_property
    def _filled(self) -> dict[Instruction, Value]:
        """The writes of loops that fill a vector and write no lane twice, with the vector after a trip."""
        found: dict[Instruction, Value] = {}
        for phi in self._body.having("phi"):
            for last in phi.operands if phi.value.lanes > 1 else ():
                writes, value = [], last
                while (step := self._body.definitions.get(value.text)) and step.operation in WRITES:
                    writes.append(step)
                    value = step.operands[0]
                if writes and value == phi.value and self._are_apart(writes, phi):
                    found |= dict.fromkeys(writes, last)
        return found

    def _are_apart(self, writes: list[Instruction], phi: Instruction) -> bool:
        """Each trip moves all offsets on by one step, and within a step their lanes differ."""
        places, moving = list[int](), set()
        for region, _ in map(self.region, writes):
            if not region or not isinstance(region.offset, Value) or region.offset.lanes > 1:
                return False
            offset = self._sums.of(region.offset, region.offset.bits)
            moving.add(offset.terms)
            places += region._replace(offset=(offset.constant,)).known_indices() or ()
        match list(moving):
            case [(((Value() as counter,), factor),)] if self._counts_trips(counter, phi):
                step, rest = divmod(abs(factor) * 8, phi.value.bits)
                return not rest and len({place % step for place in places}) == len(places)
        return False

    def _counts_trips(self, value: Value, beside: Instruction) -> bool:
        phi = self._body.definitions.get(value.text)
        if not phi or phi.opcode != "phi" or phi.labels != beside.labels or len(phi.labels) != 2:
            return False
        changes = (self._sums.of(item, 16).minus(Sum.of(value)).number for item in phi.operands)
        return any(changes)

    @functools.cached_property
    def _sums(self) -> Sums:
        return Sums(self._body.integers)

    @functools.cached_property
    def _offsets(self) -> Offsets:
        return Offsets(self._body.function)

    def _is_private(self, pointer: Value) -> bool:
        return any(
            types.address_space(root.type) == types.PRIVATE
            for root in flow.roots(pointer, self._body.definitions)
        )

    def _needs_all_lanes(self, user: Instruction, vector: Value) -> bool:
        if user.opcode != "call" or "region" in user.stem:
            return user.opcode == "insertvalue"
        intrinsic = genx.identify(user.callee or "")
        has_effects = not user.stem or (intrinsic is not None and intrinsic.purity is not genx.Purity.PURE)
        is_lanewise = types.lanes(user.type) == vector.lanes and user.stem not in dpas.STEMS
        return has_effects or user in self._body.accesses or not is_lanewise


def _through_instruction(user: Instruction, vector: Value, lane: int) -> list[int]:
    operands = user.operands
    if user.opcode == "bitcast":
        return [EVERY if lane == EVERY else lane * user.value.lanes // vector.lanes]
    if user.opcode == "extractelement":
        return [0] * (operands[1].integer == lane)
    if user.opcode == "insertelement":
        return [lane] * (lane != EVERY and operands[2].integer not in (None, lane))
    if user.opcode == "shufflevector":
        wanted = {lane + side * vector.lanes for side in (0, 1) if operands[side] == vector and lane != EVERY}
        return [place for place, index in enumerate(operands[2].elements or ()) if index.integer in wanted]
    kept = operands[1].integers if user.opcode == "and" else None
    return [lane] * (not kept or all(kept if lane == EVERY else [kept[lane]]))
