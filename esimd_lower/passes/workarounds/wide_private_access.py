"""Defect: the back end keeps a private array in registers, as a vector of its elements. For an access of
wider numbers it views that as a vector of no lanes (`loadAndCastVector` in GenXPromoteArray.cpp), and loses
the access or crashes. On every device.

Trigger: such an access, or an array that may get one. The back end fills and copies in words of 4 or 8 bytes.

Why the rewrite is right: the variable keeps its size and alignment, and only states wider elements. Where
those do not fit, it gets a volatile load, which keeps it in memory.
"""

from collections.abc import Mapping

from esimd_lower._ir import Emitter, Instruction, Value, editing, flow, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.integers import lowest_bit
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_BULK = ("llvm.memset", "llvm.memcpy", "llvm.memmove")


@workaround()
def wide_private_access(body: Body, devices: Devices) -> Cures:
    structs = body.function.listing.types
    for variable in (item for item in body.having("alloca") if not item.operands):
        type, pointers = variable.stated_type, body.reached_from([variable.value], _moves_pointer)
        users = [user for pointer in pointers for user in body.users.get(pointer.text, ())]
        elements = _elements(type, structs)
        if len(elements) != 1 or not elements <= set(types.NUMBERS) or not any(map(_is_indexed, users)):
            continue
        own, size = types.store_size(min(elements)), types.allocation_size(type, structs)
        wider = {user: unit for user in users if (unit := _unit(user)) > own}
        unit = max(own, *wider.values(), 8 if size == 8 else min(4, lowest_bit(size)))
        if size % unit or any(wider[user] > _alignment(user, pointers) for user in wider):
            for user in wider:
                position = next(place for place, item in enumerate(user.operands) if item in pointers)
                yield user, Rewrite(_in_memory, (position,))
        elif unit > own:
            variable.set_variable_type(types.array(size // unit, types.integer(8 * unit)))


def _moves_pointer(user: Instruction, _: Value) -> bool:
    return user.opcode in (*flow.ADDRESS_STEPS, "phi", "select")


def _is_indexed(user: Instruction) -> bool:
    """Otherwise LLVM splits the variable up."""
    return user.opcode == "getelementptr" and any(index.is_local for index in user.operands[1:])


def _elements(type: str, structs: Mapping[str, str]) -> set[str]:
    if (members := types.members(type, structs)) is not None:
        return {element for member in members for element in _elements(member, structs)}
    return {type} if types.element(type) == type else _elements(types.element(type), structs)


def _unit(user: Instruction) -> int:
    """The size of the numbers that it moves, or may move once the back end has expanded it."""
    if user.opcode in ("load", "store") and types.element(user.stated_type) in types.NUMBERS:
        return types.element_bits(user.stated_type) // 8
    length = user.operands[2].integer if user.operation in _BULK else None
    return (length if length in (2, 8) else 4 * (length % 4 == 0)) if length else 0


def _alignment(user: Instruction, pointers: set[Value]) -> int:
    """The back end rounds the offset of a wider access down."""
    if user.operation not in _BULK:
        return user.alignment or 1
    claims = zip(user.operands, user.argument_alignments, strict=False)
    is_one_word = user.operands[2].integer in (2, 4, 8)
    return min(claim for item, claim in claims if item in pointers) if is_one_word else 8


def _in_memory(emit: Emitter, access: Instruction, proceed: Proceed, position: int) -> Value:
    emit.load(types.I8, access.operands[position])
    editing.make_volatile(emit.emitted[-1])
    return proceed(access)
