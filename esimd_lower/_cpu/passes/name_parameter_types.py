from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Parameter, types
from esimd_lower._ir.metadata import tuple_text
from esimd_lower._ir.syntax import split

_SCALARS = {
    "i8": "char",
    "i16": "short",
    "i32": "int",
    "i64": "long",
    "half": "half",
    "float": "float",
    "double": "double",
}
_IMAGE_ACCESS = ("read_only", "write_only", "read_write")


def name_parameter_types(translation: Translation) -> None:
    """The runtime reads each parameter's OpenCL C type from metadata, and crashes where there is none."""
    metadata = translation.listing.metadata
    for kernel in translation.listing.kernels():
        described = [_describe(parameter) for parameter in kernel.parameters]
        names = [f'!"{name}"' for name, _ in described]
        lists = {
            "addr_space": [f"i32 {_address_space(parameter)}" for parameter in kernel.parameters],
            "access_qual": [f'!"{access}"' for _, access in described],
            "type": names,
            "base_type": names,
            "type_qual": ['!""'] * len(described),
        }
        for key, items in lists.items():
            kernel.header.attachments[f"kernel_arg_{key}"] = metadata.add(tuple_text(items))


def _address_space(parameter: Parameter) -> int:
    return types.GLOBAL if "spirv.Image" in parameter.type else types.address_space(parameter.type) or 0


def _describe(parameter: Parameter) -> tuple[str, str]:
    """The type and its access qualifier. Images occur in the ordinary kernels of a mixed image."""
    type = parameter.type
    if "spirv.Image" in type:
        _, _, dimension, _, arrayed, *_, access = split(type.removeprefix("target(")[:-1])
        return f"image{int(dimension) + 1}d{'_array' * int(arrayed)}_t", _IMAGE_ACCESS[int(access)]
    if "spirv.Sampler" in type:
        return "sampler_t", "none"
    if types.address_space(type) is not None:
        return "struct value" if parameter.byval else "char*", "none"
    name = _SCALARS.get(types.element(type), "struct value")
    return f"{name}{types.lanes(type)}" if types.is_vector(type) else name, "none"
