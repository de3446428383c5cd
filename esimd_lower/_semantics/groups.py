"""Operations for which the work-items of a group or sub-group meet, and see each other's values."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from esimd_lower._errors import require
from esimd_lower._genx.decoders.groups import (
    CLUSTERED,
    GATHER,
    JOIN,
    REDUCE,
    SHUFFLE,
    STEP,
    SUB_GROUP,
    WORK_GROUP,
)
from esimd_lower._genx.dpas import Shape
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import NULL, TRUE, constant, i32, zero
from esimd_lower._native import abi
from esimd_lower._native.abi import Meeting
from esimd_lower._semantics import dpas, state, work_items
from esimd_lower._semantics.integers import limits
from esimd_lower._semantics.rules import Rule

_EXCLUSIVE_SCAN = 2
_REGISTER_BYTES = 32  # of the GPUs that have dpasw
_EVERYBODY = i32(-1)


class Shared(NamedTuple):
    """The values of all who have met, one after another. Those of the absent are zero."""

    record: Value
    type: str
    size: Value

    @property
    def _stored(self) -> str:
        return types.with_element(self.type, types.I8) if types.element(self.type) == types.I1 else self.type

    def place(self, emit: Emitter, index: Value | int) -> Value:
        start = emit.offset(self.record, abi.MEETING_VALUES)
        return state.element(emit, start, types.store_size(self._stored), index)

    def get(self, emit: Emitter, index: Value | int) -> Value:
        found = emit.read(self.place(emit, index), self._stored)
        return found if found.type == self.type else emit.resize(found, 1)

    def set(self, emit: Emitter, index: Value, value: Value) -> None:
        emit.write(self.place(emit, index), value if value.type == self._stored else emit.resize(value, 8))

    def read(self, emit: Emitter, member: str) -> Value:
        return state.read(emit, abi.SHARED, self.record, member, may_change=True)


class Rendezvous(NamedTuple):
    """Some consecutive work-items of a group. Each value is an i32."""

    site: Value
    kind: Meeting
    first: Value
    size: Value
    own: Value
    """This work-item's number among them."""

    @classmethod
    def of(cls, emit: Emitter, site: Value, scope: int, kind: Meeting = Meeting.OF_ALL) -> "Rendezvous":
        require(scope in (WORK_GROUP, SUB_GROUP), "its scope is neither the group nor the sub-group")
        number = work_items.local_number(emit, types.I32)
        if scope == WORK_GROUP:
            return cls(site, Meeting.OF_GROUP, i32(0), work_items.group_size(emit, types.I32), number)
        own = work_items.number_in_sub_group(emit, types.I32)
        return cls(site, kind, emit.sub(number, own), work_items.sub_group_size(emit, types.I32), own)

    def meet(self, emit: Emitter, value: Value = NULL, size: int = 0, needed: Value = _EVERYBODY) -> Value:
        place = int(self.kind), self.first, self.size
        return state.call_layer(emit, abi.RENDEZVOUS, self.site, *place, needed, value, size)

    def share(self, emit: Emitter, value: Value, needed: Value = _EVERYBODY) -> Shared:
        size = value.lanes if value.element == types.I1 else value.size
        return Shared(self.meet(emit, emit.spill(value), size, needed), value.type, self.size)

    def value_of(self, emit: Emitter, value: Value, number: Value) -> Value:
        index = emit.urem(emit.resize(number, 32), self.size)
        return self.share(emit, value, emit.shl(i32(1), emit.and_(index, 31))).get(emit, index)


GROUP_RULES: dict[str, Rule] = {}
"""A rule also takes the site, after the result's type. Its constants arrive as numbers."""


def _add(stems: str, build: Callable[..., Value | None], constants: str = "") -> None:
    GROUP_RULES.update(dict.fromkeys(stems.split(), Rule(build, tuple(constants.split()))))


def _add_both(name: str, build: Callable[..., Value | None]) -> None:
    """A non-uniform operation is meant for whoever comes."""
    _add(f"__spirv_Group{name} __spirv_Group{name}KHR", partial(build, kind=Meeting.OF_ALL))
    _add(f"__spirv_GroupNonUniform{name}", partial(build, kind=Meeting.OF_SOME))


def _gather(emit: Emitter, result: str, site: Value, value: Value) -> Value:
    shared = Rendezvous.of(emit, site, SUB_GROUP).share(emit, value)
    numbers = (emit.urem(i32(number), shared.size) for number in range(types.lanes(result) // value.lanes))
    return emit.join([emit.as_vector(shared.get(emit, number)) for number in numbers])


def _shuffle(source: Callable[[Emitter, Value, Value], Value]) -> Callable[..., Value]:
    def build(
        emit: Emitter, _: str, site: Value, scope: int, value: Value, index: Value, *, kind: Meeting
    ) -> Value:
        rendezvous = Rendezvous.of(emit, site, scope, kind)
        if types.is_vector(index.type):  # a local id
            ids = [emit.resize(emit.lane(emit.padded(index, 3), n), 64) for n in range(3)]
            index = work_items.linear(emit, ids, "WorkgroupSize")
        return rendezvous.value_of(emit, value, source(emit, rendezvous.own, emit.resize(index, 32)))

    return build


def _slide(
    emit: Emitter, result: str, site: Value, low: Value, high: Value, delta: Value, *, is_up: bool
) -> Value:
    """Over the values of two operands, laid end to end."""
    rendezvous = Rendezvous.of(emit, site, SUB_GROUP)
    index = (
        emit.sub(emit.add(rendezvous.own, rendezvous.size), delta)
        if is_up
        else emit.add(rendezvous.own, delta)
    )
    both = rendezvous.value_of(emit, emit.join([emit.as_vector(low), emit.as_vector(high)]), index)
    first, second = (emit.shuffle(both, range(start, start + low.lanes)) for start in (0, low.lanes))
    return emit.bitcast(emit.select(emit.compare(index, "<", rendezvous.size), first, second), result)


def _fold(combine: Callable[..., Value], identity: Callable[[Value], float]) -> Callable[..., Value]:
    """The first to go on turns the values into their running totals, for all."""

    def build(
        emit: Emitter, _: str, site: Value, scope: int, how: int, value: Value, *cluster: Value, kind: Meeting
    ) -> Value:
        require(len(cluster) == (how == CLUSTERED), "its cluster size does not fit its kind")
        rendezvous, nothing = Rendezvous.of(emit, site, scope, kind), constant(value.type, identity(value))
        shared = rendezvous.share(emit, value)
        inside = emit.sub(cluster[0], 1) if cluster else _EVERYBODY  # the bits that count within a cluster

        def step(index: Value, total: Value) -> list[Value]:
            total = emit.select(emit.compare(emit.and_(index, inside), "!=", 0), total, nothing)
            is_there = emit.compare(emit.and_(emit.lshr(absent, emit.and_(index, 31)), 1), "==", 0)
            total = emit.select(is_there, combine(emit, total, shared.get(emit, index)), total)
            shared.set(emit, index, total)
            return [emit.compare(following := emit.add(index, 1), "<", shared.size), following, total]

        with emit.only_if(emit.compare(shared.read(emit, "is_folded"), "==", 0)):
            absent = shared.read(emit, "absent")
            emit.loop(step, i32(0), nothing)
            state.write(emit, abi.SHARED, shared.record, is_folded=1)
        own = rendezvous.own
        if how == _EXCLUSIVE_SCAN:
            before = shared.get(emit, emit.sub(emit.extreme(">", own, 1), 1))
            return emit.select(emit.compare(own, "!=", 0), before, nothing)
        last = emit.extreme("<", emit.or_(own, inside), emit.sub(shared.size, 1))
        return shared.get(emit, last if how in (REDUCE, CLUSTERED) else own)

    return build


def _extreme(relation: str, signed: bool) -> Callable[..., Value]:
    def identity(value: Value) -> float:
        return ((-math.inf, math.inf) if types.is_float(value.type) else limits(value.bits, signed))[
            relation == "<"
        ]

    return _fold(lambda emit, left, right: emit.extreme(relation, left, right, signed=signed), identity)


_FOLDS = {
    **{
        f"{kind}{name}": _extreme(side, kind == "S")
        for kind in "SUF"
        for name, side in (("Min", "<"), ("Max", ">"))
    },
    **dict.fromkeys(("BitwiseAnd", "LogicalAnd"), _fold(Emitter.and_, lambda _: -1)),
    **dict.fromkeys(("BitwiseOr", "LogicalOr"), _fold(Emitter.or_, lambda _: 0)),
    **dict.fromkeys(("BitwiseXor", "LogicalXor"), _fold(Emitter.xor, lambda _: 0)),
    "IAdd": _fold(Emitter.add, lambda _: 0),
    "FAdd": _fold(Emitter.fadd, lambda _: 0),
    "IMul": _fold(Emitter.mul, lambda _: 1),
    "FMul": _fold(Emitter.fmul, lambda _: 1),
}


def _vote(
    emit: Emitter, result: str, site: Value, scope: int, value: Value, *, kind: Meeting, fold: str
) -> Value:
    return _FOLDS[fold](emit, result, site, scope, REDUCE, value, kind=kind)


def _ballot(emit: Emitter, result: str, site: Value, scope: int, value: Value) -> Value:
    bit = emit.shl(emit.resize(value, 32), work_items.number_in_sub_group(emit, types.I32))
    return emit.insert(
        zero(result), _vote(emit, result, site, scope, bit, kind=Meeting.OF_SOME, fold="BitwiseOr"), 0
    )


def _elect(emit: Emitter, _: str, site: Value, scope: int) -> Value:
    earlier = _FOLDS["LogicalOr"](emit, types.I1, site, scope, _EXCLUSIVE_SCAN, TRUE, kind=Meeting.OF_SOME)
    return emit.not_(earlier)


def wait_for_sub_group(emit: Emitter, _: str, site: Value, kind: Meeting = Meeting.OF_ALL) -> None:
    Rendezvous.of(emit, site, SUB_GROUP, kind).meet(emit)


def _fused_dpas(emit: Emitter, result: str, site: Value, *operands: Value | int) -> Value:
    """Work-items 2k and 2k + 1 each give a part of A: the first the larger half of its registers."""
    *c, b, a, settings = operands
    assert isinstance(a, Value) and isinstance(b, Value) and isinstance(settings, int)
    number, size = work_items.local_number(emit, types.I32), Shape.packed(settings).bytes_of_a
    pair = Rendezvous(site, Meeting.OF_PAIR, emit.and_(number, -2), i32(2), emit.and_(number, 1))
    shared = pair.share(emit, a)
    first = min(size, (-(-size // _REGISTER_BYTES) + 1) // 2 * _REGISTER_BYTES)
    lengths = [first, size - first] if size > first else [first]
    whole = emit.join(
        [
            emit.padded(emit.view(shared.get(emit, n), types.I32), length // 4)
            for n, length in enumerate(lengths)
        ]
    )
    sums = next((item for item in c if isinstance(item, Value)), zero(result))
    return dpas.multiply_add(emit, result, sums, b, whole, Shape.packed(settings))


def _in_sub_group(build: Callable[..., Value]) -> Callable[..., Value]:
    return lambda emit, result, site, *rest: build(emit, result, site, SUB_GROUP, *rest, kind=Meeting.OF_ALL)


_BY_NUMBER, _BY_XOR = _shuffle(lambda emit, own, index: index), _shuffle(Emitter.xor)
_IN_BOTH_FORMS: dict[str, Callable[..., Value]] = {
    **_FOLDS,
    **dict.fromkeys(("Broadcast", "Shuffle"), _BY_NUMBER),
    "ShuffleXor": _BY_XOR,
    "ShuffleDown": _shuffle(Emitter.add),
    "ShuffleUp": _shuffle(Emitter.sub),
    "Any": partial(_vote, fold="LogicalOr"),
    "All": partial(_vote, fold="LogicalAnd"),
}
for _name, _build in _IN_BOTH_FORMS.items():
    _add_both(_name, _build)
_add(GATHER, _gather)
_add(JOIN, wait_for_sub_group)
_add(STEP, partial(wait_for_sub_group, kind=Meeting.STEP))
_add(SHUFFLE, _in_sub_group(_BY_NUMBER))
_add("__spirv_SubgroupShuffleXorINTEL", _in_sub_group(_BY_XOR))
_add("__spirv_SubgroupShuffleDownINTEL", partial(_slide, is_up=False))
_add("__spirv_SubgroupShuffleUpINTEL", partial(_slide, is_up=True))
_add("__spirv_GroupNonUniformBallot", _ballot)
_add("__spirv_GroupNonUniformElect", _elect)
_add("dpasw dpasw.nosrc0", _fused_dpas, constants="info")
