"""A kernel that cannot run is removed and its reason kept, so that its neighbours still run."""

from esimd_lower._cpu import semantics
from esimd_lower._cpu.description import KernelDescription
from esimd_lower._cpu.passes.count_barriers import is_barrier, spans_groups
from esimd_lower._cpu.repairs import INVOKE_SIMD
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import LoweringError
from esimd_lower._ir import Function, Instruction, Listing, types
from esimd_lower._ir.names import intrinsic_stem, readable
from esimd_lower._ir.source import frames, user_frame
from esimd_lower.passes.check_device import check_features

HANDLED_BY_PASSES = frozenset(
    {"address.convert", "slm.init", "vload", "vstore", "fence", "lsc.fence"}
    | {"barrier", "sbarrier", "nbarrier", "nbarrier.arrive"}
)
"""The intrinsics that are not in the table of semantics because a pass deals with them."""

_IMAGE_TYPES = ("spirv.Image", "spirv.Sampler", "spirv.SampledImage")


def refuse_kernels(translation: Translation) -> None:
    listing = translation.listing
    refusals = {}
    for kernel in listing.kernels():
        try:
            _examine(listing, kernel, is_esimd=kernel.name in translation.description.kernels)
        except LoweringError as error:
            refusals[kernel.name] = error
    _remove(translation, refusals)
    while translation.request.device and (refusals := _next_unfit(translation, translation.request.device)):
        _remove(translation, refusals)


def _remove(translation: Translation, refusals: dict[str, LoweringError]) -> None:
    for name, error in refusals.items():
        translation.description.kernels[name] = KernelDescription(name, readable(name), refusal=str(error))
        translation.listing.functions[name].make_declaration()
    if refusals:
        translation.module.run("global_dead_code_eliminate")


def _next_unfit(translation: Translation, device: str) -> dict[str, LoweringError]:
    """The first kernel that needs what the device lacks, if any does."""
    try:
        check_features(translation.module, device)
    except LoweringError as error:
        names = [
            kernel.name for kernel in translation.listing.kernels() if readable(kernel.name) == error.kernel
        ]
        if not names:
            raise
        return dict.fromkeys(names, error)
    return {}


def _examine(listing: Listing, kernel: Function, *, is_esimd: bool) -> None:
    reached = listing.reachable([kernel.name])
    for function in (listing.functions[name] for name in reached if name in listing.functions):
        for call in (item for item in function.instructions() if item.opcode == "call"):
            if INVOKE_SIMD in (call.callee or ""):
                raise _refusal(listing, kernel, call, "invoke_simd")
            if is_esimd and (feature := _refused_call(listing, function, call)):
                raise _refusal(listing, kernel, call, feature)
    if is_esimd and (feature := _refused_object(listing, kernel, reached)):
        raise _refusal(listing, kernel, None, feature)


def _refused_call(listing: Listing, function: Function, call: Instruction) -> str | None:
    if call.is_inline_assembly:
        return "inline assembly"
    name = call.callee
    if name is None or name not in listing.functions or listing.functions[name].is_definition:
        return None
    if feature := semantics.refusal(name):
        return feature
    if spans_groups(call):
        return "a barrier between work-groups"
    if is_barrier(call) and not function.is_kernel:
        return "a barrier in a function that is recursive or called through a pointer"
    if name.startswith("llvm.genx."):
        stem = "address.convert" if name.startswith("llvm.genx.address.convert") else intrinsic_stem(name)
        if stem == "slm.init" and (call.operands[0].integer is None or not function.is_kernel):
            return "slm_init with a size that is known only at run time"
        if stem not in semantics.SUPPORTED and stem not in HANDLED_BY_PASSES:
            return f"the unknown intrinsic {name}"
    return None


def _refused_object(listing: Listing, kernel: Function, reached: list[str]) -> str | None:
    if any(name in parameter.type for parameter in kernel.parameters for name in _IMAGE_TYPES):
        return "an image surface"
    for variable in (listing.variables[name] for name in reached if name in listing.variables):
        if variable.address_space == types.LOCAL:
            return f"the work-group variable '{readable(variable.name)}'"
    return None


def _refusal(listing: Listing, kernel: Function, call: Instruction | None, feature: str) -> LoweringError:
    frame = user_frame(frames(listing.metadata, (call and call.debug) or kernel.attachment("dbg")))
    return LoweringError(
        f"the CPU cannot run {feature}",
        kernel=readable(kernel.name),
        location=str(frame) if frame else None,
        note=None if frame else "add -g to see the source line",
    )
