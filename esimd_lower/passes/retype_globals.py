from esimd_lower._ir import Module, Value, types
from esimd_lower.passes.options import Options


def retype_globals(module: Module, options: Options) -> None:
    """Give each global `simd` object the type of its vector, which the back end keeps in registers."""
    listing = module.listing
    for variable in listing.variables.values():
        value = Value(variable.type, variable.initializer)
        while value.text and len(members := types.members(value.type, listing.types) or []) == 1:
            inside = value.text.removeprefix("<").removesuffix(">")
            value = Value.parse(inside[1:-1]) if inside.startswith("{") else Value(members[0], value.text)
        if types.is_vector(value.type) and not variable.is_alias:
            variable.type, variable.initializer = value
