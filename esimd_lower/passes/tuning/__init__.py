"""Rewrites for fewer instructions and messages on the GPU. docs/tuning.md describes them.

They are applied on the way from GenX IR to SPIR-V, to a twin of each kernel. The CPU runs the first body, so
its checks see what the source says.
"""

from collections.abc import Callable, Collection, Sequence

from esimd_lower._genx.devices import DEVICES, device_named
from esimd_lower._ir import Function, Module, detours, flow, loops, twins
from esimd_lower.passes.analysis.sides import esimd_kernels
from esimd_lower.passes.options import TUNINGS, Options
from esimd_lower.passes.split_wide_integers import join_indices, split_in
from esimd_lower.passes.tuning import constant_loops
from esimd_lower.passes.tuning.accesses import drop_dead_code
from esimd_lower.passes.tuning.align_arguments import align_arguments
from esimd_lower.passes.tuning.arrays import keep_arrays_in_registers
from esimd_lower.passes.tuning.copies import copy_blocks
from esimd_lower.passes.tuning.decoding import decode_bytes
from esimd_lower.passes.tuning.fast_loops import add_fast_loops
from esimd_lower.passes.tuning.gathers import gather_scalars
from esimd_lower.passes.tuning.join_accesses import shape_blocks
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.tuning.narrow_integers import narrow_counters, narrow_products
from esimd_lower.passes.tuning.pressure import Pressure

_REWRITES: Sequence[tuple[str | None, Callable[[Kernel], bool]]] = (
    ("gather-scalars", gather_scalars),
    ("decode-bytes", decode_bytes),
    ("align-blocks", align_arguments),
    ("fast-loops", add_fast_loops),
    (None, shape_blocks),
    ("copy-blocks", copy_blocks),
    ("narrow-products", narrow_products),
    ("narrow-counters", narrow_counters),
)
"""Each with the name that switches it off."""

# There must be one of these, or the back end needs them to stand as the headers wrote them.
_NOT_TO_COPY = (
    " asm ",
    "genx.slm.init",
    "genx.vload",
    "genx.vstore",
    "_simd",
    "blockaddress",
    "genx.address.convert",
)


def tune_kernels(module: Module, options: Options) -> None:
    """Rewrite kernels to do less work on the GPU. Writing SPIR-V or a binary does this by itself."""
    if set(options.no_tunings) == set(TUNINGS):
        return
    devices = [device_named(options.device)] if options.device else DEVICES.values()
    register_sizes = {device.register_bytes for device in devices}
    kernels = [
        Kernel(twins.add_twin(function), register_sizes, lambda name: name not in options.no_tunings)
        for function in esimd_kernels(module.listing)
        if _is_suited(function)
    ]
    for kernel in kernels:
        join_indices(kernel.function)
    looping = [kernel for kernel in kernels if flow.loops(kernel.function)]
    unrolled = _unroll(module, kernels) if "unroll-constant-loops" not in options.no_tunings else ()
    for kernel in (kernel for kernel in looping if Pressure(kernel).is_crowded):
        _leave_loops(kernel, kernel in unrolled)
    changed = []
    if "array-registers" not in options.no_tunings:
        changed = [kernel for kernel in kernels if keep_arrays_in_registers(kernel)]
        _run(module, kernels, changed, ["sroa"])
    for kernel in kernels:
        is_changed = kernel in changed
        for name, rewrite in _REWRITES:
            if (name is None or kernel.is_on(name)) and rewrite(kernel):
                is_changed = True
                if rewrite in (gather_scalars, decode_bytes):  # what they leave would count as work
                    drop_dead_code(kernel.function)
        if is_changed:
            drop_dead_code(kernel.function)
            split_in(kernel.function, options)
            twins.graft(kernel.function, kernel.applies)
        else:
            del module.listing.functions[kernel.function.name]


def _is_suited(kernel: Function) -> bool:
    is_unoptimized = kernel.attribute("sycl-optlevel") == "0" or "optnone" in kernel.header.attributes
    has_own_rounding = any(kernel.attribute(key) is not None for key in ("CMFloatControl", "VCFloatControl"))
    return not (is_unoptimized or has_own_rounding or kernel.mentions(*_NOT_TO_COPY, detours.TWIN_PREFIX))


def _leave_loops(kernel: Kernel, is_unrolled: bool) -> None:
    """Each copy of a loop's body is one more place where the back end may spill."""
    if is_unrolled:
        kernel.function = twins.renew(kernel.function)
        join_indices(kernel.function)
    is_on = kernel.is_on
    kernel.is_on = lambda name: name != "fast-loops" and is_on(name)


def _unroll(module: Module, kernels: Sequence[Kernel]) -> Collection[Kernel]:
    chosen = {kernel: found for kernel in kernels if (found := constant_loops.to_unroll(kernel.function))}
    for kernel, found in chosen.items():
        loops.set_unrolling(kernel.function, found)
    _run(module, kernels, chosen, constant_loops.PASSES)
    for kernel in chosen:
        loops.restore_unrolling(kernel.function)
        constant_loops.forget_overwritten(kernel.function)
        drop_dead_code(kernel.function)
    return chosen


def _run(
    module: Module, kernels: Sequence[Kernel], chosen: Collection[Kernel], passes: Sequence[str]
) -> None:
    """LLVM's passes, on the chosen twins alone."""
    if not chosen:
        return
    names = {kernel: kernel.function.name for kernel in kernels}
    twins.hold_all_but(module.listing, {names[kernel] for kernel in chosen})
    module.run(*passes)
    twins.release(module.listing)
    for kernel, name in names.items():
        kernel.function = twins.with_names(module.listing.functions[name])
