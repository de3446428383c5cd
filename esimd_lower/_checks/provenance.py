"""Traces an address back to the pointer that it was computed from.

An access is held to that pointer's allocation. Looking up the address itself would miss the worst overruns:
those that land in the next tensor.
"""

import functools

from esimd_lower._genx.decode import decode_as
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._ir import Function, Instruction, Value, expression_of, flow, types
from esimd_lower._ir.source import debug_record
from esimd_lower._semantics.builtins import CASTS_IF_THERE

_SAME_ADDRESS = {"bitcast", "addrspacecast", "ptrtoint", "inttoptr", "zext", "sext", "trunc", "freeze"}
_DATA_OPERANDS = {
    "extractelement": 1,
    "insertelement": 2,
    "shufflevector": 2,
    "rdregioni": 1,
    "wrregioni": 2,
    "address.convert": 1,
    **dict.fromkeys(CASTS_IF_THERE, 1),
}

BasePointer = Value | None
"""A parameter, variable or alloca, or the result of a load or call. None if unknown."""


class Provenance:
    """Of one function, as it was when this was made."""

    def __init__(self, function: Function) -> None:
        self._function, self.definitions, self.users = function, function.definitions(), function.users()
        self._structs = {item.value: item.byval for item in function.parameters if item.byval}
        self._struct_members = self._find_struct_members()
        self._from_pointers = self._integers_from_pointers()
        self._sources: dict[Value, BasePointer] = {}
        self._provenance: dict[Value, frozenset[BasePointer]] = {}

    def definition(self, value: Value) -> Instruction | None:
        return self.definitions.get(value.text) if value.is_local else expression_of(value)

    def of(self, address: Value) -> frozenset[BasePointer]:
        """Every pointer that `address` may come from."""
        source = self.source(address)
        if source is None:
            return frozenset({None})
        if source not in self._provenance:
            found: set[BasePointer] = set()
            pending: list[BasePointer] = [source]
            seen = set(pending)
            for item in pending:
                if item and (inputs := self.inputs(item)):
                    new = {self.source(value) for value in inputs} - seen
                    seen |= new
                    pending += new
                else:
                    found.add(item)
            self._provenance[source] = frozenset(found or {None})
        return self._provenance[source]

    def is_private(self, address: Value) -> bool:
        """Whether it surely points into a variable on the stack."""
        steps = (
            base_pointer and self.definitions.get(base_pointer.text) for base_pointer in self.of(address)
        )
        return all(step and step.opcode == "alloca" for step in steps)

    def source(self, value: Value) -> BasePointer:
        """The base pointer of `value`, or the nearest value on the way in which several addresses meet."""
        path = []
        while value not in self._sources:
            self._sources[value] = None  # ends the walk around a loop that has no way in
            path.append(value)
            inputs, step = self.inputs(value), self.definition(value)
            # The one address among a phi's nulls and undefined values need not be there on every path.
            if len(inputs) != 1 or (step and step.opcode == "phi" and len(step.operands) > 1):
                self._sources[value] = value if inputs or self._is_base_pointer(value) else None
                break
            value = inputs[0]
        self._sources.update(dict.fromkeys(path, self._sources[value]))
        return self._sources[value]

    def inputs(self, value: Value) -> list[Value]:
        """The addresses that `value` is derived from or chosen among."""
        instruction = self.definition(value)
        if instruction is None or self._is_pointer_read_as_integer(instruction):
            return []
        return [
            item for item in self._address_operands(instruction) if not (item.is_zero or item.is_undefined)
        ]

    def member_of_argument(self, base_pointer: Value) -> tuple[Value, int] | None:
        """If `base_pointer` is read from a struct argument that is never changed: that, and the offset."""
        load = self.definitions.get(base_pointer.text)
        if load and load.opcode == "inttoptr":
            load = self.definitions.get(load.operands[0].text)
        place = self._place_in_argument(load) if load and load.opcode == "load" else None
        return place if place and self._is_only_read(place[0]) else None

    @functools.cached_property
    def debug_expressions(self) -> dict[Value, str]:
        """For a value, how the variables of the source are computed from it."""
        found: dict[Value, str] = {}
        for value, expression in filter(None, map(debug_record, self._function.instructions())):
            found[value] = found.get(value, "") + expression
        return found

    def _place_in_argument(self, load: Instruction) -> tuple[Value, int] | None:
        base, steps = flow.path_to(load.operands[0], self.definitions)
        offset = flow.distance(steps, self._function.listing.types) if base in self._structs else None
        return None if offset is None else (base, offset)

    def is_only_loaded(self, pointer: Value) -> bool:
        """Neither written nor copied, nor chosen among other pointers."""
        return all(
            self.is_only_loaded(user.value) if user.opcode in flow.ADDRESS_STEPS else user.opcode == "load"
            for user in self.users.get(pointer.text, [])
        )

    def _is_only_read(self, pointer: Value) -> bool:
        return all(
            self._is_only_read(user.value)
            if user.opcode in flow.ADDRESS_STEPS
            else {op.writes for op in decode_as(MemoryOp, user) if op.place == pointer} == {False}
            for user in self.users.get(pointer.text, [])
        )

    def _address_operands(self, instruction: Instruction) -> list[Value]:
        name, operands = instruction.operation, instruction.operands
        if name in _SAME_ADDRESS or name == "phi":
            return operands
        if name == "select":
            return operands[1:]
        if name in _DATA_OPERANDS:
            return operands[: _DATA_OPERANDS[name]]
        # With two addresses in a sum, one may be there to cancel the other.
        addresses = [item for item in operands if self.holds_address(item)]
        if name in ("getelementptr", "sub"):
            return addresses if addresses == operands[:1] else []
        if name in ("add", "or"):
            return addresses if len(addresses) == 1 else []
        rounds_down = name == "and" and max(operands[1].integers or [0]) < 0
        return operands[:1] if rounds_down else []

    def holds_address(self, value: Value) -> bool:
        is_pointer, expression = types.address_space(value.element) is not None, expression_of(value)
        return (
            is_pointer
            or value.text in self._from_pointers
            or bool(expression and expression.opcode == "ptrtoint")
        )

    def _is_base_pointer(self, value: Value) -> bool:
        if types.address_space(value.type) is None:
            return value.text in self._struct_members
        instruction = self.definition(value)
        if instruction is None:
            return value.is_local or value.symbol is not None
        is_new = instruction.opcode in ("alloca", "load", "call", "extractvalue")
        return is_new or self._is_pointer_read_as_integer(instruction)

    def _is_pointer_read_as_integer(self, instruction: Instruction) -> bool:
        if instruction.opcode != "inttoptr" or instruction.operands[0].type != types.I64:
            return False
        integer = self.definition(instruction.operands[0])
        return integer is not None and integer.opcode == "load" and integer.result not in self._struct_members

    def _find_struct_members(self) -> set[str]:
        """The integers that are loaded from the pointers of a struct argument. That is how the optimiser
        copies a struct, and a gather's address never becomes a pointer again."""
        named = self._function.listing.types
        pointers = {
            (base, at) for base, type in self._structs.items() for at in types.pointer_offsets(type, named)
        }
        loads = (
            item for item in self.definitions.values() if item.opcode == "load" and item.type == types.I64
        )
        return {load.value.text for load in loads if self._place_in_argument(load) in pointers}

    def _integers_from_pointers(self) -> set[str]:
        pending = [name for name, item in self.definitions.items() if item.opcode == "ptrtoint"]
        pending += self._struct_members
        found = set(pending)
        for name in pending:
            for user in self.users.get(name, []):
                computes = user.opcode not in ("call", "icmp") or user.operation in _DATA_OPERANDS
                if computes and user.result and user.result not in found and types.is_integer(user.type):
                    found.add(user.result)
                    pending.append(user.result)
        return found
