"""Where a work-item needs the scheduler: at barriers, in loops that poll, and when it gives up."""

from esimd_lower._cpu.image import ASSERTION_FAILURES
from esimd_lower._cpu.translation import Translation
from esimd_lower._genx.decode import decode, decode_as
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Barrier, Fence
from esimd_lower._genx.polling import polling_loops
from esimd_lower._ir import Block, Emitter, Instruction, Value, editing, types
from esimd_lower._ir.values import i32, zero
from esimd_lower._native import abi
from esimd_lower._semantics import state, work_items


def pause_spin_loops(translation: Translation) -> None:
    """Let others run while a work-item polls. Hardware threads run side by side, but ours take turns."""
    for function in translation.functions():
        by_label = {block.label: block for block in function.blocks}
        for loop in polling_loops(function):
            site = translation.sites.add(loop.reads[0]) if loop.only_waits else i32(abi.NO_SITE)
            _at_start(loop.header).call_helper(state.call_layer, abi.SPIN, site)
            for label in loop.exits if loop.only_waits else ():
                _at_start(by_label[label]).call_helper(state.call_layer, abi.STOP_POLLING)
            translation.traits |= abi.Trait.WAITS


def _at_start(block: Block) -> Emitter:
    return Emitter(before=next(item for item in block.instructions if item.opcode != "phi"))


def lower_synchronization(translation: Translation) -> None:
    """Barriers become calls of the scheduler, and fences the CPU's own."""
    for function in translation.functions():
        for item in function.instructions():
            operations = decode(item)
            if not operations or not all(isinstance(op, Barrier | Fence) for op in operations):
                continue
            emit, barriers = Emitter(before=item), decode_as(Barrier, item)
            emit_fences(emit, item)
            if barriers:
                is_thread = bool(translation.traits & abi.Trait.HAS_LANES) and item.stem in GENX
                emit.call_helper(_pass_barriers, tuple(barriers), translation.sites.add(item), is_thread)
                translation.traits |= abi.Trait.WAITS
            item.erase()


def emit_fences(emit: Emitter, instruction: Instruction) -> None:
    """One thread runs a whole group, so a fence within it has only the compiler to hold back."""
    for fence in decode_as(Fence, instruction):
        emit.fence("acq_rel" if fence.is_within_group else "seq_cst")


def _pass_barriers(emit: Emitter, barriers: tuple[Barrier, ...], site: Value, is_thread: bool) -> None:
    for barrier in barriers:
        if barrier.spans_groups:
            state.call_layer(emit, abi.WAIT_FOR_ALL if barrier.is_wait else abi.SIGNAL_ALL, site)
        elif barrier.is_wait:
            state.call_layer(emit, abi.WAIT, site, barrier.id or 0)
        elif barrier.id:
            state.call_layer(emit, abi.SIGNAL_NAMED, site, barrier.id, *barrier.counts)
        elif is_thread:
            state.call_layer(emit, abi.SIGNAL_THREAD, site, work_items.sub_group_size(emit, types.I32))
        else:
            state.call_layer(emit, abi.SIGNAL_GROUP, site)


def report_assertions(translation: Translation) -> None:
    """A failed `assert` is a finding, and its function returns."""
    for function in translation.functions():
        result = function.header.return_type
        for call, (block, _) in editing.split_after(function, function.calls(ASSERTION_FAILURES)).items():
            condition, file, line, _ = call.operands
            state.call_layer(
                Emitter(before=call), abi.ASSERTION_FAILED, translation.sites.add(call), condition, file, line
            )
            call.erase()
            Emitter(at_end=block).ret(None if result == types.VOID else zero(result))
