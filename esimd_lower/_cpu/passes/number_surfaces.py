from esimd_lower._cpu.surfaces import pointers_used_as_surfaces
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._genx.intrinsics import SLM_SURFACE
from esimd_lower._gpu.spirv_input import IMAGE_INDEX
from esimd_lower._ir import Value, types
from esimd_lower._ir.source import error_at
from esimd_lower._ir.values import constant, i64

_BOUND_AS_POINTER = "it uses as a surface a buffer that Intel's lowering binds as a pointer"
_REMEDY = "link with esimd-c++, or compile with -fsycl-range-rounding=disable"


def number_surfaces(translation: Translation) -> None:
    """A surface's index, which ESIMD code takes from its pointer, becomes the position of its parameter."""
    kernel = translation.kernel
    positions = {parameter.value: position for position, parameter in enumerate(kernel.parameters)}

    def index_of(surface: Value) -> int:
        require(
            positions.get(surface, SLM_SURFACE) < SLM_SURFACE,
            f"a surface must be among the first {SLM_SURFACE} parameters",
        )
        return positions[surface]

    converted = False
    for emit, call in translation.having("__spirv_ConvertPtrToU", IMAGE_INDEX, "address.convert"):
        (source,), space = call.operands, types.address_space(call.type)
        number = i64(index_of(source)) if types.target_parts(source.type) else source
        call.replace_with(
            emit.resize(number, call.value.bits) if space is None else emit.as_pointer(number, space)
        )
        converted |= number != source
    for cast, position in () if converted else pointers_used_as_surfaces(kernel).items():
        if position is None:
            raise error_at(translation.listing, kernel, cast, _BOUND_AS_POINTER, _REMEDY)
        cast.replace_with(constant(cast.type, index_of(kernel.parameters[position].value)))
        converted = True
    if converted:
        translation.module.run("sccp")
