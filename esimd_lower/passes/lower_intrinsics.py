from esimd_lower._errors import LoweringError
from esimd_lower._front_end import front_end_of
from esimd_lower._intrinsics import RESERVATIONS, intrinsic_name, rule_for
from esimd_lower._intrinsics.builtins import define_builtin
from esimd_lower._intrinsics.rule import PREFIX
from esimd_lower._ir import Module
from esimd_lower._ir.definitions import Definitions
from esimd_lower._ir.source import error_at_call
from esimd_lower._options import Options


def lower_intrinsics(module: Module, options: Options) -> None:
    """Give each `__esimd_*` declaration a body that calls its GenX intrinsic, and inline it."""
    front_end = options.front_end or front_end_of(module.listing)
    module.run("strip_dead_prototype")
    bodies = Definitions()
    for declaration in module.declarations():
        name = intrinsic_name(declaration.name)
        try:
            if name is None:
                define_builtin(bodies, declaration)
            elif name not in RESERVATIONS:
                rule_for(name, declaration).define(bodies, declaration, front_end)
        except LoweringError as error:
            message = f"{PREFIX + name if name is not None else declaration.name}: {error.message}"
            raise error_at_call(module.listing, declaration.name, message, error.note) from None
    bodies.inline_into(module, built_in_order=True)
