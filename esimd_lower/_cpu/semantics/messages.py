"""What the families of memory messages share: operands to an `Access`, and data to and from registers."""

from llvmlite import ir

from esimd_lower._cpu.semantics.access import Access, Kind
from esimd_lower._cpu.semantics.builder import I1, Type, Value, bits, element, lanes, size_of
from esimd_lower._cpu.semantics.rules import Operation

ALWAYS = I1(1)


def describe(
    op: Operation,
    kind: Kind,
    surface: Value | None,
    offsets: Value,
    predicate: Value,
    item: Type,
    count: int = 1,
    *,
    alignment: int | None = None,
) -> Access:
    """`item` is the type of an element in memory; by default an address must be aligned to it."""
    offsets = op.resize(op.as_vector(offsets), 64 if surface is None else 32)
    mask = op.lane_mask(predicate, lanes(offsets.type))
    return Access(kind, surface, offsets, mask, item, count, alignment or size_of(item))


def item_type(register: Type, size: int) -> Type:
    """The type of an element of `size` bytes: that of the register's lanes if they are as wide."""
    return element(register) if bits(register) == 8 * size else ir.IntType(8 * size)


def to_register(op: Operation, items: Value, slot_bytes: int, register: Type) -> Value:
    """Each item zero-extended to a slot. Lanes of the register beyond the last slot are zero."""
    if bits(items.type) != 8 * slot_bytes:
        items = op.resize(op.as_integer(items), 8 * slot_bytes)
    op.require(size_of(items.type) <= size_of(register), "the result is too short for the message")
    return op.padded(op.view(items, element(register)), lanes(register))


def from_register(op: Operation, register: Value, slot_bytes: int, item: Type, count: int) -> Value:
    """The low bytes of the first `count` slots."""
    op.require(size_of(register.type) >= count * slot_bytes, "the data is too short for the message")
    slots = op.padded(op.view(register, ir.IntType(8 * slot_bytes)), count)
    return op.view(op.resize(slots, bits(item)), item)


def merge(op: Operation, mask: Value, new: Value, old: Value | None, slot_bytes: int) -> Value:
    """`old` in the slots of lanes that are off. Slot `i` belongs to lane `i` modulo their number."""
    if old is None:
        return new
    per_slot = max(1, 8 * slot_bytes // bits(new.type))
    owners = (index // per_slot % lanes(mask.type) for index in range(lanes(new.type)))
    return op.select(op.pick(mask, owners), new, op.as_vector(old))


def load(op: Operation, access: Access, slot_bytes: int, old: Value | None = None) -> Value:
    new = to_register(op, op.memory.load(op, access), slot_bytes, op.result_type)
    return merge(op, access.mask, new, old, slot_bytes)


def store(op: Operation, access: Access, slot_bytes: int, data: Value) -> None:
    op.memory.store(
        op, access, from_register(op, data, slot_bytes, access.element, access.lanes * access.count)
    )
