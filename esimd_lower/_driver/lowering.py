"""Lowering one device image, and noting what the rest of the driver must know about the result."""

import warnings
from pathlib import Path

from esimd_lower._driver.lowered import Lowered
from esimd_lower._driver.uniform_pointers import mark_global_pointers
from esimd_lower._errors import LoweringError, LoweringWarning
from esimd_lower._gpu.invoke_simd import hide_pointers
from esimd_lower._gpu.output import into_backend_bitcode
from esimd_lower._ir import Function, Listing, Module, Parameter, types
from esimd_lower._ir.debug_info import drop_library_declarations, let_variables_move
from esimd_lower._ir.downgrade import into_llvm21_text
from esimd_lower._ir.names import readable
from esimd_lower._ir.reader import read_module
from esimd_lower._tools import spirv
from esimd_lower.metadata import read_kernels
from esimd_lower.passes.analysis.sides import is_marked
from esimd_lower.passes.options import Options
from esimd_lower.passes.pipeline import run_pipeline

_MODE_REMEDY = "give -fno-sycl-esimd-force-stateless-mem to every compile and to the link, or to none"


def has_esimd_code(bitcode: bytes) -> bool:
    return any(map(is_marked, Module.parse(bitcode).listing.functions.values()))


def prepare_for_splitting(bitcode: bytes) -> bytes:
    module = Module.parse(bitcode)
    hide_pointers(module.listing)
    drop_library_declarations(module.listing)
    let_variables_move(module.listing)
    return spirv.assemble(into_llvm21_text(module.listing))


def lower_bitcode(bitcode: bytes, options: Options, for_saving: bool) -> Lowered:
    """Lower an image from `sycl-post-link`."""
    try:
        module = Module.parse(bitcode)
        if options.honor_noinline and options.kernels_only:  # the image may be mixed, and is complete
            mark_global_pointers(module.listing)
        return _lower(module, options, for_saving)
    except LoweringError as error:
        error.file = _source_of(error.kernel, Module.parse(bitcode).listing)  # the image is a temporary file
        if "--accessors" in (error.note or ""):
            error.note = _MODE_REMEDY
        raise


def lower_file(content: bytes, path: Path, options: Options) -> Lowered:
    """Lower a hand-edited kernel."""
    try:
        return _lower(read_module(content), options, for_saving=True)
    except LoweringError as error:
        error.file, error.location = str(path), None  # the C++ line is not where the mistake is
        error.note = error.note or "delete the file to get the kernel back as it was saved"
        raise


def _lower(module: Module, options: Options, for_saving: bool) -> Lowered:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LoweringWarning)
        run_pipeline(module, options)
    listing = module.listing
    kernels = listing.kernels()
    return Lowered(
        text=str(module) if for_saving else "",
        functions=list(listing.functions),
        names={kernel.name: readable(kernel.name) for kernel in kernels},
        interfaces={kernel.name: _interface(listing, kernel) for kernel in kernels if for_saving},
        has_esimd_kernel=any(map(is_marked, kernels)),
        warnings=[str(item.message) for item in caught if item.category is LoweringWarning],
        bitcode=into_backend_bitcode(module, options),
    )


def _source_of(kernel_name: str | None, listing: Listing) -> str | None:
    """The C++ file of that kernel, or of the whole image if it comes from one file."""
    named = [kernel for kernel in listing.kernels() if readable(kernel.name) == kernel_name]
    sources = {function.attribute("sycl-module-id") for function in named or listing.definitions()} - {None}
    return sources.pop() if len(sources) == 1 else None


def _interface(listing: Listing, kernel: Function) -> list[str]:
    """Each argument that the host knows of, dead ones included."""
    metadata = listing.metadata
    described = read_kernels(listing).get(kernel.name)
    descriptors = [a.descriptor for a in described.arguments] if described else [""] * len(kernel.parameters)
    arguments = [
        " ".join(filter(None, (_describe(listing, parameter), descriptor)))
        for parameter, descriptor in zip(kernel.parameters, descriptors, strict=True)
    ]
    for position, is_dead in enumerate(metadata.integers(kernel.attachment("sycl_kernel_omit_args"))):
        if is_dead:
            arguments.insert(position, "unused")
    return arguments


def _describe(listing: Listing, parameter: Parameter) -> str:
    # LLVM numbers struct types anew in each build, so they are told apart by size.
    return f"{types.store_size(parameter.byval, listing.types)} bytes" if parameter.byval else parameter.type
