from esimd_lower._ir import Module
from esimd_lower.metadata import describe_kernel, read_kernels, write_kernels
from esimd_lower.passes.analysis.accessor_mode import uses_surfaces
from esimd_lower.passes.analysis.sides import is_exported, is_marked
from esimd_lower.passes.options import Options


def describe_kernels(module: Module, options: Options) -> None:
    """Say in `!genx.kernels` how each argument is bound. An existing description stands."""
    listing = module.listing
    described = read_kernels(listing)
    new = [kernel for kernel in listing.kernels() if kernel.name not in described]
    surfaces = uses_surfaces(listing, listing.kernels(), described, options.accessors)
    for kernel in new:
        described[kernel.name] = describe_kernel(listing, kernel, surfaces[kernel.name])
        kernel.set_attribute("CMGenxMain")
        kernel.set_attribute("oclrt", 1)
    for function in listing.definitions():  # inlining may have removed the call that made it ESIMD code
        if not is_marked(function) and is_exported(function):
            function.header.attachments["sycl_explicit_simd"] = listing.metadata.add()
    if new:
        write_kernels(listing, described)
