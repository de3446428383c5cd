"""Switching stacks at a barrier costs more than all the work of a small kernel. So a kernel that waits for
nothing but its whole group becomes a coroutine, which returns at each barrier. `phases.c` runs it.

Why no result changes: as on fibers, each work-item runs up to a barrier, and none goes on before all have
reached one. What a work-item needs afterwards is in its own frame.
"""

from esimd_lower._cpu.passes.waiting import emit_fences
from esimd_lower._cpu.translation import Translation
from esimd_lower._genx.decode import decode_all
from esimd_lower._genx.operations import Barrier
from esimd_lower._ir import Emitter, Function, Value, coroutines, types, x86
from esimd_lower._native import abi
from esimd_lower._semantics import state

_SUSPEND = "esimd.suspend"
_PLAIN = [Barrier(is_wait=False), Barrier(is_wait=True)]
# LLVM's time for the split grows with the product of these, and a longer kernel hardly gains.
_MOST_BARRIERS, _MOST_INSTRUCTIONS = 24, 1500


def suspend_at_barriers(translation: Translation) -> None:
    """A speed-up: a small kernel with only plain barriers returns at each, and needs no stack of its own."""
    kernel = translation.kernel
    barriers = decode_all(Barrier, kernel)
    if (
        not 0 < len(barriers) <= _MOST_BARRIERS
        or translation.traits & (abi.Trait.WAITS | abi.Trait.HAS_LANES)
        or translation.traits & abi.Trait.SHADOWS_STACK  # a frame's shadow would outlive it
        or not _is_suited(kernel)
    ):
        return
    others = (function for function in translation.functions() if function is not kernel)
    if any(found != _PLAIN for found in barriers.values()) or any(
        decode_all(Barrier, item) for item in others
    ):
        return
    for item in barriers:
        emit = Emitter(before=item)
        emit_fences(emit, item)
        state.write(emit, abi.ITEM, state.item(emit), stopped_at=translation.sites.add(item))
        emit.call(_SUSPEND, types.VOID, state.item(emit), attributes=["nounwind"])
        item.erase()
    translation.traits |= abi.Trait.WAITS | abi.Trait.SUSPENDS


def _is_suited(kernel: Function) -> bool:
    has_fixed_frame = all(
        item.is_fixed_alloca and item in kernel.blocks[0].instructions for item in kernel.having("alloca")
    )
    return len(kernel.instructions()) <= _MOST_INSTRUCTIONS and has_fixed_frame


def split_at_barriers(translation: Translation) -> None:
    """If the kernel suspends, make its entry a coroutine. Until now, each barrier was an opaque call."""
    if not translation.traits & abi.Trait.SUSPENDS:
        return
    translation.module.run("instruction_namer")
    entry = translation.listing.functions[abi.KERNEL_ENTRY]
    if stops := set(entry.calls({_SUSPEND})):
        item = entry.parameters[-1].value
        coroutines.make_coroutine(
            entry, stops, lambda emit: state.place(emit, abi.ITEM, item, "frame"), _allocate
        )
        x86.split_coroutines(translation.module)


def _allocate(emit: Emitter, size: Value, alignment: Value) -> Value:
    """The scheduler frees it."""
    spare = emit.sub(alignment, 1)  # C wants a whole multiple
    return emit.call(
        "aligned_alloc", types.POINTER, alignment, emit.and_(emit.add(size, spare), emit.not_(spare))
    )
