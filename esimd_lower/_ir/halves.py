"""64-bit integers as pairs of 32-bit halves."""

from collections.abc import Mapping

from esimd_lower._ir import types
from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.values import Value, i32, poison

_PAIR = types.vector(2, types.I32)


def halves(emit: Emitter, value: Value) -> tuple[Value, Value]:
    """The low one and the high one."""
    pair = emit.bitcast(value, _PAIR)
    return emit.extract(pair, 0), emit.extract(pair, 1)


def shifted(emit: Emitter, index: Value, shift: int, definitions: Mapping[str, Instruction]) -> Value:
    """`index << shift` for a shift below 32, in as few 32-bit operations as its definition allows."""
    (low, high), largest = halves(emit, index), Integers(definitions).of(index).largest
    if largest < 1 << 32:
        high = i32(0) if largest << shift < 1 << 32 else emit.lshr(low, 32 - shift)
    elif _is_extended_with_sign(definitions.get(index.text)):
        high = emit.ashr(low, min(32 - shift, 31))
    elif shift:
        high = emit.or_(emit.shl(high, shift), emit.lshr(low, 32 - shift))
    return emit.bitcast(emit.insert(emit.insert(poison(_PAIR), emit.shl(low, shift), 0), high, 1), types.I64)


def shift_behind(step: Instruction, definitions: Mapping[str, Instruction]) -> tuple[Value, int] | None:
    """The index and the shift from which `shifted` made the result of `step`."""
    found: Instruction | None = step
    shift = 0
    path = [("bitcast", 0), ("insertelement", 0), ("insertelement", 1), ("shl", 0), ("extractelement", 0)]
    for opcode, position in path:
        if found and found.opcode == opcode:
            shift = found.operands[1].integer or 0 if opcode == "shl" else shift
            found = definitions.get(found.operands[position].text)
        elif opcode != "shl":
            return None
    is_pair = (
        found and found.opcode == "bitcast" and (found.operands[0].type, found.type) == (types.I64, _PAIR)
    )
    return (found.operands[0], shift) if found and is_pair else None


def _is_extended_with_sign(step: Instruction | None) -> bool:
    """From 32 bits or fewer."""
    if step and step.opcode == "ashr":
        return (step.operands[1].integer or 0) >= 32
    return step is not None and step.opcode == "sext" and step.operands[0].bits <= 32
