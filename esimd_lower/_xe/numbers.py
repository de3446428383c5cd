"""From an operand's bits to the number that they stand for, and back to those of a result."""

from collections.abc import Callable
from typing import NamedTuple

from esimd_lower._errors import require
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant
from esimd_lower._xe.instructions import Operand, Type
from esimd_lower._xe.thread import Thread

RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}

_ROUNDING = 4  # the first of two bits in cr0: to nearest, up, down, towards zero
_X86_ROUNDING, _X86_MODES = 13, 0b11_01_10_00  # the same in MXCSR, and its codes for those four
_KEEPS_DENORMALS = {16: 1 << 10, 32: 1 << 7, 64: 1 << 6}  # in cr0, by the bits of the type
_SMALLEST_NORMAL = {16: 1 << 10, 32: 1 << 23, 64: 1 << 52}
_SMALL_FLOATS = {"bf8": "qf.cvt", "hf8": "hf8.cvt"}


class Number(NamedTuple):
    value: Value
    """Floats, or integers."""
    is_signed: bool = True


def genx(emit: Emitter, stem: str, element: str, *operands: Value) -> Value:
    """An intrinsic whose result has lanes of this type."""
    return GENX[stem].call(emit, types.with_element(operands[0].type, element), *operands)


def integer(thread: Thread, operand: Operand, bits: int) -> Value:
    """With its modifiers, cut or extended to so many bits."""
    require(not operand.type.is_float, f"it cannot take type {operand.type.name} beside integers")
    emit, value, is_signed = thread.emit, thread.read(operand), operand.type.is_signed
    if operand.is_absolute and is_signed:
        value, is_signed = (
            emit.select(emit.compare(value, "<", 0, signed=True), emit.negate(value), value),
            False,
        )
    value = emit.resize(value, bits, signed=is_signed)
    return emit.negate(value) if operand.is_negated else value


def exact_integers(thread: Thread, *operands: Operand) -> list[Number]:
    """All in the narrowest type that holds each, so that they compare as the numbers that they are."""
    is_signed = any(item.is_negated or _may_be_negative(item) for item in operands)
    bits = max(_bits_needed(item, is_signed) for item in operands)
    return [Number(integer(thread, item, 1 << (bits - 1).bit_length()), is_signed) for item in operands]


def _may_be_negative(operand: Operand) -> bool:
    is_known = operand.file == "immediate" and operand.type.name != "v" and not operand.relocation
    return operand.number < 0 if is_known else operand.type.is_signed and not operand.is_absolute


def _bits_needed(operand: Operand, with_sign: bool) -> int:
    if operand.file == "immediate" and operand.type.name not in ("v", "uv") and not operand.relocation:
        return max(8, max(operand.number, ~operand.number).bit_length() + with_sign)
    return operand.type.bits + (with_sign and (operand.is_negated or not _may_be_negative(operand)))


def floating(thread: Thread, operand: Operand, bits: int, *, flushes: bool = True) -> Value:
    """With its modifiers, as floats of so many bits. They must not be fewer than it has."""
    emit, type = thread.emit, operand.type
    if not type.is_float:
        return _to_floats(thread, exact_integers(thread, operand)[0], bits)
    raw = _flushed(thread, thread.read(operand), type) if flushes else thread.read(operand)
    if type.name in _SMALL_FLOATS:
        value = genx(emit, _SMALL_FLOATS[type.name], types.F16, raw)
    else:
        value = emit.as_float(emit.shl(emit.resize(raw, 32), 16) if type.name == "bf" else raw)
    value = emit.resize_float(value, bits)
    value = emit.intrinsic("fabs", value) if operand.is_absolute else value
    return emit.fneg(value) if operand.is_negated else value


def _flushed(thread: Thread, raw: Value, type: Type) -> Value:
    """Denormals count as zero, unless the kernel has asked to keep them."""
    emit, bit = thread.emit, _KEEPS_DENORMALS.get(type.bits, 0)
    if type.name not in ("hf", "f", "df") or thread.constants.at(thread.layout.control.start)[1] & bit:
        return raw
    flushes = emit.compare(emit.and_(thread.registers.read(thread.layout.control), bit), "==", 0)
    sign = 1 << type.bits - 1
    is_denormal = emit.compare(emit.and_(raw, sign - 1), "<", _SMALLEST_NORMAL[type.bits])
    return emit.select(flushes, emit.select(is_denormal, emit.and_(raw, sign), raw), raw)


def rounds_to_nearest(thread: Thread) -> bool:
    known, ones = thread.constants.at(thread.layout.control.start)
    return (known & ~ones) >> _ROUNDING & 3 == 3


def rounded(thread: Thread, compute: Callable[..., Value], *operands: Value | int) -> Value:
    """`compute(emit, *operands)`, in the thread's rounding mode."""
    if rounds_to_nearest(thread):
        return compute(thread.emit, *operands)
    return thread.emit.call_shared(_in_mode, compute, thread.registers.read(thread.layout.control), *operands)


def _in_mode(emit: Emitter, compute: Callable[..., Value], control: Value, *operands: Value | int) -> Value:
    """LLVM knows one mode. Volatile accesses keep it from folding the operation, or from moving it."""
    saved, wanted = emit.scratch(4), emit.scratch(4)
    emit.call("llvm.x86.sse.stmxcsr", types.VOID, saved)
    mode = emit.and_(
        emit.lshr(constant(types.I32, _X86_MODES), emit.and_(emit.lshr(control, _ROUNDING - 1), 6)), 3
    )
    others = emit.and_(emit.read(saved, types.I32), ~(3 << _X86_ROUNDING))
    emit.write(wanted, emit.or_(others, emit.shl(mode, _X86_ROUNDING)))
    emit.call("llvm.x86.sse.ldmxcsr", types.VOID, wanted)
    result = emit.pinned(compute(emit, *(emit.pinned(x) if isinstance(x, Value) else x for x in operands)))
    emit.call("llvm.x86.sse.ldmxcsr", types.VOID, saved)
    return result


def _to_floats(thread: Thread, number: Number, bits: int) -> Value:
    value, is_signed = number
    if value.bits < (32 if bits <= 32 else 64):  # it is exact
        return _converted(thread.emit, value, is_signed, max(bits, 32))
    return rounded(thread, _converted, value, is_signed, max(bits, 32))


def _converted(emit: Emitter, value: Value, is_signed: int, bits: int) -> Value:
    if is_signed:
        return emit.cast("sitofp", value, types.floating(bits))
    # x86 converts the halves and adds them, which gives -0 for 0 when it rounds down.
    return emit.intrinsic("fabs", emit.cast("uitofp", value, types.floating(bits)))


def bits_of(thread: Thread, number: Number, type: Type, saturates: bool) -> Value:
    """Floats saturate to [0, 1]. Into an integer they always saturate, and round towards zero."""
    emit, (value, is_signed) = thread.emit, number
    require(type.bits >= 8, f"type {type.name} is unknown here")
    if not type.is_float:
        if types.is_float(value.type):
            return genx(
                emit, "fptosi.sat" if type.is_signed else "fptoui.sat", types.integer(type.bits), value
            )
        if saturates:
            wide = emit.resize(value, 2 * max(value.bits, type.bits), signed=is_signed)
            low = -(1 << type.bits - 1) if type.is_signed else 0
            value, is_signed = emit.clamp(wide, low, low + (1 << type.bits) - 1), True
        return emit.resize(value, type.bits, signed=is_signed)
    value = value if types.is_float(value.type) else _to_floats(thread, number, type.bits)
    value = genx(emit, "sat", value.element, value) if saturates else value
    if type.name == "bf":
        return emit.as_integer(genx(emit, "bf.cvt", types.F16, emit.resize_float(value, 32)))
    if type.name == "tf32":
        return genx(emit, "tf32.cvt", types.I32, value)
    if type.name in _SMALL_FLOATS:
        return genx(emit, _SMALL_FLOATS[type.name], types.I8, emit.resize_float(value, 16))
    if type.bits >= value.bits:
        return emit.as_integer(emit.resize_float(value, type.bits))
    return emit.as_integer(rounded(thread, _narrowed, value, type.bits))


def _narrowed(emit: Emitter, value: Value, bits: int) -> Value:
    """The fence keeps LLVM from joining this rounding with the one before."""
    return emit.resize_float(emit.intrinsic("arithmetic.fence", value), bits)


def holds(emit: Emitter, condition: str, left: Number, right: Value | int) -> Value:
    """NaN is unequal to everything, and else compares as false."""
    value, is_signed = left
    if condition == "un" and types.is_float(value.type):
        unordered = emit.is_nan(value)
        return emit.or_(unordered, emit.is_nan(right)) if isinstance(right, Value) else unordered
    require(condition in RELATIONS, f"condition {condition} is unknown here")
    if condition == "ne":
        return emit.not_(emit.compare(value, "==", right))
    return emit.compare(value, RELATIONS[condition], right, signed=is_signed)


def deliver(thread: Thread, number: Number, *, is_choice: bool = False) -> None:
    """Write the result, and the flags that say how it compares with zero.

    An instruction that chooses between operands has used its predicate or its condition for that.
    """
    instruction = thread.instruction
    assert instruction.result
    type = instruction.result.type
    raw = bits_of(thread, number, type, instruction.saturates)
    raw = raw if is_choice or instruction.opcode == "mov" else _flushed(thread, raw, type)
    deliver_bits(thread, raw, is_choice=is_choice)


def deliver_bits(thread: Thread, raw: Value, *, is_choice: bool = False) -> None:
    instruction, result = thread.instruction, thread.instruction.result
    assert result
    enabled = thread.active() if instruction.opcode == "sel" else thread.enabled()
    thread.write(raw, enabled)
    if "AccWrEn" in instruction.options and instruction.opcode not in ("mach", "addc", "subb"):
        thread.registers.write(thread.layout.accumulator(instruction), raw, enabled)
    if instruction.condition and not is_choice:
        wide = thread.emit.shl(thread.emit.resize(raw, 32), 16) if result.type.name == "bf" else raw
        number = Number(thread.emit.as_float(wide) if result.type.is_float else raw, result.type.is_signed)
        thread.set_flags(holds(thread.emit, instruction.condition, number, 0), enabled)
