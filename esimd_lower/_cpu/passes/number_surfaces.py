from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._genx.intrinsics import SLM_SURFACE
from esimd_lower._gpu.spirv_input import IMAGE_INDEX
from esimd_lower._ir import Function, Instruction, Value, flow, types
from esimd_lower._ir.values import constant, i64

_GLOBAL_POINTER = types.pointer(types.GLOBAL)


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
    definitions = kernel.definitions()
    for cast in () if converted else _pointers_used_as_surfaces(kernel):
        if (root := flow.path_to(cast.operands[0], definitions)[0]) in positions:
            cast.replace_with(constant(cast.type, index_of(root)))
            converted = True
    if converted:
        translation.module.run("sccp")


def _pointers_used_as_surfaces(kernel: Function) -> list[Instruction]:
    """SYCL wraps a kernel in another to round its range up. The wrapper gets its accessors as plain pointers
    even in stateful mode, yet passes them to the same intrinsics."""
    if "RoundedRangeKernel" not in kernel.name and "__pf_kernel_wrapper" not in kernel.name:
        return []
    users = kernel.users()
    return [
        item
        for item in kernel.having("ptrtoint")
        if (item.operands[0].type, item.type) == (_GLOBAL_POINTER, types.I32)
        and any((user.callee or "").startswith("llvm.genx.") for user in users.get(item.value.text, ()))
    ]
