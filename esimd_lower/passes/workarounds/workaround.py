"""What a workaround is, and what it is told about a function."""

import functools
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from esimd_lower._genx.decode import DECODERS, decode_if_sound
from esimd_lower._genx.devices import Device
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Function, Instruction, Value, types
from esimd_lower._ir.detours import Rewrite
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.passes import name_of

Cures = Iterator[tuple[Instruction, Rewrite]]
Devices = Sequence[Device]
"""Those for which the code may be built, and which have the defect."""

COPIES = frozenset(
    ("phi", "select", "freeze", "rdregioni", "wrregioni", "insertelement", "extractelement", "shufflevector")
)
"""Of integers. Unrolling and simplifying may leave nothing of them."""

WRITES = ("wrregioni", "wrregionf")

WITH_CARRY = ("__spirv_IAddCarry", "__spirv_ISubBorrow")
"""They store a pair of the result and the carry through their first operand."""

_MAX_DEPTH = 10
_ALL_ON = ("true", "splat (i1 true)")


class Body:
    """One function, read once for all workarounds."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._by_operation: dict[str, list[Instruction]] = {}
        for item in function.instructions():
            self._by_operation.setdefault(item.operation, []).append(item)

    def having(self, *operations: str) -> list[Instruction]:
        return [item for name in operations for item in self._by_operation.get(name, ())]

    @functools.cached_property
    def definitions(self) -> dict[str, Instruction]:
        return self.function.definitions()

    @functools.cached_property
    def integers(self) -> Integers:
        return Integers(self.definitions)

    @functools.cached_property
    def users(self) -> dict[str, list[Instruction]]:
        return self.function.users()

    @functools.cached_property
    def accesses(self) -> dict[Instruction, MemoryOp]:
        names = (name for name in self._by_operation if name in DECODERS and "region" not in name)
        return {item: op for item in self.having(*names) if (op := decode_if_sound(MemoryOp, item))}

    @functools.cached_property
    def may_be_invoked(self) -> bool:
        """Whether it may run below an `invoke_simd`, with only the lanes of a sub-group switched on."""
        functions = () if self.function.is_kernel else self.function.listing.definitions()
        return any(item.attribute("VCStackCall") is not None for item in functions)

    def varies(self, value: Value, entered: tuple[Value, ...] = ()) -> bool:
        """Whether it surely stays variable, like a parameter or a loaded value. A loop's counter may not."""
        step = self.definitions.get(value.text)
        if step is None or step.opcode in ("load", "call") or value in entered:
            return value.is_local
        if len(entered) == _MAX_DEPTH:
            return False
        inner = (self.varies(operand, (*entered, value)) for operand in step.operands)
        return all(inner) if step.opcode in ("phi", "select") else any(inner)

    def may_be_constant_between(self, offset: Value | tuple[int, ...], size: int) -> bool:
        """Whether a region's offset may become a constant that is no multiple of `size`."""
        if not isinstance(offset, Value):
            return bool(offset[0] % size)
        return not self.varies(offset) and bool(self.integers.of(offset).alignment % size)

    def sources_of(self, value: Value, through: Container[str]) -> list[Instruction]:
        """What computes it, and so on back through phis and through the first operands of `through`."""
        pending, found = [value], []
        for item in pending:
            if (step := self.definitions.get(item.text)) and step not in found:
                found.append(step)
                pending += (
                    step.operands if step.opcode == "phi" else step.operands[: step.operation in through]
                )
        return found

    def reached_from(
        self, sources: Iterable[Value], carries: Callable[[Instruction, Value], bool]
    ) -> set[Value]:
        """With the results of the users that carry on one of them, and so forth."""
        pending = list(sources)
        found = set(pending)
        for value in pending:
            for user in self.users.get(value.text, ()):
                if user.result and user.value not in found and carries(user, value):
                    found.add(user.value)
                    pending.append(user.value)
        return found


def has_mask(step: Instruction) -> bool:
    """Whether it writes a region under a mask. Nearly all writes have none, and are not worth decoding."""
    return step.operation in WRITES and step.operands[-1].text not in _ALL_ON


def is_split(value: Value, devices: Devices) -> bool:
    """Whether computing it may take several instructions. One fills at most two registers."""
    most = 2 * min(device.register_bytes for device in devices)
    return types.is_vector(value.type) and (
        value.lanes.bit_count() > 1 or value.lanes > 16 or value.size > most
    )


class Workaround(NamedTuple):
    name: str
    affects: Callable[[Device], bool]
    find: Callable[[Body, Devices], Cures]


def workaround(
    affects: Callable[[Device], bool] = lambda _: True,
) -> Callable[[Callable[[Body, Devices], Cures]], Workaround]:
    """For a function that gives each instruction at risk with its rewrite. It is named after the defect."""
    return lambda find: Workaround(name_of(find), affects, find)
