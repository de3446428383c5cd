"""Moves shadows between registers and memory, for `undefined.py`. `undefined.c` has the rare paths."""

from esimd_lower._genx.operations import Effect, MemoryOp, Space
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import zero
from esimd_lower._native import abi
from esimd_lower._native.abi import NEVER_WRITTEN, AccessKind
from esimd_lower._semantics import state, updates
from esimd_lower._semantics.access import Access, locate, pointers, window_of
from esimd_lower._semantics.messages import carry_out

_MOST_MARKED_IN_PLACE = 4096  # bytes


def operands_of(atomic: MemoryOp) -> int:
    return updates.UPDATES[atomic.atomic].operands if atomic.atomic in updates.UPDATES else len(atomic.data)


def _located(emit: Emitter, op: MemoryOp, admitted: Value | None) -> Access:
    """With real addresses."""
    access = locate(emit, op)
    addresses = emit.resize(pointers(emit, window_of(emit, op), access.offsets), 64)
    return access._replace(offsets=addresses, mask=admitted or access.mask)


def _in_shadow(emit: Emitter, op: MemoryOp, access: Access) -> MemoryOp:
    """The same message, sent to the shadow."""
    addresses = access.geometry.base if access.geometry else access.offsets
    start, mask = (state.of_launch(emit, member) for member in ("shadow", "shadow_mask"))
    if types.is_vector(addresses.type):
        start, mask = (emit.splat(value, addresses.lanes) for value in (start, mask))
    place = emit.add(start, emit.and_(addresses, mask))
    if op.block and not op.block.surface:  # a descriptor starts with the address
        place = emit.bitcast(emit.insert(emit.view(op.place, types.I64), place, 0), op.place.type)
    element = types.integer(8 * op.element_bytes)
    return op._replace(
        space=Space.GLOBAL, place=place, element=element, surface=None, base=None, scale=1, displacement=0
    )


def load(emit: Emitter, op: MemoryOp, admitted: Value | None, type: str, origin: Value) -> Value:
    """Bytes that were never written get this load as their origin."""
    access = _located(emit, op, admitted)
    found = carry_out(emit, _in_shadow(emit, op, access), type, access.mask)
    assert found
    codes = emit.view(found, types.I8)
    is_new = emit.compare(codes, "==", NEVER_WRITTEN)
    return emit.bitcast(emit.select(is_new, emit.splat(origin, codes.lanes), codes), type)


def store(emit: Emitter, op: MemoryOp, admitted: Value | None, site: Value | None) -> None:
    """`op` has the shadow as its data, if there is any. Without a site, the store is not judged."""
    access = _located(emit, op, admitted)
    if op.data:
        carry_out(emit, _in_shadow(emit, op, access), types.VOID, access.mask)
    elif op.block:
        _judge(emit, access, AccessKind.READ, site or zero(types.I32))
    else:
        defined = zero(
            types.vector((op.first_slot + op.elements * access.offsets.lanes) * op.slot_bytes, types.I8)
        )
        carry_out(emit, _in_shadow(emit, op._replace(data=(defined,)), access), types.VOID, access.mask)
    if site:
        with emit.only_if(emit.any(emit.compare(emit.as_vector(op.data[0]), "!=", 0)), is_likely=False):
            _judge(emit, access, AccessKind.WRITE, site)


def update(emit: Emitter, op: MemoryOp, admitted: Value | None, site: Value) -> None:
    kind = (
        AccessKind.READ
        if op.atomic == "xchg"
        else AccessKind.ATOMIC_WRITE
        if op.writes
        else AccessKind.ATOMIC_READ
    )
    access = _located(emit, op, admitted)
    if op.is_message:
        return _judge(emit, access, kind, site)
    codes = carry_out(
        emit,
        _in_shadow(emit, op._replace(effect=Effect.READ), access),
        types.integer(8 * op.lane_bytes),
        access.mask,
    )
    assert codes
    with emit.only_if(emit.compare(codes, "!=", 0), is_likely=False):
        _judge(emit, access, kind, site)


def mark(emit: Emitter, pointer: Value, size: Value, code: int) -> None:
    """A call would cost a small kernel more than all its work."""
    if size.integer is None or size.integer > _MOST_MARKED_IN_PLACE:
        state.call_layer(emit, abi.MARK_SHADOW, pointer, size, code)
    else:
        start, mask = (state.of_launch(emit, member) for member in ("shadow", "shadow_mask"))
        place = emit.add(start, emit.and_(emit.resize(pointer, 64), mask))
        emit.clear_bytes(emit.as_pointer(place, types.PRIVATE), size, code)


def copy(emit: Emitter, ops: tuple[MemoryOp, ...], admitted: tuple[Value | None, ...], site: Value) -> None:
    """`memcpy` is a read and a write, and `memset` only a write."""
    *sources, target = (_located(emit, *pair) for pair in zip(ops, admitted, strict=True))
    start = emit.lane(target.offsets, 0)
    with emit.only_if(emit.lane(target.mask, 0)):
        if sources:
            state.call_layer(emit, abi.COPY_SHADOW, start, emit.lane(sources[0].offsets, 0), target.bytes)
            _judge(emit, target, AccessKind.WRITE, site)
        else:
            state.call_layer(emit, abi.MARK_SHADOW, start, target.bytes, 0)


def _judge(emit: Emitter, access: Access, kind: AccessKind, site: Value) -> None:
    """For `READ` it only marks the bytes as defined."""
    addresses, enabled = emit.spill(access.offsets), emit.spill(access.mask)
    state.call_layer(
        emit, abi.JUDGE_SHADOW, site, int(kind), addresses, enabled, access.offsets.lanes, access.bytes
    )
