"""A device image as a whole: which of its kernels we run, and what is left for the OpenCL runtime."""

from typing import NamedTuple

from esimd_lower._cpu.sub_group_size import COMMON
from esimd_lower._cpu.surfaces import pointers_used_as_surfaces
from esimd_lower._genx.intrinsics import INVOKE_SIMD, SURFACE_TYPE
from esimd_lower._ir import Function, Listing, Module, Parameter, parts, types
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._ir.metadata import Node
from esimd_lower._ir.names import readable
from esimd_lower._ir.syntax import symbols_in
from esimd_lower._native.abi import ArgumentKind
from esimd_lower._tools import spirv

ASSERTION_FAILURES = {"__assert_fail", "__assert_fail.esimd"}
"""We report these calls ourselves. A clone that serves the ESIMD side of a mixed image has the suffix."""

_OPENCL_CPP = (4, 100000)
_HOST_ACCESS = (6147, 6188)  # the decoration's number in two extensions of SPIR-V


class KernelInfo(NamedTuple):
    """What the layer must know before the kernel is translated."""

    symbol: str
    name: str
    """As its author would write it."""
    parameters: list[tuple[ArgumentKind, int]]
    """With the size of each value."""
    required_size: tuple[int, ...]
    """Of its work-groups; zeros if any will do."""
    sub_group_size: int
    """Zero if the GPU's compiler chooses."""
    slm_bytes: int
    is_ordinary: bool = False


def argument_kind(parameter: Parameter) -> ArgumentKind:
    if opaque := types.target_parts(parameter.type):
        return ArgumentKind.SURFACE if opaque[0] == SURFACE_TYPE else ArgumentKind.IMAGE
    space = types.address_space(parameter.type)
    if space is None or parameter.byval:
        return ArgumentKind.VALUE
    return ArgumentKind.LOCAL if space == types.LOCAL else ArgumentKind.POINTER


def is_esimd(function: Function) -> bool:
    return function.attribute("VCFunction") is not None


def _invokes_simd(kernel: Function) -> bool:
    listing = kernel.listing
    is_possible = any(INVOKE_SIMD in name for name in listing.functions)
    return is_possible and any(INVOKE_SIMD in name for name in listing.reachable([kernel.name]))


def is_ordinary(kernel: Function) -> bool:
    """Then the runtime can run it too."""
    return not (is_esimd(kernel) or _invokes_simd(kernel))


def sub_group_size(kernel: Function) -> int:
    """Each ESIMD work-item is a sub-group of its own."""
    stated = kernel.listing.metadata.integers(kernel.attachment("intel_reqd_sub_group_size"))
    return 1 if is_esimd(kernel) else next(filter(None, stated), 0) or COMMON * _invokes_simd(kernel)


def own_kernels(listing: Listing, is_checked: bool) -> list[Function]:
    return [kernel for kernel in listing.kernels() if is_checked or not is_ordinary(kernel)]


def outline(kernel: Function) -> KernelInfo:
    listing, parameters = kernel.listing, []
    surfaces = set(pointers_used_as_surfaces(kernel).values())
    for position, item in enumerate(kernel.parameters):
        kind = ArgumentKind.SURFACE if position in surfaces else argument_kind(item)
        is_value = kind is ArgumentKind.VALUE
        parameters.append((kind, types.store_size(item.byval or item.type, listing.types) if is_value else 0))
    required = [size or 1 for size in listing.metadata.integers(kernel.attachment("reqd_work_group_size"))]
    sizes = (*required, 1, 1)[:3] if required else (0, 0, 0)
    slm_bytes = int(kernel.attribute("VCSLMSize") or 0)
    return KernelInfo(
        kernel.name,
        readable(kernel.name),
        parameters,
        sizes,
        sub_group_size(kernel),
        slm_bytes,
        is_ordinary(kernel),
    )


def _host_access(listing: Listing, name: str) -> list[str]:
    """The decorations that let the host read and write this variable, as it can a `device_global`."""
    decorations = listing.metadata.elements(listing.variables[name].attachment("spirv.Decorations"))
    return [node for node in decorations if listing.metadata.integers(node)[0] in _HOST_ACCESS]


def shared_variables(listing: Listing) -> list[str]:
    """Those that kernels or the host may change, and those that point to them. Each must exist only once."""
    candidates = [
        item for item in listing.variables.values() if item.initializer and item.address_space == types.GLOBAL
    ]
    changing = {item.name for item in candidates if not item.is_constant or _host_access(listing, item.name)}
    return [item.name for item in candidates if not changing.isdisjoint(listing.reachable([item.name]))]


def variables_in_use(listing: Listing) -> list[str]:
    """Of the shared ones. In a module without kernels, all."""
    kernels = [kernel.name for kernel in listing.kernels()]
    used = set(listing.reachable(kernels or listing.variables, stop=ASSERTION_FAILURES))
    return [name for name in shared_variables(listing) if name in used or _host_access(listing, name)]


def remainder(module: Module) -> bytes:
    """What the OpenCL runtime holds, in SPIR-V: the ordinary kernels and the shared variables."""
    listing = module.copy().listing
    variables = variables_in_use(listing)
    kept = set(
        listing.reachable([*variables, *(item.name for item in listing.kernels() if is_ordinary(item))])
    )
    parts.keep_only(listing, kept)
    for name in variables:
        variable = listing.variables[name]
        parts.make_external(variable)
        decorations = (Node(node) for node in _host_access(listing, name))
        variable.set_attachment("spirv.Decorations", listing.metadata.add(*decorations))
    listing.remove_attributes(lambda key: key.startswith(("VC", "CM", "genx_")))
    metadata = listing.metadata
    modes = metadata.elements("!spirv.ExecutionMode")
    metadata.set_list(
        "!spirv.ExecutionMode", [m for m in modes if kept.issuperset(symbols_in(metadata.nodes[m]))]
    )
    name_language(listing)
    part = parts.to_module(listing)
    part.run("strip_symbols")  # the runtime can crash on debug information that has been read back
    return spirv.translate(spirv.assemble(llvm21_text(part)))


def name_language(listing: Listing) -> None:
    """As SYCL, in which the runtime allows function pointers, generic atomics and group algorithms."""
    listing.metadata.set_list("!spirv.Source", [listing.metadata.add(*_OPENCL_CPP)])
