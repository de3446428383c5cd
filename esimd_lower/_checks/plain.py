"""Checks the accesses that are no GenX messages: loads, stores, copies and SPIR-V's atomics.

Block loads and stores through a pointer or in SLM are among them.
"""

from typing import NamedTuple

from esimd_lower._checks.abi import AccessKind
from esimd_lower._checks.guard import Shape, Tags, guard
from esimd_lower._checks.ordering import is_atomic, reads_flag
from esimd_lower._checks.origins import operation
from esimd_lower._checks.subject import Subject
from esimd_lower._cpu.abi import declared_call
from esimd_lower._cpu.semantics.builder import I1, Builder
from esimd_lower._ir import Instruction, Listing, Signature, Value, types
from esimd_lower._ir.definitions import Definitions

_OWORD = 16


class _Use(NamedTuple):
    kind: AccessKind
    pointer: Value
    size: Value
    element_bytes: int = 1
    alignment: int = 1


def _typed_use(listing: Listing, instruction: Instruction, pointer: Value, type: str, reads: bool) -> _Use:
    kind = AccessKind.READ if reads else AccessKind.WRITE
    if is_atomic(instruction):
        kind = AccessKind.ATOMIC_READ if reads else AccessKind.ATOMIC_WRITE
    size, element_bytes = (types.store_size(item, listing.types) for item in (type, types.element(type)))
    return _Use(kind, pointer, Value("i64", str(size)), element_bytes or 1, instruction.alignment or size)


def _uses(listing: Listing, instruction: Instruction) -> list[_Use]:
    name = operation(instruction)
    if name == "load":
        return [_typed_use(listing, instruction, instruction.operands[0], instruction.type, reads=True)]
    if name == "store":
        data, pointer = instruction.operands
        return [_typed_use(listing, instruction, pointer, data.type, reads=False)]
    if name in ("atomicrmw", "cmpxchg"):
        pointer, data, *_ = instruction.operands
        return [_typed_use(listing, instruction, pointer, data.type, reads=False)]
    if name.startswith("__spirv_Atomic"):
        type = instruction.type if instruction.result else instruction.operands[-1].type
        return [_typed_use(listing, instruction, instruction.operands[0], type, name.endswith("Load"))]
    if name.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
        target, source, size, _ = instruction.operands
        reads = [] if "memset" in name else [_Use(AccessKind.READ, source, size)]
        return [*reads, _Use(AccessKind.WRITE, target, size)]
    return []


def _drop_invented_alignment(subject: Subject, instruction: Instruction) -> None:
    """`copy_from` and `copy_to` on a local accessor claim 16 bytes, whatever their caller declared. Without
    debug information they cannot be told from `block_load` and `block_store`."""
    if instruction.opcode not in ("load", "store") or instruction.alignment != _OWORD:
        return
    pointer = instruction.operands[-1]
    if types.address_space(pointer.type) != types.LOCAL or None in subject.origins.of(pointer):
        return
    names = [frame.function for frame in subject.frames(instruction) if frame.in_library]
    if not instruction.debug or any(name.startswith(("copy_from", "copy_to")) for name in names):
        element = types.store_size(types.element(instruction.stated_type), subject.listing.types)
        instruction.set_text(instruction.text.replace(f", align {_OWORD}", f", align {element & -element}"))


class PlainGuards:
    def __init__(self) -> None:
        self.definitions = Definitions()
        self._names: dict[object, str] = {}

    def insert(self, subject: Subject, instruction: Instruction) -> Value | None:
        """Returns the condition under which the instruction may run; None if it always may."""
        condition = None
        _drop_invented_alignment(subject, instruction)
        for use in _uses(subject.listing, instruction):
            if use.size.integer is None or not subject.extents.is_within_variable(use.pointer):
                condition = self._guard(subject, instruction, use, condition)
        return condition

    def _guard(self, subject: Subject, instruction: Instruction, use: _Use, other: Value | None) -> Value:
        writes = use.kind in (AccessKind.WRITE, AccessKind.ATOMIC_WRITE)
        acquires = reads_flag(subject, instruction)
        tags = subject.tags_for_address(instruction, use.pointer, writes=writes, acquires=acquires)
        arguments = [other or Value("i1", "true"), use.pointer, use.size, *tags]
        result = Value("i1", subject.function.fresh("admitted"))
        name = self._name(use, tuple(argument.type for argument in arguments))
        instruction.insert_before(declared_call(subject.listing, name, arguments, result))
        return result

    def _name(self, use: _Use, parameters: tuple[str, ...]) -> str:
        key = (use.kind, use.element_bytes, use.alignment, parameters)
        if key not in self._names:
            name = self._names[key] = f"__esimd_check.{len(self._names)}"
            b = Builder(self.definitions.define(Signature(name, "i1", parameters)).block)
            so_far, pointer, size, *tags = b.function.args
            shape = Shape(use.kind, b.resize(size, 64), use.element_bytes, use.alignment)
            address = b.as_vector(b.ptrtoint(pointer, shape.bytes.type))
            admitted = guard(b, Tags(*tags), shape, address, b.as_vector(I1(1)))
            b.ret(b.and_(so_far, b.lane(admitted, 0)))
        return self._names[key]
