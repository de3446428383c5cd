from esimd_lower._ir import Module, flow, types
from esimd_lower._ir.values import constant
from esimd_lower.passes.options import Options
from esimd_lower.passes.rules.builtins import SUB_GROUP_VALUES

_VALUES = {f"__spirv_BuiltIn{name}": value for name, value in SUB_GROUP_VALUES.items()}


def fold_sub_group_builtins(module: Module, options: Options) -> None:
    """Replace the sub-group's size by 1 and the position in it by 0."""
    for function in module.listing.definitions():
        if not function.mentions(*_VALUES):
            continue
        definitions = function.definitions()
        for load in definitions.values():
            if load.opcode == "load" and types.is_integer(load.type) and not types.is_vector(load.type):
                builtin = flow.without_casts(load.operands[0], definitions).symbol
                if builtin in _VALUES:
                    load.replace_with(constant(load.type, _VALUES[builtin]))
