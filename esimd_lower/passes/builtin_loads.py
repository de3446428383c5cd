"""A part of `adapt-for-spirv`. A SPIR-V builtin variable is not memory: the back end turns each load of it
into a call, and aborts unless the load takes the whole variable or one element."""

from collections.abc import Mapping

from esimd_lower._intrinsics.builtins import SUB_GROUP_VALUES
from esimd_lower._ir import Function, Instruction, Listing, Value, types
from esimd_lower._ir.source import error_at
from esimd_lower._ir.syntax import symbol, symbols_in
from esimd_lower._ir.variable import Variable

_PREFIX = "__spirv_BuiltIn"
_STEPS = ("getelementptr", "bitcast", "addrspacecast")
_NUMBERS = ("i8", "i16", "i32", "i64", "half", "float", "double")


def load_builtins_whole(listing: Listing, function: Function) -> None:
    """Cut every other load out of the whole value, and refuse any other use of the address."""
    builtins = {name for name in function.references() if name.startswith(_PREFIX)} & listing.variables.keys()
    if not builtins:
        return
    definitions, users = function.definitions(), function.users()
    pending = [
        (item, listing.variables[name])
        for item in function.instructions()
        if item.opcode[0] != "#"
        for name in symbols_in(item.text)
        if name in builtins
    ]
    for use, variable in pending:
        if use.opcode in _STEPS:
            pending += ((user, variable) for user in users.get(use.result or "", ()))
            continue
        offset = _offset(listing, use.operands[0], definitions) if use.opcode == "load" else None
        if offset is not None and _is_whole_or_element(variable, use.type, offset):
            continue
        if offset is None or not _can_cut(variable, use.type, offset):
            shown = use.text.partition(", !")[0]
            message = f"the back end cannot read {variable.name} as '{shown}' does"
            note = "load numbers from inside the variable, at a constant offset"
            raise error_at(listing, function, use, message, note)
        _cut(function, use, variable, offset)


def _offset(listing: Listing, pointer: Value, definitions: Mapping[str, Instruction]) -> int | None:
    """The bytes from the start of a global, if they are constant."""
    offset = 0
    while not pointer.symbol:
        step = definitions.get(pointer.text) or pointer.expression
        if step is None or step.opcode not in _STEPS:
            return None
        pointer, *indices = step.operands
        indexed = f"[0 x {step.stated_type}]"
        for index in indices:
            if index.integer is None:
                return None
            if members := types.members(indexed, listing.types):
                offset += types.member_offsets(indexed, listing.types)[index.integer]
                indexed = members[index.integer]
            else:
                indexed = types.element(indexed)
                offset += index.integer * types.allocation_size(indexed, listing.types)
    return offset


def _is_whole_or_element(variable: Variable, type: str, offset: int) -> bool:
    if type == variable.type:
        return offset == 0
    return (
        type == types.element(variable.type)
        and type in _NUMBERS
        and offset in range(0, types.store_size(variable.type, {}), types.store_size(type, {}))
    )


def _can_cut(variable: Variable, type: str, offset: int) -> bool:
    """The padding may be read too: Clang loads three elements as four."""
    if any(item.startswith("[") or types.element(item) not in _NUMBERS for item in (variable.type, type)):
        return False
    return 0 <= offset <= types.allocation_size(variable.type, {}) - types.store_size(type, {})


def _cut(function: Function, load: Instruction, variable: Variable, offset: int) -> None:
    whole, as_bytes, part = (function.fresh("builtin") for _ in range(3))
    size, wanted = types.store_size(variable.type, {}), types.store_size(load.type, {})
    every_byte = types.vector(size, "i8")
    address = Value(types.pointer(variable.address_space), symbol(variable.name))
    known = SUB_GROUP_VALUES.get(variable.name.removeprefix(_PREFIX))
    source = f"load {variable.type}, {address}" if known is None else f"add {variable.type} {known}, 0"
    picked = Value.of_integers("i32", range(offset, offset + wanted))
    load.replace(
        f"{whole} = {source}",
        f"{as_bytes} = bitcast {variable.type} {whole} to {every_byte}",
        f"{part} = shufflevector {every_byte} {as_bytes}, {every_byte} zeroinitializer, {picked}",
        f"{load.result} = bitcast {types.vector(wanted, 'i8')} {part} to {load.type}",
    )
