"""The back end ignores `!genx.kernels`. It reads `VC*` attributes and the types of the parameters."""

from esimd_lower._genx.intrinsics import GENX, SURFACE_TYPE
from esimd_lower._ir import Emitter, Function, Listing, Module, Parameter, types
from esimd_lower._ir.names import intrinsic_stem
from esimd_lower._ir.variable import string_attribute
from esimd_lower.metadata import Argument, Kernel, read_kernels
from esimd_lower.passes.analysis.sides import Sides
from esimd_lower.passes.builtin_loads import load_builtins_whole
from esimd_lower.passes.options import Options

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
        is_esimd = function.name in sides.esimd or intrinsic_stem(function.name) == "address.convert"
        if is_esimd and function.name not in sides.ordinary and not is_llvm_intrinsic:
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
    function.header.attachments["intel_reqd_sub_group_size"] = listing.metadata.add(1)
    for parameter, argument in zip(function.parameters, kernel.arguments, strict=True):
        bound_type = _bound_type(parameter, argument)
        if bound_type != parameter.type:
            _retype(function, parameter, bound_type)
        if (mark := string_attribute("VCArgumentIOKind", 0)) not in parameter.attributes:
            parameter.attributes.append(mark)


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
            return types.target("spirv.Image", types.VOID, dimensions - 1, 0, 0, 0, 0, 0, access)
    return types.target(SURFACE_TYPE, access)


def _retype(function: Function, parameter: Parameter, bound_type: str) -> None:
    """The body, debug records included, goes on using a value of the old type."""
    old, emit = parameter.value, Emitter.at_start(function)
    parameter.type = bound_type
    parameter.attributes = [word for word in parameter.attributes if word == "noundef"]
    space = types.address_space(old.type) or 0
    if types.target_parts(bound_type):
        converted = GENX["address.convert"].call(emit, old.type, parameter.value)
    else:
        converted = emit.as_pointer(
            parameter.value if space == types.GENERIC else emit.resize(parameter.value, 64), space
        )
    function.replace_uses({old: converted}, keep=emit.emitted)
