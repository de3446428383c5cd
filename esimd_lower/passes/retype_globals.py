from esimd_lower._ir import Module, Value, types
from esimd_lower._options import Options


def retype_globals(module: Module, options: Options) -> None:
    """Give each global `simd` object the type of its vector, which the back end keeps in registers."""
    outline = module.outline
    for variable in outline.variables.values():
        value = Value(variable.type, variable.initializer)
        while value.text and len(members := types.members(value.type, outline.types) or []) == 1:
            inside = value.text.removeprefix("<").removesuffix(">")
            value = Value.parse(inside[1:-1]) if inside.startswith("{") else Value(members[0], value.text)
        is_wrapped = types.is_vector(value.type) and value.type != variable.type and not variable.is_alias
        if is_wrapped and (edited := module.listing.variables.get(variable.name)):
            edited.type, edited.initializer = value
