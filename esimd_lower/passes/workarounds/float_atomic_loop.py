"""Defect: where a GPU lacks an atomic on floats, the back end swaps in a loop until the old and the found
value are equal as floats (BiF/Library/Atomics/Local/binop.cpp). With a NaN in memory the loop never ends.

Trigger: the atomics that GenXBuiltinFunctions.cpp emulates on a device; see `_is_emulated`.

Why the rewrite is right: it is the same loop, but compares bits, as the swap does. A lane is done exactly
when its swap took place, and then it holds the value that it replaced.
"""

from collections.abc import Callable

from esimd_lower._genx.decode import decode_as
from esimd_lower._genx.decoders.lsc import ATOMICS
from esimd_lower._genx.devices import Device, Feature
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import MemoryOp, Space
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import constant, undefined, zero
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_OPCODES = {name: code for code, name in ATOMICS.items()}
_UPDATES: dict[str | None, Callable[..., Value]] = {
    "fadd": lambda emit, old, a, b: emit.fadd(old, a),
    "fsub": lambda emit, old, a, b: emit.fsub(old, a),
    "fmin": lambda emit, old, a, b: emit.extreme("<", old, a),
    "fmax": lambda emit, old, a, b: emit.extreme(">", old, a),
    "fcmpxchg": lambda emit, old, a, b: emit.select(emit.compare(old, "==", a), b, old),
    "xchg": lambda emit, old, a, b: a,
    "load": lambda emit, old, a, b: old,
}


@workaround(lambda device: Feature.LSC in device.features)
def float_atomic_loop(body: Body, devices: Devices) -> Cures:
    for call in body.having("lsc.xatomic.slm", "lsc.xatomic.stateless"):
        op = body.accesses.get(call)
        if op and op.atomic in _UPDATES and any(_is_emulated(op, device) for device in devices):
            yield call, Rewrite(_by_swapping)


def _is_emulated(op: MemoryOp, device: Device) -> bool:
    adds, features = op.atomic in ("fadd", "fsub"), device.features
    if op.element != types.F64:
        is_newest = Feature.MICROSCALING in features
        return (
            adds
            and not is_newest
            and (op.element_bytes == 2 or (op.element_bytes, op.space) == (4, Space.SLM))
        )
    if op.space is Space.SLM:
        return Feature.SLM_ATOMICS_64 in features
    is_native = Feature.INTEGERS_64 in features if adds else op.atomic in ("xchg", "load")
    return Feature.DOUBLE in features and not is_native


def _by_swapping(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    intrinsic, (op,) = GENX[call.stem], decode_as(MemoryOp, call)
    given, bits = intrinsic.arguments(call), 8 * op.element_bytes
    slots = types.with_element(call.type, types.integer(8 * op.slot_bytes))

    def send(atomic: str, mask: Value, a: Value, b: Value, old: Value) -> Value:
        changed = {"opcode": constant(types.I8, _OPCODES[atomic]), "mask": mask, "a": a, "b": b, "old": old}
        return intrinsic.call(emit, slots, *(given | changed).values())

    def attempt(pending: Value, expected: Value) -> list[Value]:
        floats = (emit.as_float(emit.resize(item, bits)) for item in (expected, given["a"], given["b"]))
        new = emit.resize(_UPDATES[op.atomic](emit, *floats), expected.bits)
        found = send("cmpxchg", pending, expected, new, expected)
        pending = emit.and_(
            pending, emit.compare(emit.resize(found, bits), "!=", emit.resize(expected, bits))
        )
        return [GENX["any"].call(emit, types.I1, pending), pending, found]

    # In SLM, swapping is the only 64-bit atomic. To swap zero for zero reads.
    reading, unused = ("cmpxchg", zero) if (bits, op.space) == (64, Space.SLM) else ("load", undefined)
    first = send(reading, given["mask"], unused(slots), unused(slots), emit.bitcast(given["old"], slots))
    return emit.bitcast(emit.loop(attempt, given["mask"], first)[1], call.type)
