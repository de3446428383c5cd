"""A work-item's ids and its launch's sizes."""

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Emitter, Parameter, Value, Variable, editing, types
from esimd_lower._ir.values import constant
from esimd_lower._native import abi
from esimd_lower._semantics import state
from esimd_lower._semantics.state import BUILTIN

OF_ITEM = {
    f"{BUILTIN}GlobalInvocationId": "global_id",
    f"{BUILTIN}LocalInvocationId": "local_id",
    f"{BUILTIN}WorkgroupId": "group_id",
}
_OF_LAUNCH = {
    f"{BUILTIN}GlobalOffset": "global_offset",
    f"{BUILTIN}GlobalSize": "global_size",
    f"{BUILTIN}WorkgroupSize": "local_size",
    f"{BUILTIN}EnqueuedWorkgroupSize": "local_size",
    f"{BUILTIN}NumWorkgroups": "group_count",
}
STEMS = (*OF_ITEM, *_OF_LAUNCH)


def replace_id_variables(translation: Translation) -> None:
    """GenX IR reads ids from variables, and SPIR-V by calls. Leave only calls."""
    names = {name for name in translation.listing.variables if name.startswith(BUILTIN)}
    for function in translation.functions():
        editing.replace_variables(function, names, _filled)


def _filled(emit: Emitter, variable: Variable) -> Value:
    if variable.name in STEMS:
        ids = (state.builtin(emit, variable.name.removeprefix(BUILTIN), dimension) for dimension in range(3))
        return emit.spill(emit.padded(emit.join([emit.as_vector(id) for id in ids]), 4))
    return emit.spill(state.call_builtin(emit, variable.name, variable.type))


def pass_ids(translation: Translation) -> None:
    """The ids of dimension 0 become the kernel's last parameters, as its entry counts them up in a loop."""
    kernel = translation.kernel
    for stem in OF_ITEM:
        kernel.parameters.append(Parameter(types.I64, [], kernel.fresh("id")))
        for call in kernel.having(stem):
            if call.operands[0].integer == 0:
                call.replace_with(kernel.parameters[-1].value)


def read_ids(translation: Translation) -> None:
    """Read all other ids and sizes from the work-item and its launch."""
    for function in translation.listing.definitions():
        for call in function.having(state.SUB_GROUP_SIZE):
            call.replace_with(constant(call.type, translation.sub_group_size))
        for call in function.having(*STEMS):
            emit, known = Emitter(before=call), call.operands[0].unsigned
            dimension = emit.extreme("<", call.operands[0], 2) if known is None else min(known, 2)
            if member := OF_ITEM.get(call.stem):
                value = state.read(emit, abi.ITEM, state.item(emit), member, dimension, may_change=not known)
            else:
                value = state.of_launch(emit, _OF_LAUNCH[call.stem], dimension)
            call.replace_with(value)
