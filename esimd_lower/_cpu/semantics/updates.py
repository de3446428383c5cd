"""Carries out atomic updates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from esimd_lower._cpu.semantics.access import Access, Window
from esimd_lower._cpu.semantics.builder import (
    GENERIC,
    I64,
    Builder,
    Type,
    Value,
    bits,
    like,
    size_of,
    zero,
)
from esimd_lower._cpu.semantics.spilled import Spilled
from esimd_lower._cpu.semantics.transfers import inside, pointers

_ORDER = "seq_cst"


@dataclass(frozen=True)
class Update:
    operands: int
    compute: Callable[..., Value]
    """`(builder, old, *operands)` gives the new value. All are integers, whatever their bits stand for."""
    native: str | None = None
    """The `atomicrmw` operation that does the same."""


def _of_floats(compute: Callable[..., Value]) -> Callable[..., Value]:
    return lambda b, *values: b.as_integer(compute(b, *map(b.as_float, values)))


def _exchange_if_equal(b: Builder, old: Value, expected: Value, new: Value) -> Value:
    return b.select(b.compare(old, "==", expected), new, old)


UPDATES = {
    "load": Update(0, lambda b, old: old),
    "xchg": Update(1, lambda b, old, x: x, "xchg"),
    "add": Update(1, Builder.add, "add"),
    "sub": Update(1, Builder.sub, "sub"),
    "and": Update(1, Builder.and_, "and"),
    "or": Update(1, Builder.or_, "or"),
    "xor": Update(1, Builder.xor, "xor"),
    "umin": Update(1, lambda b, old, x: b.extreme("<", old, x), "umin"),
    "umax": Update(1, lambda b, old, x: b.extreme(">", old, x), "umax"),
    "smin": Update(1, lambda b, old, x: b.extreme("<", old, x, signed=True), "min"),
    "smax": Update(1, lambda b, old, x: b.extreme(">", old, x, signed=True), "max"),
    "cmpxchg": Update(2, _exchange_if_equal),
    "fadd": Update(1, _of_floats(Builder.fadd)),
    "fsub": Update(1, _of_floats(Builder.fsub)),
    "fmin": Update(1, _of_floats(lambda b, old, x: b.extreme("<", old, x))),
    "fmax": Update(1, _of_floats(lambda b, old, x: b.extreme(">", old, x))),
    "fcmpxchg": Update(2, _of_floats(_exchange_if_equal)),
}


def update(
    b: Builder, access: Access, mask: Value, window: Window | None, operands: Sequence[Value]
) -> Value:
    assert access.atomic
    rule = UPDATES[access.atomic]
    enabled = inside(b, access, mask, window, access.lane_bytes)
    addresses = b.ptrtoint(pointers(b, window, access.offsets), like(mask.type, I64))

    def each_lane(apply: Callable[[Builder, Update, Value, Type, list[Value]], Value]) -> Value:
        def build(b: Builder, enabled: Value, *columns: Value) -> Value:
            # Picking a lane of a register by a variable index would spill the register every round.
            spilled = [Spilled(b, column) for column in (enabled, *columns)]
            results = Spilled(b, zero(like(enabled.type, access.element)))
            with b.repeat(access.lanes) as (index, _):
                on, address, *values = (column.get(index) for column in spilled)
                with b.if_then(b.compare(on, "!=", 0)):
                    results.set(index, apply(b, rule, b.inttoptr(address, GENERIC), access.element, values))
            return results.whole()

        key = (apply.__name__, access.atomic, bits(access.element))
        return b.call_shared(key, build, b.resize(enabled, 8), addresses, *operands)

    if window is None:
        return each_lane(_atomically)
    return b.choose(access.in_slm(b), lambda: each_lane(_unshared), lambda: each_lane(_atomically))


def _unshared(b: Builder, rule: Update, pointer: Value, type_: Type, values: list[Value]) -> Value:
    """SLM needs no bus lock: one thread runs all the work-items of a group."""
    old = b.read(pointer, type_)
    b.write(pointer, rule.compute(b, old, *values))
    return old


def _atomically(b: Builder, rule: Update, pointer: Value, type_: Type, values: list[Value]) -> Value:
    if rule.native:
        return b.atomic_rmw(rule.native, pointer, values[0], _ORDER)
    first = b.load_atomic(pointer, _ORDER, size_of(type_), typ=type_)
    if not rule.operands:
        return first
    before, attempt, done = b.block, b.append_basic_block(), b.append_basic_block()
    b.branch(attempt)
    b.position_at_end(attempt)
    old = b.phi(type_)
    found = b.extract_value(b.cmpxchg(pointer, old, rule.compute(b, old, *values), _ORDER), 0)
    old.add_incoming(first, before)
    old.add_incoming(found, attempt)
    b.cbranch(b.compare(found, "==", old), done, attempt)
    b.position_at_end(done)
    return old
