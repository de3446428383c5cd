"""Operations for which the work-items of a group or sub-group meet, and see each other's values."""

import math
from collections.abc import Callable
from typing import NamedTuple

from esimd_lower._errors import require
from esimd_lower._genx.decoders.groups import GATHER, SHUFFLE
from esimd_lower._genx.dpas import Shape
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant, i32, zero
from esimd_lower._native import abi
from esimd_lower._semantics import dpas, state, work_items
from esimd_lower._semantics.integers import limits
from esimd_lower._semantics.rules import Rule

WORK_GROUP, SUB_GROUP = 2, 3
"""SPIR-V's scopes."""

_REDUCE, _INCLUSIVE_SCAN, _EXCLUSIVE_SCAN = range(3)
_REGISTER_BYTES = 32  # of the GPUs that have dpasw


class Rendezvous(NamedTuple):
    """Some consecutive work-items of a group. Each is an i32."""

    site: Value
    first: Value
    size: Value
    own: Value
    """This work-item's number among them."""

    @classmethod
    def of(cls, emit: Emitter, site: Value, scope: int) -> "Rendezvous":
        require(scope in (WORK_GROUP, SUB_GROUP), "its scope is neither the group nor the sub-group")
        number = work_items.local_number(emit, types.I32)
        if scope == WORK_GROUP:
            return cls(site, i32(0), work_items.group_size(emit, types.I32), number)
        own = work_items.number_in_sub_group(emit, types.I32)
        return cls(site, emit.sub(number, own), work_items.sub_group_size(emit, types.I32), own)

    def share(self, emit: Emitter, value: Value) -> Callable[[Value], Value]:
        """Waits for the others. Gives a way to read the value of any of them, by its number."""
        stored = emit.resize(value, 8) if value.element == types.I1 else value
        values = state.call_layer(
            emit, abi.RENDEZVOUS, self.site, self.first, self.size, emit.spill(stored), stored.size
        )

        def value_of(number: Value) -> Value:
            index = emit.urem(emit.resize(number, 32), self.size)
            found = emit.read(state.element(emit, values, stored.size, index), stored.type)
            return emit.resize(found, 1) if value.element == types.I1 else found

        return value_of


GROUP_RULES: dict[str, Rule] = {}
"""A rule also takes the site, after the result's type. Its constants arrive as numbers."""


def _add(stems: str, build: Callable[..., Value | None], constants: str = "") -> None:
    GROUP_RULES.update(dict.fromkeys(stems.split(), Rule(build, tuple(constants.split()))))


def _gather(emit: Emitter, result: str, site: Value, value: Value) -> Value:
    value_of = Rendezvous.of(emit, site, SUB_GROUP).share(emit, value)
    return emit.join([emit.as_vector(value_of(i32(lane))) for lane in range(types.lanes(result))])


def _shuffle(source: Callable[[Emitter, Value, Value], Value]) -> Callable[..., Value]:
    def build(emit: Emitter, _: str, site: Value, scope: int, value: Value, index: Value) -> Value:
        rendezvous = Rendezvous.of(emit, site, scope)
        if types.is_vector(index.type):  # a local id
            ids = [emit.resize(emit.lane(emit.padded(index, 3), n), 64) for n in range(3)]
            index = work_items.linear(emit, ids, "WorkgroupSize")
        return rendezvous.share(emit, value)(source(emit, rendezvous.own, emit.resize(index, 32)))

    return build


def _slide(
    emit: Emitter, _: str, site: Value, low: Value, high: Value, delta: Value, *, is_up: bool
) -> Value:
    """Over the values of two operands, laid end to end."""
    rendezvous = Rendezvous.of(emit, site, SUB_GROUP)
    index = (
        emit.sub(emit.add(rendezvous.own, rendezvous.size), delta)
        if is_up
        else emit.add(rendezvous.own, delta)
    )
    first, second = (rendezvous.share(emit, item)(index) for item in (low, high))
    return emit.select(emit.compare(index, "<", rendezvous.size), first, second)


def _fold(combine: Callable[..., Value], identity: Callable[[Value], float]) -> Callable[..., Value]:
    def build(emit: Emitter, _: str, site: Value, scope: int, kind: int, value: Value) -> Value:
        require(kind in (_REDUCE, _INCLUSIVE_SCAN, _EXCLUSIVE_SCAN), "it works on clusters")
        rendezvous = Rendezvous.of(emit, site, scope)
        value_of = rendezvous.share(emit, value)
        end = rendezvous.size if kind == _REDUCE else emit.add(rendezvous.own, int(kind == _INCLUSIVE_SCAN))

        def step(index: Value, total: Value) -> list[Value]:
            total = emit.select(emit.compare(index, "<", end), combine(emit, total, value_of(index)), total)
            return [emit.compare(index, "<", end), emit.add(index, 1), total]

        return emit.loop(step, i32(0), constant(value.type, identity(value)))[1]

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
for _name, _build in _FOLDS.items():
    _add(f"__spirv_Group{_name} __spirv_Group{_name}KHR", _build)


def _vote(fold: str) -> Callable[..., Value]:
    return lambda emit, result, site, scope, value: _FOLDS[fold](emit, result, site, scope, _REDUCE, value)


def _ballot(emit: Emitter, result: str, site: Value, scope: int, value: Value) -> Value:
    bit = emit.shl(emit.resize(value, 32), work_items.number_in_sub_group(emit, types.I32))
    return emit.insert(zero(result), _vote("BitwiseOr")(emit, result, site, scope, bit), 0)


def wait_for_sub_group(emit: Emitter, site: Value) -> None:
    Rendezvous.of(emit, site, SUB_GROUP).share(emit, i32(0))


def _fused_dpas(emit: Emitter, result: str, site: Value, *operands: Value | int) -> Value:
    """Work-items 2k and 2k + 1 each give a part of A: the first the larger half of its registers."""
    *c, b, a, settings = operands
    assert isinstance(a, Value) and isinstance(b, Value) and isinstance(settings, int)
    number, size = work_items.local_number(emit, types.I32), Shape.packed(settings).bytes_of_a
    value_of = Rendezvous(site, emit.and_(number, -2), i32(2), emit.and_(number, 1)).share(emit, a)
    first = min(size, (-(-size // _REGISTER_BYTES) + 1) // 2 * _REGISTER_BYTES)
    lengths = [first, size - first] if size > first else [first]
    whole = emit.join(
        [emit.padded(emit.view(value_of(i32(n)), types.I32), length // 4) for n, length in enumerate(lengths)]
    )
    sums = next((item for item in c if isinstance(item, Value)), zero(result))
    return dpas.multiply_add(emit, result, sums, b, whole, Shape.packed(settings))


_BY_NUMBER, _BY_XOR = _shuffle(lambda emit, own, index: index), _shuffle(Emitter.xor)
_add(GATHER, _gather)
_add("__spirv_GroupBroadcast __spirv_GroupNonUniformBroadcast __spirv_GroupNonUniformShuffle", _BY_NUMBER)
_add("__spirv_GroupNonUniformShuffleXor", _BY_XOR)
_add("__spirv_GroupNonUniformShuffleDown", _shuffle(Emitter.add))
_add("__spirv_GroupNonUniformShuffleUp", _shuffle(Emitter.sub))
_add(SHUFFLE, lambda emit, result, site, *operands: _BY_NUMBER(emit, result, site, SUB_GROUP, *operands))
_add(
    "__spirv_SubgroupShuffleXorINTEL",
    lambda emit, result, site, *rest: _BY_XOR(emit, result, site, SUB_GROUP, *rest),
)
_add("__spirv_SubgroupShuffleDownINTEL", lambda *operands: _slide(*operands, is_up=False))
_add("__spirv_SubgroupShuffleUpINTEL", lambda *operands: _slide(*operands, is_up=True))
_add("__spirv_GroupAny", _vote("LogicalOr"))
_add("__spirv_GroupAll", _vote("LogicalAnd"))
_add("__spirv_GroupNonUniformBallot", _ballot)
_add("dpasw dpasw.nosrc0", _fused_dpas, constants="info")
