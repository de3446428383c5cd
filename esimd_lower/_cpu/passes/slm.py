"""In GenX IR a pointer into SLM is an offset. It stays one, and becomes an address where it is used."""

from esimd_lower._cpu.image import argument_kind
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Instruction, Value, editing, types
from esimd_lower._ir.values import i64
from esimd_lower._native import abi
from esimd_lower._semantics import state

INIT = "slm.init"

_LOCAL_POINTER = types.pointer(types.LOCAL)
_LEAST_ALIGNMENT = 16


def lay_out_slm(translation: Translation) -> None:
    """What the kernel reserves comes first, and then its work-group variables. Local accessors follow."""
    size, listing = int(translation.kernel.attribute("VCSLMSize") or 0), translation.listing
    for emit, call in translation.having(INIT):
        if call.operands[0].unsigned is None:
            emit.call_helper(state.call_layer, abi.RESERVE_SLM, translation.sites.add(call), call.operands[0])
            translation.traits |= abi.Trait.SIZES_SLM
        size = max(size, call.operands[0].unsigned or 0)
        call.erase()
    offsets = translation.group_variables
    for variable in listing.variables.values():
        if variable.address_space == types.LOCAL:
            require(
                translation.has_fixed_slm, "work-group variables need an slm_init of constant size, or none"
            )
            offsets[variable.name] = types.round_up(size, max(variable.alignment or 1, _LEAST_ALIGNMENT))
            size = offsets[variable.name] + types.allocation_size(variable.type, listing.types)
    require(size < 2**32, f"{size} bytes of SLM are asked for")
    translation.slm_bytes = size


def place_group_variables(translation: Translation) -> None:
    """Each becomes its offset in SLM. Until now, the checks could trace an access to it."""
    offsets = translation.group_variables
    for function in translation.listing.definitions() if offsets else ():
        editing.replace_variables(function, offsets, lambda _, variable: i64(offsets[variable.name]))


def rebase_slm(translation: Translation) -> None:
    """Add the start of the group's SLM to each pointer into it that is used."""
    has_accessors = any(
        argument_kind(item) is abi.ArgumentKind.LOCAL for item in translation.kernel.parameters
    )
    uses_slm = translation.slm_bytes or has_accessors or not translation.has_fixed_slm
    for function in translation.listing.definitions():
        for call in function.calls({state.SLM_SIZE}):
            emit, size = Emitter(before=call), i64(translation.slm_bytes)
            if has_accessors or not translation.has_fixed_slm:
                size = state.read(
                    emit, abi.LAUNCH, state.launch(emit), "slm_size", may_change=not translation.has_fixed_slm
                )
            call.replace_with(size)
        if function.mentions(_LOCAL_POINTER):
            uses_slm = True
            editing.expand_constants(
                function, lambda text: _LOCAL_POINTER in text and "addrspacecast" in text
            )
            for item in function.instructions():
                for index in _dereferenced(item) if _LOCAL_POINTER in item.text else ():
                    if item.operands[index].element == _LOCAL_POINTER:
                        editing.replace_operand(
                            item, index, _address(Emitter(before=item), item.operands[index])
                        )
    translation.traits |= abi.Trait.USES_SLM * bool(uses_slm)


def _dereferenced(instruction: Instruction) -> range:
    """The operands that must be addresses if they point into SLM."""
    if instruction.opcode in ("load", "atomicrmw", "cmpxchg", "addrspacecast"):
        return range(1)
    return (
        range(1, 2)
        if instruction.opcode == "store"
        else range(len(instruction.operands) if instruction.stem else 0)
    )


def _address(emit: Emitter, pointer: Value) -> Value:
    """The mask keeps a wild offset inside the arena. It also leaves alone a pointer that is an address
    already, having been a generic one, because the arena is aligned to 4 GiB."""
    offset = emit.and_(emit.resize(pointer, 64), abi.SLM_WINDOW - 1)
    return emit.as_pointer(emit.offset(state.of_item(emit, "slm"), offset), types.LOCAL)
