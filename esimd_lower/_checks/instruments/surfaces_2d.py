from functools import reduce

from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, i64, undefined
from esimd_lower._native import abi
from esimd_lower._native.abi import Quantity, Relation
from esimd_lower._semantics.access import Geometry

_Rule = tuple[Quantity, Value, Relation, Value]
_NO_FACTS = undefined(types.vector(8, types.I64))


class Surfaces2D(Instrument):
    """A 2D surface must keep the hardware's rules, as SPV_INTEL_2d_block_io and XeTLA state them."""

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        return Question(_breaks_a_rule, abi.JUDGE_2D_SURFACE) if op.block and not op.block.is_media else None


def _rules(surface: Geometry, width_unit: int, starts_inside: bool) -> list[_Rule]:
    return [
        (Quantity.BASE, surface.base, Relation.MULTIPLE_OF, i64(64)),
        (Quantity.WIDTH, surface.width, Relation.AT_LEAST, i64(64)),
        (Quantity.WIDTH, surface.width, Relation.AT_MOST, i64(2**24)),
        (Quantity.WIDTH, surface.width, Relation.MULTIPLE_OF, i64(width_unit)),
        (Quantity.HEIGHT, surface.height, Relation.AT_MOST, i64(2**24)),
        (Quantity.PITCH, surface.pitch, Relation.AT_LEAST, surface.width),
        (Quantity.PITCH, surface.pitch, Relation.AT_MOST, i64(2**24)),
        (Quantity.PITCH, surface.pitch, Relation.MULTIPLE_OF, i64(16)),
        (Quantity.X, surface.left, Relation.MULTIPLE_OF, i64(4)),
        *[(Quantity.X, surface.left, Relation.AT_LEAST, i64(0))] * starts_inside,
    ]


def _breaks_a_rule(emit: Emitter, lanes: Lanes) -> Doubt:
    op, surface = lanes.op, lanes.access.geometry
    assert surface and op.block
    shape = surface, max(4, op.element_bytes), op.block.is_transposed and op.element_bytes == 8
    is_broken = reduce(emit.or_, (_breaks(emit, *rule[1:]) for rule in _rules(*shape)))
    arises = emit.and_(emit.lane(op.mask or TRUE, 0), is_broken)
    facts = emit.choose(emit.not_(arises), lambda: _NO_FACTS, lambda: emit.call_shared(_facts, *shape))
    return Doubt(arises, facts)


def _facts(emit: Emitter, surface: Geometry, width_unit: int, starts_inside: bool) -> Value:
    """The first rule that is broken, and the block's size."""
    first = [i64(0)] * 4
    for quantity, value, relation, limit in reversed(_rules(surface, width_unit, starts_inside)):
        is_broken, rule = _breaks(emit, value, relation, limit), (i64(quantity), value, i64(relation), limit)
        first = [emit.select(is_broken, new, old) for new, old in zip(rule, first, strict=True)]
    return emit.padded(emit.join([emit.as_vector(fact) for fact in (*first, surface.size)]), _NO_FACTS.lanes)


def _breaks(emit: Emitter, value: Value, relation: Relation, limit: Value) -> Value:
    if relation is Relation.MULTIPLE_OF:
        return emit.compare(emit.urem(value, limit), "!=", 0)
    return emit.compare(value, "<" if relation is Relation.AT_LEAST else ">", limit, signed=True)
