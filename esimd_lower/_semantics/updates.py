"""Carries out atomic updates: those of messages, lane by lane, and SPIR-V's."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from esimd_lower._genx.operations import MemoryOp, Space
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant, zero
from esimd_lower._semantics.access import Access, inside, is_in_slm, pointers, window_of
from esimd_lower._semantics.rules import semantics
from esimd_lower._semantics.spilled import Spilled


class Update(NamedTuple):
    operands: int
    compute: Callable[..., Value]
    """`(emit, old, *operands)` gives the new value. All are integers, whatever their bits stand for."""
    native: str | None = None
    """The `atomicrmw` operation that does the same. One without an operand is given 1."""


def _of_floats(compute: Callable[..., Value]) -> Callable[..., Value]:
    return lambda emit, *values: emit.as_integer(compute(emit, *map(emit.as_float, values)))


def _extreme(relation: str, signed: bool = False) -> Callable[..., Value]:
    return lambda emit, old, value: emit.extreme(relation, old, value, signed=signed)


def _exchange_if_equal(emit: Emitter, old: Value, expected: Value, new: Value) -> Value:
    return emit.select(emit.compare(old, "==", expected), new, old)


UPDATES = {
    "load": Update(0, lambda emit, old: old),
    "inc": Update(0, lambda emit, old: emit.add(old, 1), "add"),
    "dec": Update(0, lambda emit, old: emit.sub(old, 1), "sub"),
    "xchg": Update(1, lambda emit, old, value: value, "xchg"),
    "add": Update(1, Emitter.add, "add"),
    "sub": Update(1, Emitter.sub, "sub"),
    "and": Update(1, Emitter.and_, "and"),
    "or": Update(1, Emitter.or_, "or"),
    "xor": Update(1, Emitter.xor, "xor"),
    "umin": Update(1, _extreme("<"), "umin"),
    "umax": Update(1, _extreme(">"), "umax"),
    "smin": Update(1, _extreme("<", signed=True), "min"),
    "smax": Update(1, _extreme(">", signed=True), "max"),
    "cmpxchg": Update(2, _exchange_if_equal),
    "fadd": Update(1, _of_floats(Emitter.fadd)),
    "fsub": Update(1, _of_floats(Emitter.fsub)),
    "fmin": Update(1, _of_floats(_extreme("<"))),
    "fmax": Update(1, _of_floats(_extreme(">"))),
    "fcmpxchg": Update(2, _of_floats(_exchange_if_equal)),
}


def update(emit: Emitter, op: MemoryOp, access: Access, operands: Sequence[Value]) -> Value:
    """Gives the old values, as integers."""
    window, rule, type = window_of(emit, op), UPDATES[str(op.atomic)], types.integer(8 * op.element_bytes)
    enabled = emit.resize(inside(emit, access, window, op.lane_bytes), 8)
    addresses = emit.resize(pointers(emit, window, access.offsets), 64)

    def each_lane(apply: Callable[..., Value]) -> Value:
        return emit.call_shared(_each_lane, apply, rule, type, enabled, addresses, *operands)

    if op.space is not Space.SURFACE:
        return each_lane(_unshared if op.space is Space.SLM else _atomically)
    return emit.choose(is_in_slm(emit, op), lambda: each_lane(_unshared), lambda: each_lane(_atomically))


def _each_lane(emit: Emitter, apply: Callable[..., Value], rule: Update, type: str, *columns: Value) -> Value:
    # Picking a lane of a register by a variable index would spill the register every round.
    spilled = [Spilled(emit, column) for column in columns]
    results = Spilled(emit, zero(types.vector(columns[0].lanes, type)))
    with emit.counting(columns[0].lanes) as lane:
        is_on, address, *values = (column.get(lane) for column in spilled)
        with emit.only_if(emit.compare(is_on, "!=", 0)):
            results.set(lane, apply(emit, rule, emit.as_pointer(address, types.PRIVATE), type, *values))
    return results.whole()


def _unshared(emit: Emitter, rule: Update, pointer: Value, type: str, *values: Value) -> Value:
    """SLM needs no bus lock: one thread runs all the work-items of a group."""
    old = emit.read(pointer, type)
    emit.write(pointer, rule.compute(emit, old, *values))
    return old


def _atomically(emit: Emitter, rule: Update, pointer: Value, type: str, *values: Value) -> Value:
    if rule.native:
        return emit.atomic_update(rule.native, pointer, values[0] if values else constant(type, 1))

    def attempt(old: Value) -> list[Value]:
        found = emit.compare_and_swap(pointer, old, rule.compute(emit, old, *values))
        return [emit.compare(found, "!=", old), found]

    first = emit.atomic_load(type, pointer)
    return emit.loop(attempt, first)[0] if rule.operands else first


def _spirv_atomic(emit: Emitter, result: str, pointer: Value, *operands: Value, rule: Update) -> Value:
    """The scope and the orders come first, and a compare-and-swap has the expected value last."""
    values = [emit.as_integer(value) for value in operands[::-1][: rule.operands]]
    type = values[0].type if values else types.integer(types.element_bits(result))
    is_in_slm = types.address_space(pointer.type) == types.LOCAL
    return (_unshared if is_in_slm else _atomically)(emit, rule, pointer, type, *values)


_SPIRV_ATOMICS = {
    **{"Load": "load", "Store": "xchg", "Exchange": "xchg", "IIncrement": "inc", "IDecrement": "dec"},
    **{"CompareExchange": "cmpxchg", "CompareExchangeWeak": "cmpxchg", "IAdd": "add", "ISub": "sub"},
    **{name: name.lower() for name in ("SMin", "UMin", "SMax", "UMax", "And", "Or", "Xor")},
    **{f"{name}EXT": name.lower() for name in ("FAdd", "FMin", "FMax")},
}
for _name, _update in _SPIRV_ATOMICS.items():
    semantics(f"__spirv_Atomic{_name}", may_overflow=False, rule=UPDATES[_update])(_spirv_atomic)
