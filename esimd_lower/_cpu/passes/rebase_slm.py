"""In GenX IR a pointer into SLM is an offset. It stays one, and becomes an address where it is used."""

from esimd_lower._cpu.abi import HOOK_PREFIX, HOST_PREFIX, SLM_WINDOW, declared_call
from esimd_lower._cpu.semantics.memory import SLM_BASE
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, Listing, Value, types
from esimd_lower._ir.editing import expand_constants, replace_operand

_LOCAL_POINTER = types.pointer(types.LOCAL)


def reserve_slm(translation: Translation) -> None:
    """`slm_init` with a specialization constant has a constant size by now."""
    for kernel in translation.kernels():
        description = translation.description.kernels[kernel.name]
        for call in kernel.calls({"llvm.genx.slm.init"}):
            description.slm_bytes = max(description.slm_bytes, call.operands[0].unsigned or 0)
            call.erase()


def rebase_slm(translation: Translation) -> None:
    listing = translation.listing
    for function in translation.functions():
        if not function.mentions(_LOCAL_POINTER):
            continue
        expand_constants(function, lambda text: f"addrspacecast ({_LOCAL_POINTER}" in text)
        addresses = {call.result for call in function.calls({SLM_BASE})}
        for instruction in function.instructions():
            for index in _dereferenced(listing, instruction) if _LOCAL_POINTER in instruction.text else ():
                pointer = instruction.operands[index]
                if types.element(pointer.type) == _LOCAL_POINTER and pointer.text not in addresses:
                    replace_operand(instruction, index, _address(listing, function, instruction, pointer))


def _dereferenced(listing: Listing, instruction: Instruction) -> range:
    """The operands that must be addresses if they point into SLM."""
    if instruction.opcode in ("load", "atomicrmw", "cmpxchg", "addrspacecast"):
        return range(1)
    if instruction.opcode == "store":
        return range(1, 2)
    callee = listing.functions.get(instruction.callee or "")
    is_builtin = (
        callee and not callee.is_definition and not callee.name.startswith((HOOK_PREFIX, HOST_PREFIX))
    )
    return range(len(instruction.operands) if is_builtin else 0)


def _address(listing: Listing, function: Function, user: Instruction, pointer: Value) -> str:
    """The mask keeps a wild offset inside the arena. It also leaves alone a pointer that is an address
    already, having been a generic one, because the arena is aligned to 4 GiB."""
    base, offset, masked, address = (function.fresh("slm") for _ in range(4))
    integers = types.with_element(pointer.type, "i64")
    mask = f"splat (i64 {SLM_WINDOW - 1})" if types.is_vector(integers) else SLM_WINDOW - 1
    user.insert_before(
        declared_call(listing, SLM_BASE, result=Value(_LOCAL_POINTER, base)),
        f"{offset} = ptrtoint {pointer} to {integers}",
        f"{masked} = and {integers} {offset}, {mask}",
        f"{address} = getelementptr i8, {_LOCAL_POINTER} {base}, {integers} {masked}",
    )
    return address
