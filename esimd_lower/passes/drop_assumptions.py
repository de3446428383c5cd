from esimd_lower._ir import Module, Signature
from esimd_lower._ir.definitions import Definitions
from esimd_lower._options import Options

_ASSUME = "llvm.assume"
_NOTHING = Signature("esimd.assumption", "void", ("i1",))


def drop_assumptions(module: Module, options: Options) -> None:
    """Delete `llvm.assume`: the back end has no use for it, and with it InstCombine widens ids to 64 bits."""
    listing = module.listing
    if _ASSUME not in listing.functions:
        return
    if any(function.mentions('["', '[ "') for function in listing.definitions()):
        for _, call in listing.calls({_ASSUME}):  # a call with an operand bundle cannot be inlined
            call.erase()
        return
    # Inlining an empty body spares a parse of the module while it is at its largest.
    module.handle.get_function(_ASSUME).name = _NOTHING.name
    bodies = Definitions()
    bodies.define(_NOTHING).ret_void()
    module.link(str(bodies.module))
    module.inline()
