"""Loops of machine code in which a thread may wait for what another one writes."""

from collections.abc import Mapping
from dataclasses import dataclass

from esimd_lower import _ir
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import FALSE, TRUE, i64
from esimd_lower._xe import hooks
from esimd_lower._xe.flow import CALLS, Block
from esimd_lower._xe.layout import runs_in, union
from esimd_lower._xe.messages import Traffic
from esimd_lower._xe.registers import Registers


@dataclass
class Summary:
    """Of a block that has been lifted."""

    lifted: _ir.Block
    block: Block
    registers: Registers
    traffic: Traffic
    branches_on_load: bool = False
    location: str | None = None
    """Of its last message."""


def mark_polling_loops(memory: Value, blocks: Mapping[int, Summary], live: Mapping[int, int]) -> None:
    """Those that branch on what they load: atomically, beside a fence, or from the same place each round."""
    for header, end in _loops(blocks).items():
        inside = [item for address, item in blocks.items() if header <= address <= end]
        written = union(item.registers.written for item in inside)
        carried, deciding = live[header] & written, [item for item in inside if item.branches_on_load]
        stays = any(not mask & written for item in deciding for mask in item.traffic.addresses_of_loads)
        if not deciding or not (stays or not carried or any(item.traffic.synchronizes for item in inside)):
            continue
        emit, only_waits = _at_start(blocks[header]), not any(item.traffic.writes for item in inside)
        is_idle = _is_unchanged(emit, memory, tuple(runs_in(carried))) if only_waits else FALSE
        emit.call(hooks.SPIN, types.VOID, is_idle)
        if deciding[0].location and not emit.emitted[-1].debug:
            emit.emitted[-1].place_at(deciding[0].location)
        for address in (
            {address for item in inside for address in item.block.successors} if only_waits else ()
        ):
            if not header <= address <= end:
                _at_start(blocks[address]).call(hooks.STOP_POLLING, types.VOID)


def _loops(blocks: Mapping[int, Summary]) -> dict[int, int]:
    """From each one's first block to its last. Compilers lay a loop's blocks out together."""
    return {
        header: address
        for address, item in sorted(blocks.items())
        for header in item.block.successors
        if header <= address and item.block.instructions[-1].opcode not in (*CALLS, "ret")
    }


def _at_start(summary: Summary) -> Emitter:
    return Emitter(before=summary.lifted.instructions[0])


def _is_unchanged(emit: Emitter, memory: Value, runs: tuple[tuple[int, int], ...]) -> Value:
    """Whether these cells hold what they did when the thread last came here."""
    size = sum(end - start for start, end in runs)
    if not size:
        return TRUE
    before = emit.scratch(size)
    Emitter.at_start(emit.function).clear_bytes(before, i64(size))
    return emit.call_helper(_compare_and_keep, memory, before, runs)


def _compare_and_keep(
    emit: Emitter, memory: Value, before: Value, runs: tuple[tuple[int, int], ...]
) -> Value:
    is_same = TRUE
    for start, end in runs:
        now = emit.read(emit.offset(memory, start), types.vector(end - start, types.I8))
        is_same = emit.and_(is_same, emit.all(emit.compare(now, "==", emit.read(before, now.type))))
        emit.write(before, now)
        before = emit.offset(before, end - start)
    return is_same
