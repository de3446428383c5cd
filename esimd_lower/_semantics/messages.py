"""Carries out any decoded message. Outside a surface or SLM, reads give zero and writes are dropped."""

from esimd_lower._errors import require
from esimd_lower._genx.operations import Effect, MemoryOp
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import zero
from esimd_lower._semantics import blocks_2d, transfers, updates
from esimd_lower._semantics.access import locate


def carry_out(emit: Emitter, op: MemoryOp, result: str, admitted: Value | None) -> Value | None:
    """Only the `admitted` lanes touch memory. The other enabled ones read zero."""
    located = locate(emit, op)
    access, lanes = located._replace(mask=admitted or located.mask), located.offsets.lanes
    if op.block and op.block.is_media:
        return blocks_2d.move_media_block(emit, op, op.block, result)
    if op.block:
        return blocks_2d.transfer(emit, op, op.block, access, result)
    if op.effect is Effect.WRITE:
        transfers.store(emit, op, access, _from_register(emit, op, op.data[0], lanes))
        return None
    if op.effect is Effect.READ:
        found = transfers.load(emit, op, access)
    else:
        needed = updates.UPDATES[str(op.atomic)].operands
        require(len(op.data) >= needed, "an operand is missing")
        operands = [emit.as_integer(_from_register(emit, op, item, lanes)) for item in op.data[:needed]]
        found = updates.update(emit, op, access, operands)
    return None if result == types.VOID else _to_register(emit, op, found, located.mask, result)


def _slots(emit: Emitter, op: MemoryOp, register: Value, lanes: int, what: str) -> tuple[Value, list[int]]:
    """The register as a vector of slots, and the slot of each element."""
    is_full = op.slot_bytes == op.element_bytes
    places = list(range(op.first_slot, op.first_slot + op.elements * lanes))
    require(register.size >= (places[-1] + 1) * op.slot_bytes, f"the {what} is too short for the message")
    return emit.view(register, op.element if is_full else types.integer(8 * op.slot_bytes)), places


def _from_register(emit: Emitter, op: MemoryOp, register: Value, lanes: int) -> Value:
    slots, places = _slots(emit, op, register, lanes, "data")
    used = slots if len(places) == slots.lanes else emit.shuffle(slots, places)
    if used.element == op.element:
        return used
    return emit.view(emit.resize(emit.lshr(used, 16 * op.is_in_high_half), 8 * op.element_bytes), op.element)


def _to_register(emit: Emitter, op: MemoryOp, found: Value, mask: Value, result: str) -> Value:
    """Each element is zero-extended to its slot. Slots of lanes that are off keep their old values."""
    old, places = _slots(emit, op, op.old or zero(result), mask.lanes, "result")
    if found.bits != old.bits:
        found = emit.shl(emit.resize(found, old.bits), 16 * op.is_in_high_half)
    found = emit.view(found, old.element)
    if op.old is None and len(places) == old.lanes:
        return emit.bitcast(found, result)
    numbers = {place: number for number, place in enumerate(places)}
    sources = [numbers.get(slot, found.lanes) for slot in range(old.lanes)]
    is_new = emit.shuffle(mask, (mask.lanes if n == found.lanes else n % mask.lanes for n in sources))
    return emit.bitcast(emit.select(is_new, emit.shuffle(found, sources), old), result)
