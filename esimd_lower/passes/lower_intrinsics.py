from esimd_lower._errors import LoweringError
from esimd_lower._ir import Listing, Module, Signature, TypeMismatchError
from esimd_lower._ir.source import error_at_call
from esimd_lower.passes.analysis.front_end import FrontEnd, front_end_of
from esimd_lower.passes.options import Options
from esimd_lower.passes.rules import RESERVATIONS, intrinsic_name, rule_for
from esimd_lower.passes.rules.builtins import define_builtin
from esimd_lower.passes.rules.rule import PREFIX


def lower_intrinsics(module: Module, options: Options) -> None:
    """Give each `__esimd_*` declaration a body that calls its GenX intrinsic, and inline it."""
    front_end = options.front_end or front_end_of(module.listing)
    module.run("strip_dead_prototype")
    if bodies := _bodies(module, front_end):
        module.link(bodies)
        module.inline()


def _bodies(module: Module, front_end: FrontEnd) -> str:
    bodies = Listing()
    for declaration in module.declarations():
        try:
            _define_intrinsic(bodies, declaration, front_end)
        except LoweringError as error:
            name = intrinsic_name(declaration.name)
            message = f"{PREFIX + name if name is not None else declaration.name}: {error.message}"
            raise error_at_call(module.listing, declaration.name, message, error.note) from None
    return str(bodies)


def _define_intrinsic(bodies: Listing, declaration: Signature, front_end: FrontEnd) -> None:
    """Does nothing for a declaration that stays, or that a later pass lowers."""
    name = intrinsic_name(declaration.name)
    if name is None:
        define_builtin(bodies, declaration)
    elif name not in RESERVATIONS:
        try:
            rule_for(name, declaration).define(bodies, declaration, front_end)
        except TypeMismatchError as error:
            raise LoweringError(f"the types of its operands do not fit together: {error}") from None
