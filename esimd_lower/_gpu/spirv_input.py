"""Reading SPIR-V, with DPC++'s `llvm-spirv`."""

import tempfile

from esimd_lower._errors import LoweringError, require
from esimd_lower._genx.intrinsics import INVOKE_SIMD, SURFACE_TYPE
from esimd_lower._gpu import registers
from esimd_lower._gpu.spirv_words import SPIRV_MAGIC, reinterprets_builtins, with_image_queries
from esimd_lower._ir import Function, Module, Parameter, debug_info, types
from esimd_lower._ir.detours import close_detours
from esimd_lower._ir.names import base_name
from esimd_lower._ir.reader import check_target, read_module
from esimd_lower._ir.syntax import symbols_in
from esimd_lower._tools import process, toolchain
from esimd_lower.metadata import Argument, Kernel, write_kernels
from esimd_lower.passes.options import Options
from esimd_lower.passes.record_format import record_format
from esimd_lower.passes.rules import intrinsic_name
from esimd_lower.passes.rules.rule import SURFACE_INDEX

IMAGE_INDEX = "__spirv_ImageQueryLevels"

_FUNCTION_END = b"\x38\0\1\0"
_MAXIMUM_REGISTERS = 6461  # an execution mode


def read_spirv(image: bytes) -> Module:
    if not reinterprets_builtins(image):
        return _translated_back(image)
    # By default `llvm-spirv` turns each load of a builtin into a call, whatever the load's type.
    module = _translated_back(image, "--spirv-builtin-format=global")
    listing = module.listing
    for name, variable in list(listing.variables.items()):
        if name.startswith("__spirv_BuiltIn"):  # each comes with a poison value, which LLVM would fold
            listing.declare_constant(name, variable.type, variable.address_space)
    return module


def _translated_back(image: bytes, *more_flags: str) -> Module:
    # It cannot read a pipe. A file without a name is not left behind if this process is killed.
    with tempfile.TemporaryFile() as file:
        file.write(with_image_queries(image))
        file.seek(0)
        flags = ["-r", "--spirv-target-env=SPV-IR", *more_flags, "/dev/stdin", "-o", "-"]
        try:
            return Module.parse(process.run([toolchain.dpcpp_tool("llvm-spirv"), *flags], stdin=file))
        except LoweringError as error:
            if "Invalid bitcast" not in error.message or INVOKE_SIMD.encode() not in image:
                raise
    raise LoweringError(
        "this program's SPIR-V is invalid: icpx has changed a function of invoke_simd to take a vector, "
        "but still passes it a pointer",
        note="link it with esimd-c++",
    )


def read_input(data: bytes) -> Module:
    """A user's file of IR or SPIR-V. ESIMD code in SPIR-V comes back as GenX IR."""
    if not data.startswith(SPIRV_MAGIC):
        return read_module(data)
    require(data.endswith(_FUNCTION_END), "this SPIR-V is cut off, or holds no function")
    module = read_spirv(data)
    module.verify()
    check_target(module)
    if close_detours(module.listing):  # writing SPIR-V adds those that are then wanted
        module.inline()
    listing = module.listing
    if any(map(intrinsic_name, listing.functions)):
        raise LoweringError(
            "this SPIR-V was made before lowering, and has lost the marks on its ESIMD kernels and accessors",
            note="give the front end's IR, from 'icpx -fsycl -fsycl-device-only'",
        )
    debug_info.drop_template_parameters(listing)
    vector = [function for function in listing.definitions() if function.attribute("VCFunction") is not None]
    for function in vector:
        function.header.attachments["sycl_explicit_simd"] = listing.metadata.add()
    for mode in listing.metadata.elements("!spirv.ExecutionMode"):
        _, kind, *values = listing.metadata.integers(mode)
        if kind == _MAXIMUM_REGISTERS:
            (name,) = symbols_in(listing.metadata.nodes[mode])
            listing.functions[name].set_attribute(registers.SIZE_PROPERTY, values[0])
    if vector:
        write_kernels(listing, {item.name: _describe(item) for item in vector if item.is_kernel})
        record_format(module, Options())
    for name in [name for name in listing.functions if vector and base_name(name) == IMAGE_INDEX]:
        old, new = (f"{len(stem)}{stem}" for stem in (IMAGE_INDEX, SURFACE_INDEX))
        module.rename_function(name, name.replace(old, new))
    return module


def _describe(kernel: Function) -> Kernel:
    counts = (int(kernel.attribute(name) or 0) for name in ("VCSLMSize", "VCNamedBarrierCount"))
    return Kernel(kernel.name, tuple(map(_argument, kernel.parameters)), *counts)


def _argument(parameter: Parameter) -> Argument:
    if opaque := types.target_parts(parameter.type):
        return Argument(parameter.type, 2, "buffer_t" if opaque[0] == SURFACE_TYPE else "image2d_t")
    is_address = types.address_space(parameter.type) not in (None, types.LOCAL)
    return Argument(parameter.type, 0, "svmptr_t" if is_address else "")
