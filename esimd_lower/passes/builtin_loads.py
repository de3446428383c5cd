"""A part of `adapt-for-spirv`. A SPIR-V builtin variable is not memory: the back end turns each load of it
into a call, and aborts unless the load takes the whole variable or one element."""

from esimd_lower._ir import Emitter, Function, Instruction, Listing, flow, types
from esimd_lower._ir.source import error_at
from esimd_lower._ir.syntax import symbols_in
from esimd_lower._ir.values import constant
from esimd_lower._ir.variable import Variable
from esimd_lower.passes.rules.builtins import SUB_GROUP_VALUES

_PREFIX = "__spirv_BuiltIn"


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
        if use.opcode in flow.ADDRESS_STEPS:
            pending += ((user, variable) for user in users.get(use.result or "", ()))
            continue
        base, steps = flow.path_to(use.operands[0], definitions) if use.opcode == "load" else (None, [])
        offset = flow.distance(steps, listing.types) if base == variable.address else None
        if offset is not None and _is_whole_or_element(variable, use.type, offset):
            continue
        if offset is None or not _can_cut(variable, use.type, offset):
            shown = use.text.partition(", !")[0]
            message = f"the back end cannot read {variable.name} as '{shown}' does"
            note = "load numbers from inside the variable, at a constant offset"
            raise error_at(listing, function, use, message, note)
        _cut(use, variable, offset)


def _is_whole_or_element(variable: Variable, type: str, offset: int) -> bool:
    if type == variable.type:
        return offset == 0
    return (
        type == types.element(variable.type)
        and type in types.NUMBERS
        and offset in range(0, types.store_size(variable.type), types.store_size(type))
    )


def _can_cut(variable: Variable, type: str, offset: int) -> bool:
    """The padding may be read too: Clang loads three elements as four."""
    if not (types.is_numeric(variable.type) and types.is_numeric(type)):
        return False
    return 0 <= offset <= types.allocation_size(variable.type) - types.store_size(type)


def _cut(load: Instruction, variable: Variable, offset: int) -> None:
    emit, known = Emitter(before=load), SUB_GROUP_VALUES.get(variable.name.removeprefix(_PREFIX))
    whole = emit.load(variable.type, variable.address) if known is None else constant(variable.type, known)
    part = emit.shuffle(emit.view(whole, types.I8), range(offset, offset + load.value.size))
    load.replace_with(emit.bitcast(part, load.type))
