"""Functions outside the `__esimd_` family that vector code cannot leave as they are."""

from llvmlite import ir

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Signature, types
from esimd_lower._ir.definitions import Definitions, builder_type
from esimd_lower._ir.names import base_name

SUB_GROUP_VALUES = {"SubgroupLocalInvocationId": 0, "SubgroupSize": 1, "SubgroupMaxSize": 1}
"""A vector thread is a sub-group of one work-item."""

_ID_VECTORS = (
    *("GlobalInvocationId", "LocalInvocationId", "WorkgroupId"),
    *("GlobalSize", "GlobalOffset", "WorkgroupSize", "NumWorkgroups"),
)
_DIMENSIONS = ("_x", "_y", "_z")

# The device library's conversions are scalar code, which cannot be linked into a vector image.
_BFLOAT16_CONVERSIONS = {
    "__devicelib_ConvertFToBF16INTEL": ("float", "i16", "__spirv_ConvertFToBF16INTEL"),
    "__devicelib_ConvertBF16ToFINTEL": ("i16", "float", "__spirv_ConvertBF16ToFINTEL"),
}


def define_builtin(definitions: Definitions, declaration: Signature) -> None:
    """Give the declaration a body if it is one of these functions."""
    name = base_name(declaration.name)
    builtin = name.removeprefix("__spirv_").removeprefix("BuiltIn") if name.startswith("__spirv_") else ""
    if name in _BFLOAT16_CONVERSIONS:
        _define_conversion(definitions, declaration, *_BFLOAT16_CONVERSIONS[name])
    elif builtin[:-2] in _ID_VECTORS and builtin[-2:] in _DIMENSIONS and declaration.result == "i64":
        _define_id(definitions, declaration, builtin[:-2], _DIMENSIONS.index(builtin[-2:]))
    elif builtin in SUB_GROUP_VALUES and types.is_integer(declaration.result):
        definitions.define(declaration).ret(
            ir.Constant(builder_type(declaration.result), SUB_GROUP_VALUES[builtin])
        )


def _define_id(definitions: Definitions, declaration: Signature, vector: str, dimension: int) -> None:
    """Front ends of 2020 ask for a work-item's ids by calls such as `__spirv_GlobalInvocationId_x()`."""
    builder = definitions.define(declaration)
    ids = builder.load(definitions.constant(f"__spirv_BuiltIn{vector}", "<3 x i64>", types.GLOBAL))
    builder.ret(builder.extract_element(ids, ir.IntType(32)(dimension)))


def _define_conversion(
    definitions: Definitions, declaration: Signature, source: str, result: str, callee: str
) -> None:
    if declaration.result != result or [types.address_space(p) is None for p in declaration.parameters] != [
        False
    ]:
        raise LoweringError(f"it must take one pointer and return {result}")
    builder = definitions.define(declaration)
    value = builder.load(builder.function.args[0], typ=builder_type(source))
    builder.ret(
        definitions.call(builder, callee, result, [value], ("nounwind", "willreturn", "memory(none)"))
    )
