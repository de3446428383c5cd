"""Code that changes no result, and that the back end cannot see through."""

from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Instruction, Value, editing, types
from esimd_lower._ir.detours import Proceed
from esimd_lower._ir.values import constant, i32, undefined

_FIRST = constant(types.I16, 0)


def opaque_constant(emit: Emitter, value: Value) -> Value:
    """Only for LLVM's passes in the back end. Its own see an immediate."""
    return GENX["constanti"].call(emit, value.type, value)


def opaque_zero(emit: Emitter, variant: int = 0) -> Value:
    """An `i32`. The back end folds no count of bits, and takes two variants for different numbers."""
    return zero_from(emit, i32(variant)) if variant else GENX["cbit"].call(emit, types.I32, i32(0))


def zero_from(emit: Emitter, dword: Value) -> Value:
    """One that cannot be computed before `dword` is."""
    return emit.lshr(GENX["cbit"].call(emit, types.I32, dword), 6)


def opaque_copy(emit: Emitter, value: Value, variant: int = 0) -> Value:
    """Of a number, a pointer or a mask, or of a vector of them."""
    if types.address_space(value.element) is not None:
        return emit.offset(value, opaque_zero(emit, variant))
    if value.element == types.I1:
        return emit.and_(value, _like(emit, emit.compare(opaque_zero(emit, variant), "==", 0), value))
    is_in_dwords = types.is_vector(value.type) and value.bits != 32 and value.size % 4 == 0
    bits = emit.view(value, types.I32) if is_in_dwords else emit.as_integer(value)
    return emit.bitcast(plus_zero(emit, bits, variant), value.type)


def plus_zero(emit: Emitter, integers: Value, variant: int = 0) -> Value:
    return plus(emit, integers, opaque_zero(emit, variant))


def or_zero(emit: Emitter, value: Value) -> Value:
    """A copy of numbers, for where LLVM would move a sum's zero to another operand."""
    bits = emit.as_integer(value)
    return emit.bitcast(
        emit.or_(bits, _like(emit, emit.resize(opaque_zero(emit), bits.bits), bits)), value.type
    )


def plus(emit: Emitter, integers: Value, scalar: Value) -> Value:
    return emit.add(integers, _like(emit, emit.resize(scalar, integers.bits), integers))


def with_opaque_operand(emit: Emitter, step: Instruction, proceed: Proceed, position: int) -> Value:
    """A rewrite that gives an instruction a copy in place of one operand."""
    operand = step.operands[position]
    editing.replace_value(step, operand, opaque_copy(emit, operand))
    return proceed(step)


def with_or_zero(emit: Emitter, step: Instruction, proceed: Proceed, *positions: int) -> Value:
    """The same for these operands, by `or_zero`."""
    for operand in dict.fromkeys(step.operands[position] for position in positions):
        editing.replace_value(step, operand, or_zero(emit, operand))
    return proceed(step)


def with_result_in_use(emit: Emitter, step: Instruction, proceed: Proceed) -> Value:
    """A rewrite that gives the first lane of the result one more use."""
    result = proceed(step)
    keep_alive(emit, result)
    return result


def _like(emit: Emitter, scalar: Value, shape: Value) -> Value:
    return emit.splat(scalar, shape.lanes) if types.is_vector(shape.type) else scalar


def separate_copy(emit: Emitter, value: Value, variant: int = 0) -> Value:
    """An opaque one that stays where it is, and in a variable of its own. Both are used behind it."""
    copy = opaque_copy(emit, value, variant)
    if value.lanes > 1 and value.element in types.NUMBERS:
        # The back end would read a lane at a known place before the copy, and then make that in place.
        last = _word(emit, copy, constant(types.I16, value.size - value.bits // 8))
        keep_alive(emit, value, emit.resize(zero_from(emit, emit.resize(last, 32)), 16))
    else:
        GENX["dummy.mov"].call(
            emit, types.VOID, emit.xor(_word(emit, copy, _FIRST), _word(emit, value, _FIRST))
        )
    return copy


def keep_alive(emit: Emitter, value: Value, offset: Value = _FIRST) -> None:
    """Use the lane at this offset in bytes, here, by a move to nowhere."""
    GENX["dummy.mov"].call(emit, types.VOID, _word(emit, value, offset))


def add_obstacle(emit: Emitter) -> None:
    """A move to nowhere, past which the back end moves no access."""
    GENX["dummy.mov"].call(emit, types.VOID, constant(types.I16, 0))


def _word(emit: Emitter, value: Value, offset: Value) -> Value:
    if value.element not in types.NUMBERS:
        value = emit.resize(value, 64 if value.bits > 16 else 16)
    if types.is_vector(value.type):
        read = GENX["rdregionf" if types.is_float(value.type) else "rdregioni"]
        value = read.call(emit, value.element, value, i32(0), i32(1), i32(1), offset, undefined(types.I32))
    return emit.resize(value, 16)
