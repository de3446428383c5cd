"""DPC++ marks accessors only in a kernel that is itself ESIMD.

The range-rounded twin of a `parallel_for` is an ordinary kernel that calls the ESIMD body. It would get its
buffers as pointers, which the body then uses as surfaces.
"""

from esimd_lower._ir import Function, Module, flow
from esimd_lower.metadata import ACCESSOR_FLAGS, read_kernels, with_surfaces, write_kernels
from esimd_lower.passes.analysis.accessor_mode import is_used_as_surface
from esimd_lower.passes.options import Options

_ORDINARY_ACCESSOR_FLAGS = "kernel_arg_runtime_aligned"


def mark_surfaces(module: Module, options: Options) -> None:
    """Mark the accessors that an ordinary kernel hands to ESIMD code as surfaces."""
    listing = module.listing
    for kernel in listing.kernels():
        if kernel.attachment(ACCESSOR_FLAGS):
            continue
        flags = listing.metadata.integers(kernel.attachment(_ORDINARY_ACCESSOR_FLAGS))
        surfaces = [n for n, flag in enumerate(flags[: len(kernel.parameters)]) if flag]
        surfaces = [n for n in surfaces if is_used_as_surface(listing, kernel, n)]
        if not surfaces:
            continue
        marks = (int(n in surfaces) for n in range(len(kernel.parameters)))
        kernel.header.attachments[ACCESSOR_FLAGS] = listing.metadata.add(*marks)
        _drop_offsets(kernel, surfaces)
        described = read_kernels(listing)
        if old := described.get(kernel.name):  # by a lowering that took them for pointers
            described[kernel.name] = with_surfaces(old, surfaces)
            write_kernels(listing, described)


def _drop_offsets(kernel: Function, surfaces: list[int]) -> None:
    """An ordinary kernel adds an accessor's offset to its pointer. A surface is the whole buffer."""
    pointers = {kernel.parameters[n].value for n in surfaces}
    definitions = kernel.definitions()
    roots = {step: flow.path_to(step.value, definitions)[0] for step in kernel.having("getelementptr")}
    steps = {step: root for step, root in roots.items() if root in pointers and root.type == step.type}
    kernel.replace_uses({step.value: root for step, root in steps.items()})
    for step in steps:
        step.erase()
