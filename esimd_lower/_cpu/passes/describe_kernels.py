from esimd_lower._cpu.description import KernelDescription, ParameterKind
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Parameter, types
from esimd_lower._ir.names import readable


def describe_kernels(translation: Translation) -> None:
    """List the ESIMD kernels, with what the layer must know to set their arguments."""
    for kernel in translation.listing.kernels():
        if kernel.attribute("VCFunction") is not None:
            translation.description.kernels[kernel.name] = KernelDescription(
                kernel.name,
                readable(kernel.name),
                [_kind(parameter) for parameter in kernel.parameters],
                int(kernel.attribute("VCSLMSize") or 0),
            )


def _kind(parameter: Parameter) -> ParameterKind:
    if "spirv.BufferSurfaceINTEL" in parameter.type:
        return ParameterKind.SURFACE
    space = types.address_space(parameter.type)
    if space is None or parameter.byval:
        return ParameterKind.VALUE
    return ParameterKind.LOCAL if space == types.LOCAL else ParameterKind.POINTER
