"""A speed-up: finds the pointers of which each work-item has a part to itself, as in `out + id * 16`.

Why no race is missed: all accesses through such a pointer lie within one stride's bytes of
`pointer + id * stride`, modulo 2**32. Two work-items can then share a byte only if their ids are equal, or
`2**32 / stride` apart, or if another pointer reaches the same memory. `checks/extents.c` rules those out.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Instruction, Value
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.sums import Product, Sum, Sums
from esimd_lower._semantics.state import BUILTIN

_MODULUS = 1 << 32
_GLOBAL_ID, _GROUP_ID = f"{BUILTIN}GlobalInvocationId", f"{BUILTIN}WorkgroupId"


class Stride(NamedTuple):
    bytes: int = 0
    """Zero if the work-items may share memory."""
    needs_groups_of_one: bool = False
    """Whether a group's id stands in for the work-item's."""


class Strides:
    def __init__(self, definitions: Mapping[str, Instruction]) -> None:
        self._sums = Sums(Integers(definitions))

    def of(self, pointer: Value, accesses: Sequence[MemoryOp]) -> Stride:
        strides, bounds, has_group_id = set(), list[int](), False
        for op in accesses:
            is_block = not (op.base or op.block or op.copied_bytes or op.atomic) and op.scale == 1
            place = self._sums.of_lanes(op.place, 32) if is_block and op.place.lanes == 1 else None
            if place is None:
                return Stride()
            offset = place.minus(Sum.of(pointer))
            ids = [self._id_of(product) for product, _ in offset.terms]
            if not all(ids):
                return Stride()
            start = (offset.constant + op.displacement + _MODULUS // 2) % _MODULUS
            strides.add(sum(factor for _, factor in offset.terms) % _MODULUS)
            bounds += start, start + op.lane_bytes
            has_group_id |= _GROUP_ID in ids
        is_divided = len(strides) == 1 and max(bounds) - min(bounds) <= min(strides)
        return Stride(min(strides), has_group_id) if is_divided else Stride()

    def _id_of(self, product: Product) -> str | None:
        """The stem, if this is the first dimension of the work-item's or the group's id."""
        atom, *others = product
        call = self._sums.definitions.get(atom.text) if isinstance(atom, Value) and not others else None
        return (
            call.stem if call and call.stem in (_GLOBAL_ID, _GROUP_ID) and call.operands[0].is_zero else None
        )
