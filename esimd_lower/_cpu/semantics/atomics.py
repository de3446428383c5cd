"""Atomics of the older messages, and what LSC atomics share with them."""

from collections.abc import Sequence
from dataclasses import replace

from llvmlite import ir

from esimd_lower._cpu.semantics.access import Access, Kind
from esimd_lower._cpu.semantics.builder import Value, bits, constant, element, size_of, vector
from esimd_lower._cpu.semantics.messages import describe, from_register, merge, to_register
from esimd_lower._cpu.semantics.rules import Operation, semantics
from esimd_lower._cpu.semantics.updates import UPDATES

_BY_ONE = {"inc": "add", "dec": "sub"}
_RENAMED = {"min": "umin", "max": "umax", "imin": "smin", "imax": "smax", "fcmpwr": "fcmpxchg"}
_ALIKE = ("add", "sub", "inc", "dec", "xchg", "cmpxchg", "and", "or", "xor", "fmin", "fmax", "fadd", "fsub")


def update(
    op: Operation, access: Access, name: str, slot_bytes: int, sources: Sequence[Value], old: Value
) -> Value:
    """Sources that the operation has no use for are ignored."""
    item = ir.IntType(bits(access.element))
    if name in _BY_ONE:
        name, operands = _BY_ONE[name], [constant(vector(item, access.lanes), 1)]
    else:
        used = sources[: UPDATES[name].operands]
        op.require(len(used) == UPDATES[name].operands, "an operand is missing")
        operands = [from_register(op, source, slot_bytes, item, access.lanes) for source in used]
    found = op.memory.update(op, replace(access, element=item, atomic=name), operands)
    return merge(op, access.mask, to_register(op, found, slot_bytes, op.result_type), old, slot_bytes)


def through_surface(
    op: Operation, predicate: Value, surface: Value | None, offsets: Value, *data: Value, name: str
) -> Value:
    """`data` is the sources, then the value for lanes that are off."""
    *sources, old = data
    if name == "cmpxchg":  # alone among compare-and-swaps, it takes the new value first
        sources.reverse()
    item = element(op.result_type)
    access = describe(op, Kind.ATOMIC, surface, offsets, predicate, item)
    return update(op, access, name, size_of(item), sources, old)


def by_address(op: Operation, predicate: Value, addresses: Value, *data: Value, name: str) -> Value:
    return through_surface(op, predicate, None, addresses, *data, name=name)


for _stem in (*_ALIKE, *_RENAMED):
    semantics(f"dword.atomic.{_stem}", name=_RENAMED.get(_stem, _stem))(through_surface)
    if _stem not in ("fadd", "fsub"):
        semantics(f"svm.atomic.{_stem}", name=_RENAMED.get(_stem, _stem))(by_address)
