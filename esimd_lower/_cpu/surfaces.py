from esimd_lower._genx import intrinsics as genx
from esimd_lower._ir import Function, Instruction, flow, types
from esimd_lower._ir.names import rounded_kernel


def pointers_used_as_surfaces(kernel: Function) -> dict[Instruction, int | None]:
    """Intel's lowering leaves the buffers of a range-rounded kernel pointers, even in surface mode.

    Gives each cast that makes a surface's index of one, and the position of that parameter if it is one.
    """
    if not rounded_kernel(kernel.name):
        return {}
    positions = {parameter.value: position for position, parameter in enumerate(kernel.parameters)}
    definitions, found = kernel.definitions(), {}
    for call in kernel.instructions():
        intrinsic = genx.identify(call.callee or "")
        indices = [index] if intrinsic and (index := intrinsic.arguments(call).get("surface")) else []
        for step in (definitions.get(index.text) for index in indices):
            if step and step.opcode in ("select", "phi"):
                indices += (item for item in step.operands if item.type == types.I32 and item not in indices)
            elif step and step.opcode == "ptrtoint":
                found[step] = positions.get(flow.path_to(step.operands[0], definitions)[0])
    return found
