from esimd_lower._ir import PURE, Listing, Module
from esimd_lower.passes.options import Options
from esimd_lower.passes.rules.rule import start_body

# With assumptions, InstCombine does id arithmetic in 64 bits. With lifetimes, SROA takes twice as long.
_HINTS = ("llvm.assume", "llvm.lifetime.")


def drop_hints(module: Module, options: Options) -> None:
    """Delete `llvm.assume` and lifetime markers, for which the back end has no use."""
    # Calls to empty functions are dead code. That spares a parse of the module while it is at its largest.
    bodies, names = Listing(), set()
    for hint in module.declarations(_HINTS):
        name = module.handle.get_function(hint.name).name = f"dropped.{hint.name}"
        start_body(bodies, hint._replace(name=name), *PURE).ret()
        names.add(name)
    if not names:
        return
    module.link(str(bodies))
    module.run("dead_code_elimination", "global_dead_code_eliminate")
    if any(map(module.has_function, names)):  # a call with an operand bundle is never dead
        for _, call in module.listing.calls(names):
            call.erase()
