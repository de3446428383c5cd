"""A surface's index, which ESIMD code takes from its pointer, is the position of its parameter."""

from collections.abc import Mapping

from esimd_lower._cpu.translation import Translation
from esimd_lower._intrinsics.genx import SLM_SURFACE
from esimd_lower._ir import Function, Instruction, Listing, Value, types
from esimd_lower._ir.names import intrinsic_stem
from esimd_lower._ir.source import error_at

_GLOBAL_POINTER = types.pointer(types.GLOBAL)


def number_surfaces(translation: Translation) -> None:
    listing = translation.listing
    for function in translation.functions():
        for call in function.calls({name for name in listing.functions if _is_pointer_to_index(name)}):
            call.replace(f"{call.result} = ptrtoint {call.operands[0]} to {call.type}")
    for kernel in translation.kernels():
        definitions = kernel.definitions()
        positions = {parameter.name: position for position, parameter in enumerate(kernel.parameters)}
        converted = kernel.calls({name for name in listing.functions if ".genx.address.convert" in name})
        for call in converted:
            index = _index(listing, kernel, positions[call.operands[0].text])
            call.replace(f"{call.result} = inttoptr i64 {index} to {call.type}")
        for cast in () if converted else _pointers_used_as_surfaces(kernel):
            if (root := _root(cast.operands[0], definitions)) in positions:
                cast.replace_with(str(_index(listing, kernel, positions[root])))


def _is_pointer_to_index(name: str) -> bool:
    return intrinsic_stem(name).startswith("__spirv_ConvertPtrToU")


def _index(listing: Listing, kernel: Function, position: int) -> int:
    if position >= SLM_SURFACE:
        raise error_at(listing, kernel, None, f"a surface must be among the first {SLM_SURFACE} parameters")
    return position


def _pointers_used_as_surfaces(kernel: Function) -> list[Instruction]:
    """SYCL wraps a kernel in another to round its range up. The wrapper gets its accessors as plain pointers
    even in stateful mode, yet passes them to the same intrinsics."""
    if "RoundedRangeKernel" not in kernel.name and "__pf_kernel_wrapper" not in kernel.name:
        return []
    return [
        item
        for item in kernel.instructions()
        if item.opcode == "ptrtoint"
        and (item.operands[0].type, item.type) == (_GLOBAL_POINTER, "i32")
        and any(
            (user.callee or "").startswith("llvm.genx.") for user in kernel.users().get(item.value.text, ())
        )
    ]


def _root(pointer: Value, definitions: Mapping[str, Instruction]) -> str:
    while (step := definitions.get(pointer.text)) and step.opcode in ("bitcast", "getelementptr"):
        pointer = step.operands[0]
    return pointer.text
