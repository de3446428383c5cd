from esimd_lower._cpu.image import shared_variables
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, Variable, editing, types
from esimd_lower._ir.emitter import CACHE_LINE
from esimd_lower._ir.names import readable
from esimd_lower._ir.values import i64
from esimd_lower._native import abi
from esimd_lower._semantics import state


def lower_volatile_accesses(translation: Translation) -> None:
    """`vload` and `vstore` only keep a variable in its registers, which a CPU has no need of."""
    for emit, call in translation.having("vload"):
        call.replace_with(emit.read(call.operands[0], call.type))
    for emit, call in translation.having("vstore"):
        call.replace_with(emit.store(call.operands[0], call.operands[1], 1))


def place_variables(translation: Translation) -> None:
    """`ESIMD_PRIVATE` variables go to each work-item's stack. The runtime holds those that kernels share."""
    listing, kernel = translation.listing, translation.kernel
    used = list(filter(None, map(listing.variables.get, listing.reachable([kernel.name]))))
    for variable in used:
        require(variable.initializer, f"the variable '{readable(variable.name)}' is defined nowhere")
    shared = translation.variables = [
        name for name in shared_variables(listing) if listing.variables[name] in used
    ]
    private = [
        item
        for item in used
        if item.address_space == types.PRIVATE and not (item.is_constant or item.is_alias)
    ]
    names, others = {*shared, *(item.name for item in private)}, translation.functions()
    others.remove(kernel)

    def from_table(emit: Emitter, variable: Variable) -> Value:
        if variable.name in shared:
            return state.pointer_at(emit, state.of_launch(emit, "variables"), shared.index(variable.name))
        table = state.read(emit, abi.ITEM, state.item(emit), "private_variables", may_change=True)
        return emit.load(types.POINTER, emit.offset(table, 8 * private.index(variable)))

    for function in others:
        editing.replace_variables(function, names, from_table)
    copies = {
        item: Emitter.at_start(kernel).variable(item.type, item.alignment or CACHE_LINE) for item in private
    }
    editing.replace_variables(kernel, names, lambda emit, item: copies.get(item) or from_table(emit, item))
    emit = Emitter.at_start(kernel)
    for variable, copy in copies.items():
        if variable.initial_value.is_zero:  # a store of a large array would be done element by element
            emit.clear_bytes(copy, i64(types.allocation_size(variable.type, listing.types)))
        else:
            emit.write(copy, variable.initial_value)
    if private and others:
        table = emit.scratch(8 * len(private))
        for number, copy in enumerate(copies.values()):
            emit.write(emit.offset(table, 8 * number), copy)
        state.write(emit, abi.ITEM, state.item(emit), private_variables=table)
