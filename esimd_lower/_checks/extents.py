"""Gives each access its extent: the record, kept by layer/extents.c, of the memory that it may reach."""

from typing import NamedTuple

from esimd_lower._checks import abi
from esimd_lower._checks.abi import POINTER, Trait
from esimd_lower._checks.origins import Origin, Origins
from esimd_lower._checks.prologue import Prologue
from esimd_lower._cpu.abi import host_call
from esimd_lower._intrinsics.genx import SLM_SURFACE
from esimd_lower._ir import Function, Instruction, Listing, Value, types


class Extent(NamedTuple):
    pointer: Value
    is_invariant: bool = True
    """Whether the record was complete before the kernel could see it."""
    is_in_slm: bool = False
    """Then it is compared with the low 32 bits of an address."""


class Extents:
    """Of one function. Call `finish` after the last question."""

    def __init__(self, listing: Listing, function: Function, origins: Origins) -> None:
        self._listing, self._function, self._origins = listing, function, origins
        self._prologue = Prologue(listing, function, origins)
        self._pointers: dict[Origin, Value] = {}

    def of_address(self, address: Value, *, writes: bool) -> Extent:
        origins = self._origins.of(address)
        if all(map(self._is_local_accessor, origins)):
            return self.of_slm(address)
        if writes:
            for origin in origins:
                self._prologue.note_write(origin)
        if any(origin and types.address_space(origin.type) == types.LOCAL for origin in origins):
            return Extent(self._pointer_for(None))
        is_invariant = not any(map(self._prologue.is_variable, origins))
        return Extent(self._traced(address, origins), is_invariant)

    def of_slm(self, offset: Value) -> Extent:
        origins = self._origins.of(offset)
        if all(map(self._is_local_accessor, origins)):
            return Extent(self._traced(offset, origins), is_in_slm=True)
        return Extent(self._prologue.entry(abi.SLM_EXTENT), is_in_slm=True)

    def of_surface(self, call: Instruction, surface: Value, *, writes: bool) -> Extent:
        """A surface's index is the position of its argument."""
        if writes:
            known = surface.integer in range(len(self._function.parameters)) and self._function.is_kernel
            self._prologue.note_write(self._function.parameters[int(surface.text)].value if known else None)
        position, is_valid, is_slm, valid, index, pointer = (
            self._function.fresh("surface") for _ in range(6)
        )
        call.insert_before(
            f"{position} = add {surface}, {abi.FIRST_ARGUMENT_EXTENT}",
            f"{is_valid} = icmp ult {surface}, {self._prologue.most_arguments}",
            f"{is_slm} = icmp eq {surface}, {SLM_SURFACE}",
            f"{valid} = select i1 {is_valid}, i32 {position}, i32 {abi.UNKNOWN_EXTENT}",
            f"{index} = select i1 {is_slm}, i32 {abi.SLM_EXTENT}, i32 {valid}",
            f"{pointer} = getelementptr {abi.EXTENT}, {self._prologue.table}, i32 {index}",
        )
        return Extent(Value(POINTER, pointer))

    def variables_for(self, address: Value) -> Value:
        """The extents of private and global variables, if `address` might be in one without our knowing."""
        is_known = all(origin and self._prologue.is_root(origin) for origin in self._origins.of(address))
        return self._prologue.variables(wanted=not is_known)

    def read_limits(self, before: Instruction, extent: Extent) -> list[Value]:
        """Its start, and how many bytes can be read and written there with no further question."""
        limits = []
        for word in range(3):
            place, limit = self._function.fresh("place"), self._function.fresh("limit")
            promise = ", !invariant.load !{}" if extent.is_invariant else ""
            before.insert_before(
                f"{place} = getelementptr i64, {extent.pointer}, i32 {word}",
                f"{limit} = load i64, {POINTER} {place}, align 8{promise}",
            )
            limits.append(Value("i64", limit))
        return limits

    def is_within_variable(self, pointer: Value) -> bool:
        """Whether it is a fixed place in a variable, which the compiler has vouched for."""
        base, _ = self._origins.constant_path(pointer)
        return base.symbol is not None or self._prologue.is_variable(base)

    def finish(self, traits: Trait) -> None:
        self._prologue.insert(traits)

    def _is_local_accessor(self, origin: Origin) -> bool:
        is_local = origin is not None and types.address_space(origin.type) == types.LOCAL
        return is_local and origin is not None and self._prologue.is_root(origin)

    def _traced(self, address: Value, origins: frozenset[Origin]) -> Value:
        if len(origins) == 1:
            return self._pointer_for(next(iter(origins)))
        source = self._origins.source(address)
        if source not in self._pointers:
            self._follow_choice(source)
        return self._pointers[source]

    def _follow_choice(self, choice: Origin) -> None:
        """Where the kernel chooses between addresses, choose between their extents in the same way."""
        instruction = self._origins.definition(choice) if choice else None
        result = self._pointers[choice] = Value(POINTER, self._function.fresh("extent"))

        def traced(value: Value) -> Value:
            return self._traced(value, self._origins.of(value))

        if instruction and instruction.opcode == "phi":
            pairs = zip(instruction.operands, instruction.labels, strict=True)
            incoming = ", ".join(f"[ {traced(value).text}, {label} ]" for value, label in pairs)
            instruction.insert_after(f"{result.text} = phi {POINTER} {incoming}")
        elif instruction and instruction.opcode == "select" and instruction.operands[0].type == "i1":
            condition, first, second = instruction.operands
            instruction.insert_after(f"{result.text} = select {condition}, {traced(first)}, {traced(second)}")
        else:  # the lanes of one vector have different origins
            self._pointers[choice] = self._pointer_for(None)

    def _pointer_for(self, origin: Origin) -> Value:
        if origin not in self._pointers:
            self._pointers[origin] = self._prologue.extent_of(origin) or self._look_up(origin)
        return self._pointers[origin]

    def _look_up(self, origin: Origin) -> Value:
        """For a pointer that the kernel reads from memory: ask once, where it is read."""
        instruction = self._origins.definition(origin) if origin else None
        if instruction is None:
            return self._prologue.entry(abi.UNKNOWN_EXTENT)
        address, result = Value("i64", self._function.fresh("address")), self._function.fresh("extent")
        arguments = address, self._prologue.variables(wanted=True)
        instruction.insert_after(
            f"{address.text} = {abi.as_address(instruction.value)}",
            host_call(self._listing, "find_extent", arguments, Value(POINTER, result)),
        )
        return Value(POINTER, result)
