"""Traces an address back to the pointer that it was computed from.

An access is held to that pointer's allocation. Looking up the address itself would miss the worst overruns:
those that land in the next tensor.
"""

from esimd_lower._ir import Function, Instruction, Listing, Value, types
from esimd_lower._ir.names import intrinsic_stem

_SAME_ADDRESS = {"bitcast", "addrspacecast", "ptrtoint", "inttoptr", "zext", "sext", "trunc", "freeze"}
_DATA_OPERANDS = {
    "extractelement": 1,
    "insertelement": 2,
    "shufflevector": 2,
    "rdregioni": 1,
    "wrregioni": 2,
    "address.convert": 1,
}
_NO_ADDRESS = ("undef", "poison", "null", "zeroinitializer", "0")

Origin = Value | None
"""A parameter, variable or alloca, or the result of a load or call. None if unknown."""


def operation(instruction: Instruction) -> str:
    """The opcode, or for a call of an intrinsic its stem."""
    callee = instruction.callee
    if callee and callee.startswith("llvm.genx.address.convert."):
        return "address.convert"
    return (callee and intrinsic_stem(callee)) or instruction.opcode


class Origins:
    """Of one function, as it was when this was made."""

    def __init__(self, listing: Listing, function: Function) -> None:
        self.definitions = function.definitions()
        self.users = function.users()
        self._struct_members = self._find_struct_members(listing, function)
        self._from_pointers = self._integers_from_pointers()
        self._sources: dict[Value, Origin] = {}
        self._origins: dict[Value, frozenset[Origin]] = {}

    def definition(self, value: Value) -> Instruction | None:
        return self.definitions.get(value.text) if value.is_local else value.expression

    def of(self, address: Value) -> frozenset[Origin]:
        """Every pointer that `address` may come from."""
        source = self.source(address)
        if source is None:
            return frozenset({None})
        if source not in self._origins:
            found: set[Origin] = set()
            pending: list[Origin] = [source]
            seen = set(pending)
            for item in pending:
                if item and (inputs := self.inputs(item)):
                    new = {self.source(value) for value in inputs} - seen
                    seen |= new
                    pending += new
                else:
                    found.add(item)
            self._origins[source] = frozenset(found or {None})
        return self._origins[source]

    def source(self, value: Value) -> Origin:
        """The origin of `value`, or the nearest value on the way there in which several addresses meet."""
        path = []
        while value not in self._sources:
            self._sources[value] = None  # ends the walk around a loop that has no way in
            path.append(value)
            inputs = self.inputs(value)
            if len(inputs) != 1:
                self._sources[value] = value if inputs or self._is_origin(value) else None
                break
            value = inputs[0]
        self._sources.update(dict.fromkeys(path, self._sources[value]))
        return self._sources[value]

    def inputs(self, value: Value) -> list[Value]:
        """The addresses that `value` is derived from or chosen among."""
        instruction = self.definition(value)
        if instruction is None or self._is_pointer_read_as_integer(instruction):
            return []
        return [item for item in self._address_operands(instruction) if item.text not in _NO_ADDRESS]

    def constant_path(self, pointer: Value) -> tuple[Value, list[Instruction]]:
        """The pointer that `pointer` is a fixed number of bytes away from, and the steps from there."""
        steps: list[Instruction] = []
        while (step := self.definition(pointer)) and _is_constant_step(step):
            steps.insert(0, step)
            pointer = step.operands[0]
        return pointer, steps

    def is_only_read(self, pointer: Value) -> bool:
        return all(
            user.opcode == "load"
            or (operation(user) == "llvm.memcpy" and user.operands[0] != pointer)
            or (
                user.opcode in ("getelementptr", "bitcast", "addrspacecast") and self.is_only_read(user.value)
            )
            for user in self.users.get(pointer.text, [])
        )

    def _address_operands(self, instruction: Instruction) -> list[Value]:
        name, operands = operation(instruction), instruction.operands
        if name in _SAME_ADDRESS or name == "phi":
            return operands
        if name == "select":
            return operands[1:]
        if name in _DATA_OPERANDS:
            return operands[: _DATA_OPERANDS[name]]
        # With two addresses in a sum, one may be there to cancel the other.
        addresses = [item for item in operands if self._holds_address(item)]
        if name in ("getelementptr", "sub"):
            return addresses if addresses == operands[:1] else []
        if name in ("add", "or"):
            return addresses if len(addresses) == 1 else []
        rounds_down = name == "and" and max(operands[1].integers or [0]) < 0
        return operands[:1] if rounds_down else []

    def _holds_address(self, value: Value) -> bool:
        is_pointer = types.address_space(types.element(value.type)) is not None
        return is_pointer or value.text in self._from_pointers or value.text.startswith("ptrtoint ")

    def _is_origin(self, value: Value) -> bool:
        if types.address_space(value.type) is None:
            return value.text in self._struct_members
        instruction = self.definition(value)
        if instruction is None:
            return value.is_local or value.symbol is not None
        is_new = instruction.opcode in ("alloca", "load", "call", "extractvalue")
        return is_new or self._is_pointer_read_as_integer(instruction)

    def _is_pointer_read_as_integer(self, instruction: Instruction) -> bool:
        if instruction.opcode != "inttoptr" or instruction.operands[0].type != "i64":
            return False
        integer = self.definition(instruction.operands[0])
        return integer is not None and integer.opcode == "load" and integer.result not in self._struct_members

    def _find_struct_members(self, listing: Listing, function: Function) -> set[str]:
        """The integers that are loaded from the pointers of a struct argument. That is how the optimiser
        copies a struct, and a gather's address never becomes a pointer again."""
        places = {
            parameter.value: set(types.pointer_offsets(parameter.byval, listing.types))
            for parameter in function.parameters
            if parameter.byval
        }
        found = set()
        for name, load in self.definitions.items() if places else ():
            if load.opcode == "load" and load.type == "i64":
                base, steps = self.constant_path(load.operands[0])
                if base in places and sum(_distance(listing, step) for step in steps) in places[base]:
                    found.add(name)
        return found

    def _integers_from_pointers(self) -> set[str]:
        pending = [name for name, item in self.definitions.items() if item.opcode == "ptrtoint"]
        pending += self._struct_members
        found = set(pending)
        for name in pending:
            for user in self.users.get(name, []):
                computes = user.opcode not in ("call", "icmp") or operation(user) in _DATA_OPERANDS
                if computes and user.result and user.result not in found and types.is_integer(user.type):
                    found.add(user.result)
                    pending.append(user.result)
        return found


def _distance(listing: Listing, step: Instruction) -> int:
    """Of a constant step, in bytes."""
    first, *inner = [index.integer or 0 for index in step.operands[1:]] or [0]
    type = step.stated_type
    distance = first * types.allocation_size(type, listing.types)
    for index in inner:
        if fields := types.members(type, listing.types):
            distance, type = distance + types.member_offsets(type, listing.types)[index], fields[index]
        else:
            type = types.element(type)
            distance += index * types.allocation_size(type, listing.types)
    return distance


def _is_constant_step(instruction: Instruction) -> bool:
    if instruction.opcode == "getelementptr":
        return all(index.integer is not None for index in instruction.operands[1:])
    return instruction.opcode in ("bitcast", "addrspacecast")
