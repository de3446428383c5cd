"""A speed-up: finds the pointers of which each work-item has a part to itself, as in `out + id * 16`.

Why no race is missed: all accesses through such a pointer lie within one stride's bytes of
`pointer + id * stride`, modulo 2**32. Two work-items can then share a byte only if their ids are equal, or
`2**32 / stride` apart, or if another pointer reaches the same memory. `checks/extents.c` rules those out.
In two dimensions, it also sees to it that a row of work-items ends before the next begins.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Instruction, Value, types
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.sums import Sum, Sums
from esimd_lower._native.abi import NO_ARGUMENT
from esimd_lower._semantics.state import BUILTIN

_MODULUS = 1 << 32
_GLOBAL_ID, _GROUP_ID = f"{BUILTIN}GlobalInvocationId", f"{BUILTIN}WorkgroupId"
_LOCAL_ID, _GROUP_SIZE = f"{BUILTIN}LocalInvocationId", f"{BUILTIN}WorkgroupSize"


class Stride(NamedTuple):
    bytes: int = 0
    """Zero if the work-items may share memory."""
    needs_groups_of_one: bool = False
    """Whether a group's id stands in for the work-item's."""
    pitch: int = 0
    """The bytes for each step of the second id, times the 32-bit argument below if there is one."""
    pitch_argument: int = NO_ARGUMENT


def _unmerged(item: Instruction, definitions: Mapping[str, Instruction]) -> Instruction:
    """LLVM may widen an index in each arm of a branch, and merge the copies."""
    arms = [definitions.get(value.text) for value in item.operands] if item.opcode == "phi" else []
    forms = {arm and (arm.opcode, *arm.operands) for arm in arms}
    if len(forms) == 1 and arms[0] and arms[0].opcode in ("zext", "sext"):
        source = definitions.get(arms[0].operands[0].text)
        return arms[0] if source and source.opcode != "phi" else item
    return item


class Strides:
    def __init__(self, definitions: Mapping[str, Instruction], arguments: Sequence[Value] = ()) -> None:
        self._sums = Sums(
            Integers({name: _unmerged(item, definitions) for name, item in definitions.items()})
        )
        self._arguments = {
            value: n for n, value in enumerate(arguments) if value.type in (types.I32, types.I64)
        }

    def of(self, pointer: Value, accesses: Sequence[MemoryOp]) -> Stride:
        strides, bounds = set[Stride | None](), list[int]()
        for op in accesses:
            is_block = not (op.base or op.block or op.copied_bytes or op.atomic) and op.scale == 1
            place = self._sums.of_lanes(op.place, 32) if is_block and op.place.lanes == 1 else None
            if place is None:
                return Stride()
            offset = place.minus(Sum.of(pointer))
            start = (offset.constant + op.displacement + _MODULUS // 2) % _MODULUS
            strides.add(self._stride_of(offset))
            bounds += start, start + op.lane_bytes
        needs_groups_of_one = any(item and item.needs_groups_of_one for item in strides)
        strides = {item and item._replace(needs_groups_of_one=needs_groups_of_one) for item in strides}
        stride = strides.pop() if len(strides) == 1 else None
        return stride if stride and max(bounds) - min(bounds) <= stride.bytes else Stride()

    def _stride_of(self, offset: Sum) -> Stride | None:
        factors = Counter[frozenset[object]]()
        for product, factor in offset.terms:
            names = frozenset(map(self._name_of, product))
            factors[names if len(names) == len(product) else frozenset()] += factor
        for names in list(factors):  # `group * size + local` is the global id, less an offset that all share
            for dimension in (0, 1):
                others = names - {(_LOCAL_ID, dimension)}
                first = others | {(_GROUP_ID, dimension), (_GROUP_SIZE, dimension)}
                if others != names and factors.get(first) == factors[names]:
                    factors[others | {(_GLOBAL_ID, dimension)}] += factors.pop(names)
                    del factors[first]
        by_item, by_group = (factors.pop(frozenset({(id, 0)}), 0) for id in (_GLOBAL_ID, _GROUP_ID))
        stride = Stride((by_item + by_group) % _MODULUS, bool(by_group))
        if not factors:
            return stride
        (names, factor), *rest = factors.items()
        argument, *more = names - {(_GLOBAL_ID, 1)} or {NO_ARGUMENT}
        if rest or more or (_GLOBAL_ID, 1) not in names or not isinstance(argument, int):
            return None
        return stride._replace(pitch=factor % _MODULUS, pitch_argument=argument)

    def _name_of(self, atom: object) -> object:
        """An argument's position, or a builtin's stem and dimension."""
        call = self._sums.definitions.get(atom.text) if isinstance(atom, Value) else None
        if call and call.stem in (_GLOBAL_ID, _GROUP_ID, _LOCAL_ID, _GROUP_SIZE):
            return call.stem, call.operands[0].integer
        return self._arguments.get(atom, atom) if isinstance(atom, Value) else atom
