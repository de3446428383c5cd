"""The hardware's rules for the surface of a 2D block, as SPV_INTEL_2d_block_io states them."""

from enum import IntEnum

from esimd_lower._checks.abi import AccessKind, host_function
from esimd_lower._cpu.semantics import Access, Geometry
from esimd_lower._cpu.semantics.builder import I1, I32, I64, VOID, Builder, Value, size_of


class _Quantity(IntEnum):
    """In the order of QUANTITIES in layer/shapes.c."""

    BASE = 0
    WIDTH = 1
    HEIGHT = 2
    PITCH = 3
    X = 4


class _Relation(IntEnum):
    AT_LEAST = 0
    AT_MOST = 1
    MULTIPLE_OF = 2


def _rules(surface: Geometry, element_bytes: int) -> list[tuple[_Quantity, _Relation, Value]]:
    """All in bytes, but for the height."""
    return [
        (_Quantity.BASE, _Relation.MULTIPLE_OF, I64(64)),
        (_Quantity.WIDTH, _Relation.AT_LEAST, I64(64)),
        (_Quantity.WIDTH, _Relation.AT_MOST, I64(2**24)),
        (_Quantity.WIDTH, _Relation.MULTIPLE_OF, I64(max(4, element_bytes))),
        (_Quantity.HEIGHT, _Relation.AT_MOST, I64(2**24)),
        (_Quantity.PITCH, _Relation.AT_LEAST, surface.width),
        (_Quantity.PITCH, _Relation.MULTIPLE_OF, I64(16)),
        (_Quantity.X, _Relation.MULTIPLE_OF, I64(4)),
    ]


def _breaks(b: Builder, value: Value, relation: _Relation, limit: Value) -> Value:
    if relation == _Relation.MULTIPLE_OF:
        return b.compare(b.urem(value, limit), "!=", 0)
    return b.compare(value, "<" if relation == _Relation.AT_LEAST else ">", limit)


def check_surface(b: Builder, site: Value, kind: AccessKind, access: Access, surface: Geometry) -> Value:
    """Report the first rule that is broken, and return whether all are kept."""
    element_bytes = size_of(access.element)
    values = [
        surface.base,
        surface.width,
        surface.height,
        surface.pitch,
        b.mul(surface.x, I64(element_bytes)),
    ]
    any_broken, first = I1(0), [I32(0), I64(0), I32(0), I64(0)]
    for quantity, relation, limit in reversed(_rules(surface, element_bytes)):
        broken = _breaks(b, values[quantity], relation, limit)
        rule = I32(int(quantity)), values[quantity], I32(int(relation)), limit
        first = [b.select(broken, new, old) for new, old in zip(rule, first, strict=True)]
        any_broken = b.or_(any_broken, broken)
    with b.if_then(b.and_(surface.enabled, any_broken), likely=False):
        size = I32(access.lanes * access.lane_bytes)
        b.call_external(host_function("report_surface"), VOID, site, I32(int(kind)), size, *first)
    return b.not_(any_broken)
