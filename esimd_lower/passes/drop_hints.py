from esimd_lower._ir import Module
from esimd_lower._options import Options

_HINTS = ("llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias.scope.decl")


def drop_hints(module: Module, options: Options) -> None:
    """Delete `llvm.assume`, which the back end cannot translate, and other calls that only inform LLVM."""
    for function in module.listing.definitions():
        function.erase_calls(_HINTS)
