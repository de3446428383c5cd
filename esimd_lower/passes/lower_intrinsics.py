from esimd_lower._errors import LoweringError
from esimd_lower._front_end import FrontEnd, front_end_of
from esimd_lower._intrinsics import RESERVATIONS, intrinsic_name, rule_for
from esimd_lower._intrinsics.builtins import define_builtin
from esimd_lower._intrinsics.rule import PREFIX
from esimd_lower._ir import Module, Signature
from esimd_lower._ir.definitions import Definitions
from esimd_lower._ir.source import error_at_call
from esimd_lower._options import Options


def lower_intrinsics(module: Module, options: Options) -> None:
    """Give each `__esimd_*` declaration a body that calls its GenX intrinsic, and inline it."""
    front_end = options.front_end or front_end_of(module.listing)
    module.run("strip_dead_prototype")
    if bodies := options.intrinsics or _bodies(module, front_end):
        module.link(bodies)
        module.inline()


def _bodies(module: Module, front_end: FrontEnd) -> str:
    bodies = Definitions()
    for declaration in module.declarations():
        try:
            define_intrinsic(bodies, declaration, front_end)
        except LoweringError as error:
            name = intrinsic_name(declaration.name)
            message = f"{PREFIX + name if name is not None else declaration.name}: {error.message}"
            raise error_at_call(module.listing, declaration.name, message, error.note) from None
    return bodies.text(built_in_order=True)


def define_intrinsic(bodies: Definitions, declaration: Signature, front_end: FrontEnd) -> None:
    """Does nothing for a declaration that stays, or that a later pass lowers."""
    name = intrinsic_name(declaration.name)
    if name is None:
        define_builtin(bodies, declaration)
    elif name not in RESERVATIONS:
        rule_for(name, declaration).define(bodies, declaration, front_end)
