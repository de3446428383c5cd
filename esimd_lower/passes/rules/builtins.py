"""Functions outside the `__esimd_` family that vector code cannot leave as they are."""

from esimd_lower._errors import LoweringError
from esimd_lower._ir import PURE, Listing, Signature, types
from esimd_lower._ir.names import base_name
from esimd_lower._ir.values import constant
from esimd_lower.passes.rules.rule import start_body

SUB_GROUP_VALUES = {"SubgroupLocalInvocationId": 0, "SubgroupSize": 1, "SubgroupMaxSize": 1}
"""A vector thread is a sub-group of one work-item."""

_ID_VECTORS = (
    *("GlobalInvocationId", "LocalInvocationId", "WorkgroupId"),
    *("GlobalSize", "GlobalOffset", "WorkgroupSize", "NumWorkgroups"),
)
_IDS = types.vector(3, types.I64)
_DIMENSIONS = ("_x", "_y", "_z")

# The device library's conversions are scalar code, which cannot be linked into a vector image.
_BFLOAT16_CONVERSIONS = {
    "__devicelib_ConvertFToBF16INTEL": ("float", "i16", "__spirv_ConvertFToBF16INTEL"),
    "__devicelib_ConvertBF16ToFINTEL": ("i16", "float", "__spirv_ConvertBF16ToFINTEL"),
}


def define_builtin(bodies: Listing, declaration: Signature) -> None:
    """Give the declaration a body if it is one of these functions."""
    name = base_name(declaration.name)
    builtin = name.removeprefix("__spirv_").removeprefix("BuiltIn") if name.startswith("__spirv_") else ""
    if name in _BFLOAT16_CONVERSIONS:
        _define_conversion(bodies, declaration, *_BFLOAT16_CONVERSIONS[name])
    elif builtin[:-2] in _ID_VECTORS and builtin[-2:] in _DIMENSIONS and declaration.result == "i64":
        _define_id(bodies, declaration, builtin[:-2], _DIMENSIONS.index(builtin[-2:]))
    elif builtin in _ID_VECTORS and (declaration.result, len(declaration.parameters)) == ("i64", 1):
        _define_id(bodies, declaration, builtin, None)
    elif builtin in SUB_GROUP_VALUES and types.is_integer(declaration.result):
        start_body(bodies, declaration).ret(constant(declaration.result, SUB_GROUP_VALUES[builtin]))


def _define_id(bodies: Listing, declaration: Signature, vector: str, dimension: int | None) -> None:
    """DPC++ 2020 calls `__spirv_WorkgroupId_x()`, and 2026 `__spirv_BuiltInWorkgroupId(0)`.

    Both become loads from the variable, as in the releases between, so that passes know only that form.
    """
    emit, ids = start_body(bodies, declaration), bodies.declare_constant(f"__spirv_BuiltIn{vector}", _IDS)
    x, y, z = (emit.load(types.I64, emit.offset(ids.address, 8 * index)) for index in range(3))
    if dimension is None:
        index = emit.function.parameters[0].value
        emit.ret(
            emit.select(emit.compare(index, "==", 0), x, emit.select(emit.compare(index, "==", 1), y, z))
        )
    else:
        emit.ret((x, y, z)[dimension])


def _define_conversion(
    bodies: Listing, declaration: Signature, source: str, result: str, callee: str
) -> None:
    takes_pointers = [types.address_space(parameter) is not None for parameter in declaration.parameters]
    if (declaration.result, takes_pointers) != (result, [True]):
        raise LoweringError(f"it must take one pointer and return {result}")
    emit = start_body(bodies, declaration)
    emit.ret(emit.call(callee, result, emit.load(source, emit.function.parameters[0].value), attributes=PURE))
