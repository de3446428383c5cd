from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.subject import Step
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Emitter, Value
from esimd_lower._ir.values import FALSE, TRUE, i64
from esimd_lower._native import abi
from esimd_lower._native.abi import Quantity, Relation


class Surfaces2D(Instrument):
    """A 2D surface must keep the hardware's rules, as SPV_INTEL_2d_block_io and XeTLA state them."""

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        return Question(_breaks_a_rule, abi.JUDGE_2D_SURFACE) if op.block else None


def _breaks_a_rule(emit: Emitter, lanes: Lanes) -> Doubt:
    """The facts are the first rule that is broken, and the block's size."""
    op, surface = lanes.op, lanes.access.geometry
    assert surface
    rules = [
        (Quantity.BASE, surface.base, Relation.MULTIPLE_OF, i64(64)),
        (Quantity.WIDTH, surface.width, Relation.AT_LEAST, i64(64)),
        (Quantity.WIDTH, surface.width, Relation.AT_MOST, i64(2**24)),
        (Quantity.WIDTH, surface.width, Relation.MULTIPLE_OF, i64(max(4, op.element_bytes))),
        (Quantity.HEIGHT, surface.height, Relation.AT_MOST, i64(2**24)),
        (Quantity.PITCH, surface.pitch, Relation.AT_LEAST, surface.width),
        (Quantity.PITCH, surface.pitch, Relation.AT_MOST, i64(2**24)),
        (Quantity.PITCH, surface.pitch, Relation.MULTIPLE_OF, i64(16)),
        (Quantity.X, surface.left, Relation.MULTIPLE_OF, i64(4)),
    ]
    if op.block and op.block.is_transposed and op.element_bytes == 8:
        rules.append((Quantity.X, surface.left, Relation.AT_LEAST, i64(0)))
    any_is_broken, first = FALSE, [i64(0)] * 4
    for quantity, value, relation, limit in reversed(rules):
        is_broken, rule = _breaks(emit, value, relation, limit), (i64(quantity), value, i64(relation), limit)
        first = [emit.select(is_broken, new, old) for new, old in zip(rule, first, strict=True)]
        any_is_broken = emit.or_(any_is_broken, is_broken)
    facts = emit.join([emit.as_vector(fact) for fact in (*first, surface.size)])
    return Doubt(emit.and_(emit.lane(op.mask or TRUE, 0), any_is_broken), facts)


def _breaks(emit: Emitter, value: Value, relation: Relation, limit: Value) -> Value:
    if relation is Relation.MULTIPLE_OF:
        return emit.compare(emit.urem(value, limit), "!=", 0)
    return emit.compare(value, "<" if relation is Relation.AT_LEAST else ">", limit, signed=True)
