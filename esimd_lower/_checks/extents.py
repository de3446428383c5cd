"""Gives each access its extent: the record of the memory that it may reach.

`checks/extents.c` fills in those of a launch's roots, which are its arguments and the pointers inside them.
A function describes its own variables.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from esimd_lower._checks.provenance import BasePointer, Provenance
from esimd_lower._checks.strides import Stride, Strides
from esimd_lower._genx.intrinsics import SLM_SURFACE
from esimd_lower._genx.operations import MemoryOp, Space
from esimd_lower._ir import Emitter, Function, Instruction, Value, flow, types
from esimd_lower._ir.values import NULL, i32, i64
from esimd_lower._native import abi
from esimd_lower._native.abi import FIRST_ARGUMENT_EXTENT, SLM_EXTENT, UNKNOWN_EXTENT, MemoryKind
from esimd_lower._semantics import state


class Extent(NamedTuple):
    pointer: Value
    may_change: bool = False
    """Whether the record is written while the kernel runs."""
    is_in_slm: bool = False
    """Then it is compared with the low 32 bits of an address."""

    def read(self, emit: Emitter, member: str) -> Value:
        return state.read(emit, abi.EXTENT, self.pointer, member, may_change=self.may_change)


class Root(NamedTuple):
    argument: int
    offset: int
    """Of a pointer inside a struct, or of a work-group variable in SLM."""
    size: int
    """Zero unless it is such a variable."""
    is_written: bool
    stride: Stride


class Extents:
    """Of one function."""

    def __init__(
        self, function: Function, kernel: Function, provenance: Provenance, group_variables: Mapping[str, int]
    ) -> None:
        self._function, self._provenance, self._argument_count = function, provenance, len(kernel.parameters)
        arguments = function.parameters if function is kernel else []
        self._roots = {parameter.value: (position, 0, 0) for position, parameter in enumerate(arguments)}
        for name, offset in group_variables.items() if function is kernel else ():
            variable = function.listing.variables[name]
            if size := types.allocation_size(variable.type, function.listing.types):
                self._roots[variable.address] = 0, offset, size
        self._written: set[BasePointer] = set()
        self._accesses: defaultdict[BasePointer, list[MemoryOp]] = defaultdict(list)
        self._pointers: dict[BasePointer, Value] = {}
        entry = function.blocks[0]
        entry.instructions = sorted(entry.instructions, key=lambda item: not item.is_fixed_alloca)
        self._variables = _sizes_of_variables(function)
        self._prologue = Emitter.at_start(function)
        self._variable_table = self._prologue.scratch((len(self._variables) + 1) * abi.EXTENT.type.size)
        self._has_all_variables = False

    def of(self, emit: Emitter, op: MemoryOp) -> Extent:
        if op.space is Space.SURFACE and op.surface:
            self._accesses[None].append(op)
            return self._of_surface(emit, op.surface, op.writes)
        # A local accessor's own offset is in one of the terms.
        place = op.base if op.base and None not in self._provenance.of(op.base) else op.place
        provenance = self._provenance.of(place)
        if all(
            base_pointer and _is_local(base_pointer) and self._is_root(base_pointer)
            for base_pointer in provenance
        ):
            return Extent(self._traced(place), is_in_slm=True)
        if op.space is Space.SLM:
            return Extent(self._entry(self._prologue, SLM_EXTENT), may_change=True, is_in_slm=True)
        self._written |= provenance if op.writes else set()
        for base_pointer in provenance:
            self._accesses[base_pointer].append(op)
        if any(base_pointer and _is_local(base_pointer) for base_pointer in provenance):
            return Extent(self._pointer_for(None))
        return Extent(self._traced(place), may_change=not all(map(self._is_root, provenance)))

    def variables_for(self, op: MemoryOp) -> Value:
        """The extents of private and global variables, if the access might be in one without our knowing."""
        is_known = op.space is not Space.GLOBAL or all(map(self._is_root, self._provenance.of(op.place)))
        return self._pointer_for(None) if is_known and self._function.is_kernel else self._all_variables()

    def is_within_variable(self, op: MemoryOp) -> bool:
        """A constant offset inside a variable's size needs no check."""
        size = op.copied_bytes.integer if op.copied_bytes else op.lane_bytes
        base, steps = flow.path_to(op.place, self._provenance.definitions)
        offset = flow.distance(steps, self._function.listing.types)
        is_constant = not op.is_message and size is not None and offset is not None
        return is_constant and 0 <= (offset or 0) <= self._variables.get(base, -1) - (size or 0)

    def roots(self) -> list[Root]:
        is_all_traced = self._accesses.keys() <= self._roots.keys() | self._variables.keys()
        strides = Strides(
            self._provenance.definitions if is_all_traced else {}, list(self._roots)[: self._argument_count]
        )
        return [
            Root(*place, root in self._written, strides.of(root, self._accesses[root]))
            for root, place in self._roots.items()
        ]

    def writes_elsewhere(self) -> bool:
        return not self._written <= self._roots.keys() | self._variables.keys()

    def _entry(self, emit: Emitter, index: Value | int) -> Value:
        return state.element(emit, state.of_launch(emit, "extents"), abi.EXTENT.type.size, index)

    def _of_surface(self, emit: Emitter, surface: Value, writes: bool) -> Extent:
        """A surface's index is the position of its argument."""
        is_known = surface.integer in range(self._argument_count) and self._function.is_kernel
        root = self._function.parameters[surface.integer or 0].value if is_known else None
        self._written |= {root} if writes else set()
        if is_known:
            return Extent(self._entry(emit, FIRST_ARGUMENT_EXTENT + (surface.integer or 0)))
        is_valid = emit.compare(surface, "<", self._argument_count)
        index = emit.select(is_valid, emit.add(surface, FIRST_ARGUMENT_EXTENT), UNKNOWN_EXTENT)
        index = emit.select(emit.compare(surface, "==", SLM_SURFACE), i32(SLM_EXTENT), index)
        return Extent(self._entry(emit, index), may_change=True)

    def _is_root(self, base_pointer: BasePointer) -> bool:
        if (
            base_pointer
            and base_pointer not in self._roots
            and (member := self._provenance.member_of_argument(base_pointer))
        ):
            struct, offset = member
            if struct in self._roots:
                self._roots[base_pointer] = self._roots[struct][0], offset, 0
        return base_pointer in self._roots and base_pointer not in self._variables

    def _traced(self, address: Value) -> Value:
        base_pointer, *others = self._provenance.of(address)
        source = self._provenance.source(address)
        step = source and self._provenance.definitions.get(source.text)
        is_everywhere = not base_pointer or base_pointer in self._variables or self._is_root(base_pointer)
        if not others and (is_everywhere or not step or step.opcode != "phi"):
            return self._pointer_for(base_pointer)
        if source not in self._pointers:
            self._follow_choice(source)
        return self._pointers[source]

    def _follow_choice(self, choice: BasePointer) -> None:
        """Where the kernel chooses between addresses, choose between their extents in the same way."""
        step = self._provenance.definitions.get(choice.text) if choice else None
        if not step or not (
            step.opcode == "phi" or (step.opcode == "select" and step.operands[0].type == types.I1)
        ):
            self._pointers[choice] = self._pointer_for(
                None
            )  # the lanes of one vector have different provenance
            return
        emit = Emitter(before=step)
        result = self._pointers[choice] = emit.reserve(types.POINTER)
        if step.opcode == "phi":
            emit.phi(types.POINTER, zip(map(self._traced, step.operands), step.labels, strict=True), result)
        else:
            emit.fulfil(result, emit.select(step.operands[0], *map(self._traced, step.operands[1:])))

    def _pointer_for(self, base_pointer: BasePointer) -> Value:
        if base_pointer in self._pointers:
            return self._pointers[base_pointer]
        source = self._provenance.definitions.get(base_pointer.text) if base_pointer else None
        if base_pointer and base_pointer in self._variables:
            pointer = self._describe(base_pointer)
        elif base_pointer and self._is_root(base_pointer):
            pointer = self._entry(
                self._prologue, FIRST_ARGUMENT_EXTENT + list(self._roots).index(base_pointer)
            )
        elif source and source.opcode == "alloca":
            pointer = _describe_run_time_array(source)
        elif base_pointer and source:
            # The kernel reads this pointer from memory: ask once, where it is read.
            pointer = state.call_layer(
                Emitter(after=source), abi.FIND_EXTENT, base_pointer, self._all_variables()
            )
        else:
            pointer = self._entry(self._prologue, UNKNOWN_EXTENT)
        return self._pointers.setdefault(base_pointer, pointer)

    def _describe(self, variable: Value | None) -> Value:
        """None stands for the end of the table."""
        emit, bytes_each = self._prologue, abi.EXTENT.type.size
        record = state.element(
            emit, self._variable_table, bytes_each, [*self._variables, None].index(variable)
        )
        emit.clear_bytes(record, i32(bytes_each))
        if variable:
            kind = MemoryKind.PRIVATE if variable.type == types.POINTER else MemoryKind.VARIABLE
            size = self._variables[variable]
            state.write(emit, abi.EXTENT, record, start=variable, limit=size, size=size, kind=int(kind))
        return record

    def _all_variables(self) -> Value:
        if not self._function.is_kernel:
            return NULL
        if not self._has_all_variables:
            self._has_all_variables = True
            self._describe(None)
            for variable in self._variables:
                self._pointer_for(variable)
        return self._variable_table


def size_of_alloca(emit: Emitter, alloca: Instruction) -> Value:
    each = types.allocation_size(alloca.stated_type, emit.listing.types)
    return emit.mul(emit.resize(alloca.operands[0], 64), each) if alloca.operands else i64(each)


def _describe_run_time_array(alloca: Instruction) -> Value:
    emit = Emitter(after=alloca)
    record, size = emit.scratch(abi.EXTENT.type.size), size_of_alloca(emit, alloca)
    emit.clear_bytes(record, i32(abi.EXTENT.type.size))
    state.write(
        emit, abi.EXTENT, record, start=alloca.value, limit=size, size=size, kind=int(MemoryKind.PRIVATE)
    )
    return record


def _is_local(pointer: Value) -> bool:
    return types.address_space(pointer.type) == types.LOCAL


def _sizes_of_variables(function: Function) -> dict[Value, int]:
    listing = function.listing
    found = {item.value: (item.byval, 1) for item in function.parameters if item.byval}
    for item in (item for item in function.blocks[0].instructions if item.is_fixed_alloca):
        found[item.value] = (item.stated_type, item.operands[0].integer or 1 if item.operands else 1)
    for variable in filter(None, map(listing.variables.get, listing.reachable([function.name]))):
        if variable.initializer and variable.address_space != types.LOCAL:
            found[variable.address] = (variable.type, 1)
    return {
        value: count * types.allocation_size(type, listing.types) for value, (type, count) in found.items()
    }
