"""The back end ignores `!genx.kernels`. It reads `VC*` attributes and the types of the parameters."""

from esimd_lower._ir import Function, Listing, Module, Parameter, types
from esimd_lower._options import Options
from esimd_lower._sides import Sides
from esimd_lower.metadata import Argument, Kernel, read_kernels
from esimd_lower.passes.builtin_loads import load_builtins_whole

_READ_ONLY, _WRITE_ONLY, _READ_WRITE = range(3)
_RENAMED_ATTRIBUTES = {
    "CMStackCall": "VCStackCall",
    "CMGenxSIMT": "VCSIMTCall",
    "CMFloatControl": "VCFloatControl",
    "genx_volatile": "VCVolatile",
    "genx_byte_offset": "VCByteOffset",
}


def adapt_for_spirv(module: Module, options: Options) -> None:
    """Restate `!genx.kernels` in the form that survives translation to SPIR-V."""
    listing = module.listing
    sides = Sides(listing)
    for function in listing.definitions():
        if function.name in sides.esimd:
            load_builtins_whole(listing, function)
    for kernel in read_kernels(listing).values():
        _adapt_kernel(listing, listing.functions[kernel.name], kernel)
    listing.metadata.set_list("!genx.kernels", [])
    for function in listing.functions.values():
        is_llvm_intrinsic = function.name.startswith("llvm.") and not function.name.startswith("llvm.genx.")
        if function.name in sides.esimd and function.name not in sides.ordinary and not is_llvm_intrinsic:
            _add_marks(function.header.attributes, "VCFunction")
    for variable in listing.variables.values():
        if variable.name in sides.esimd and not variable.is_alias and not variable.name.startswith("llvm."):
            _add_marks(variable.attributes, "VCGlobalVariable")


def _add_marks(attributes: list[str], mark: str) -> None:
    renamed = (
        f'"{new}"' + word.removeprefix(f'"{old}"')
        for word in attributes
        for old, new in _RENAMED_ATTRIBUTES.items()
        if word.startswith(f'"{old}"')
    )
    attributes += [word for word in (f'"{mark}"', *renamed) if word not in attributes]


def _adapt_kernel(listing: Listing, function: Function, kernel: Kernel) -> None:
    function.set_attribute("VCSLMSize", kernel.slm_bytes)
    function.set_attribute("VCNamedBarrierCount", kernel.named_barriers)
    function.header.attachments["intel_reqd_sub_group_size"] = listing.metadata.add("!{i32 1}")
    for parameter, argument in zip(function.parameters, kernel.arguments, strict=True):
        bound_type = _bound_type(parameter, argument)
        if bound_type != parameter.type:
            _retype(listing, function, parameter, bound_type)
        parameter.attributes.append('"VCArgumentIOKind"="0"')


def _bound_type(parameter: Parameter, argument: Argument) -> str:
    descriptor = argument.descriptor
    if not descriptor or parameter.byval or types.address_space(parameter.type) is None:
        return parameter.type
    if descriptor.startswith("svmptr_t"):
        return types.pointer(types.GLOBAL)
    access = (
        _READ_ONLY
        if "read_only" in descriptor
        else _WRITE_ONLY
        if "write_only" in descriptor
        else _READ_WRITE
    )
    for dimensions in (1, 2, 3):
        if f"image{dimensions}d_t" in descriptor:
            return f'target("spirv.Image", void, {dimensions - 1}, 0, 0, 0, 0, 0, {access})'
    return f'target("spirv.BufferSurfaceINTEL", {access})'


def _retype(listing: Listing, function: Function, parameter: Parameter, bound_type: str) -> None:
    """The body, debug records included, goes on using a value of the old type."""
    old_type, converted = parameter.type, function.fresh("argument")
    function.replace_uses({parameter.name: converted})
    parameter.type = bound_type
    parameter.attributes = [word for word in parameter.attributes if word == "noundef"]
    if bound_type.startswith("target"):
        name = f"llvm.genx.address.convert.{types.suffix(old_type)}.{types.suffix(bound_type)}"
        listing.declare(name, old_type, [bound_type], 'nounwind willreturn memory(none) "VCFunction"')
        function.prepend(f"{converted} = call {old_type} @{name}({parameter.value})")
    elif types.address_space(old_type) == types.GENERIC:
        function.prepend(f"{converted} = addrspacecast {parameter.value} to {old_type}")
    else:
        address = function.fresh("address")
        function.prepend(
            f"{address} = ptrtoint {parameter.value} to i64",
            f"{converted} = inttoptr i64 {address} to {old_type}",
        )
