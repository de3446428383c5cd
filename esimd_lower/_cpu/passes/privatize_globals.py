"""`ESIMD_PRIVATE` variables live in registers, so each work-item has its own."""

from esimd_lower._cpu.abi import HOOK_PREFIX, declared_call
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Value, types
from esimd_lower._ir.editing import expand_constants
from esimd_lower._ir.names import intrinsic_stem
from esimd_lower._ir.syntax import symbol, symbols_in

PRIVATE_GLOBAL = f"{HOOK_PREFIX}private_global"


def lower_volatile_accesses(translation: Translation) -> None:
    """`vload` and `vstore` only keep a variable in its registers, which a CPU has no need of."""
    listing = translation.listing
    accesses = {name for name in listing.functions if intrinsic_stem(name) in ("vload", "vstore")}
    for _, call in listing.calls(accesses):
        if call.result:
            call.replace(f"{call.result} = load {call.type}, {call.operands[0]}, align 1")
        else:
            call.replace(f"store {call.operands[0]}, {call.operands[1]}, align 1")


def privatize_globals(translation: Translation) -> None:
    """Functions ask a hook for each variable; `write_entries` puts the variables on the stack."""
    listing, names = translation.listing, translation.private_globals
    private = {
        name
        for name, variable in listing.variables.items()
        if variable.address_space == types.PRIVATE and variable.initializer
        if not (variable.is_constant or variable.is_alias)
    }
    for function in translation.functions() if private else ():
        used = [name for name in function.references() if name in private]
        names += (name for name in used if name not in names)
        pointers = {name: Value("ptr", function.fresh("private")) for name in used}
        expand_constants(function, lambda text: not private.isdisjoint(symbols_in(text)))
        function.replace_uses({symbol(name): pointer.text for name, pointer in pointers.items()})
        for name, pointer in pointers.items():
            number = Value("i32", str(names.index(name)))
            function.prepend(declared_call(listing, PRIVATE_GLOBAL, [number], pointer))
