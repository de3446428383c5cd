"""What a workaround is, and what it is told about a function."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from esimd_lower._genx.decode import DECODERS, decode_if_sound
from esimd_lower._genx.devices import Device
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Function, Instruction, Value, flow, types
from esimd_lower._ir.detours import Rewrite
from esimd_lower._ir.passes import name_of

Cures = Iterator[tuple[Instruction, Rewrite]]
Devices = Sequence[Device]
"""Those for which the code may be built, and which have the defect."""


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
    def users(self) -> dict[str, list[Instruction]]:
        return self.function.users()

    @functools.cached_property
    def accesses(self) -> dict[Instruction, MemoryOp]:
        names = (name for name in self._by_operation if name in DECODERS and "region" not in name)
        return {item: op for item in self.having(*names) if (op := decode_if_sound(MemoryOp, item))}

    def roots(self, pointer: Value) -> set[Value]:
        """The pointers from which casts, offsets and choices lead to this one."""
        found, pending, seen = set(), [pointer], {pointer}
        for item in pending:
            root, _ = flow.path_to(item, self.definitions)
            choice = self.definitions.get(root.text)
            if choice and choice.opcode in ("phi", "select"):
                new = set(choice.operands[choice.opcode == "select" :]) - seen
                seen |= new
                pending += new
            elif not root.is_undefined:
                found.add(root)
        return found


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
