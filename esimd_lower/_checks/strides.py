"""A speed-up: finds the pointers of which each work-item has a part to itself, as in `out + id * 16`.

Why no race is missed: all accesses through such a pointer lie within one stride's bytes of
`pointer + id * stride`, modulo 2**32. Two work-items can then share a byte only if their ids are equal, or
`2**32 / stride` apart, or if another pointer reaches the same memory. `checks/extents.c` rules those out.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Instruction, Value, types
from esimd_lower._ir.affine import lowest_bit
from esimd_lower._semantics.state import BUILTIN

_MODULUS = 1 << 32
_GLOBAL_ID, _GROUP_ID = f"{BUILTIN}GlobalInvocationId", f"{BUILTIN}WorkgroupId"
_CASTS = ("bitcast", "addrspacecast", "ptrtoint", "inttoptr", "zext", "sext", "trunc")


class Stride(NamedTuple):
    bytes: int = 0
    """Zero if the work-items may share memory."""
    needs_groups_of_one: bool = False
    """Whether a group's id stands in for the work-item's."""


class _Sum(NamedTuple):
    """The low 32 bits of `pointer + id * stride + offset`."""

    pointer: Value | None
    stride: int
    offset: int
    has_group_id: bool = False

    def plus(self, other: "_Sum | None") -> "_Sum | None":
        if not other or (self.pointer and other.pointer):
            return None
        pointer, has_group_id = self.pointer or other.pointer, self.has_group_id or other.has_group_id
        return _Sum(pointer, self.stride + other.stride, self.offset + other.offset, has_group_id)

    def times(self, factor: int) -> "_Sum | None":
        stride, offset = self.stride * factor % _MODULUS, self.offset * factor % _MODULUS
        return None if self.pointer else _Sum(None, stride, offset, self.has_group_id)


class Strides:
    def __init__(self, pointers: Iterable[Value], definitions: Mapping[str, Instruction]) -> None:
        self._sums, self._definitions = {pointer: _Sum(pointer, 0, 0) for pointer in pointers}, definitions
        for step in definitions.values():
            if step.value not in self._sums and _is_wide(step.value) and (found := self._through(step)):
                self._sums[step.value] = found

    def of(self, pointer: Value, accesses: Sequence[MemoryOp]) -> Stride:
        strides, bounds, has_group_id = set(), list[int](), False
        for op in accesses:
            found = self._sums.get(op.place)
            is_block = not (op.base or op.block or op.copied_bytes or op.atomic) and op.scale == 1
            if not (found and found.pointer == pointer and is_block):
                return Stride()
            start = (found.offset + op.displacement + _MODULUS // 2) % _MODULUS
            strides.add(found.stride % _MODULUS)
            bounds += start, start + op.lane_bytes
            has_group_id |= found.has_group_id
        is_divided = len(strides) == 1 and max(bounds) - min(bounds) <= min(strides)
        return Stride(min(strides), has_group_id) if is_divided else Stride()

    def _sum(self, value: Value) -> _Sum | None:
        return self._sums.get(value) if value.integer is None else _Sum(None, 0, value.integer)

    def _through(self, step: Instruction) -> _Sum | None:
        if step.opcode == "call":
            is_id = step.stem in (_GLOBAL_ID, _GROUP_ID) and step.operands[0].integer == 0
            return _Sum(None, 1, 0, step.stem == _GROUP_ID) if is_id else None
        if step.opcode in _CASTS:
            return self._sums.get(step.operands[0])
        if step.opcode == "insertelement":
            return self._sums.get(step.operands[1])
        if step.opcode == "getelementptr" and len(step.operands) == 2:
            pointer, index = map(self._sum, step.operands)
            if pointer and index:
                return pointer.plus(
                    index.times(types.allocation_size(step.stated_type, step.function.listing.types))
                )
        if step.opcode in ("add", "or", "mul", "shl", "and", "ashr", "lshr"):
            return self._arithmetic(step)
        return None

    def _arithmetic(self, step: Instruction) -> _Sum | None:
        left, number = self._sum(step.operands[0]), step.operands[1].integer
        if step.opcode == "add" or "disjoint" in step.flags:
            return left and left.plus(self._sum(step.operands[1]))
        if not left or left.pointer or number is None:
            return None
        if step.opcode == "mul" or (step.opcode == "shl" and 0 <= number < step.value.bits):
            return left.times(number if step.opcode == "mul" else 1 << number)
        # The optimiser spells a conversion to `unsigned` and back as a mask, and one to `int` as two shifts.
        if step.opcode == "and":
            return left if ~number % _MODULUS < lowest_bit(left.stride | left.offset) else None
        inner = self._definitions.get(step.operands[0].text)
        if step.opcode.endswith("shr") and step.type == types.I64 and inner and inner.opcode == "shl":
            source, count = self._sum(inner.operands[0]), inner.operands[1].integer or 0
            if source and 0 <= number <= 32 and number <= count < 64:
                return source.times(1 << (count - number))
        return None


def _is_wide(value: Value) -> bool:
    return value.lanes == 1 and (
        value.element in (types.I32, types.I64) or types.address_space(value.element) is not None
    )
