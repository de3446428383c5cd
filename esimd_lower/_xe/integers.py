"""Integer arithmetic and logic. Operands are extended by their own types, and the exact result is cut."""

import functools
from collections.abc import Callable
from dataclasses import replace

from esimd_lower._errors import require
from esimd_lower._ir import Value, types
from esimd_lower._ir.values import constant
from esimd_lower._xe.instructions import Instruction, Operand
from esimd_lower._xe.layout import Cells
from esimd_lower._xe.numbers import Number, deliver, deliver_bits, exact_integers, genx, integer
from esimd_lower._xe.thread import Thread
from esimd_lower._xe.truth_tables import truth_table


def _result(instruction: Instruction) -> Operand:
    assert instruction.result
    return instruction.result


def _working_bits(instruction: Instruction) -> int:
    """Low bits depend on low bits alone, so more are needed only to saturate or to convert."""
    type, widest = _result(instruction).type, max(item.type.bits for item in instruction.sources)
    return 2 * max(widest, 32) if instruction.saturates or type.is_float else type.bits


def _operands(thread: Thread, bits: int | None = None) -> list[Value]:
    instruction = thread.instruction
    return [integer(thread, item, bits or _working_bits(instruction)) for item in instruction.sources]


def _sum(thread: Thread) -> None:
    if thread.instruction.condition == "ov":
        return _sum_with_overflow(thread)
    deliver(thread, Number(functools.reduce(thread.emit.add, _operands(thread))))


def _sum_with_overflow(thread: Thread) -> None:
    """The flag says that the exact sum does not fit the result."""
    emit, type, enabled = thread.emit, _result(thread.instruction).type, thread.enabled()
    require(not type.is_float and not thread.instruction.saturates, "condition ov is unknown here")
    exact = functools.reduce(emit.add, _operands(thread, 2 * max(type.bits, 32)))
    kept = emit.resize(exact, type.bits)
    thread.write(kept, enabled)
    thread.set_flags(emit.compare(emit.resize(kept, exact.bits, signed=type.is_signed), "!=", exact), enabled)


def _average(thread: Thread) -> None:
    deliver(thread, Number(thread.emit.ashr(thread.emit.add(thread.emit.add(*_operands(thread, 64)), 1), 1)))


def _multiply_add(thread: Thread) -> None:
    addend, left, right = _operands(thread)
    deliver(thread, Number(thread.emit.add(addend, thread.emit.mul(left, right))))


def _multiply_accumulate(thread: Thread) -> None:
    emit, product = thread.emit, thread.emit.mul(*_operands(thread))
    held = thread.registers.read(thread.layout.accumulator(thread.instruction))
    is_signed = _result(thread.instruction).type.is_signed
    deliver(thread, Number(emit.add(emit.resize(held, product.bits, signed=is_signed), product)))


def _spare_bits(thread: Thread, dwords: Cells) -> Cells:
    return dwords._replace(start=dwords.start + thread.layout.spare_bits)


def _multiply(thread: Thread) -> None:
    """An accumulator keeps 64 bits of each dword's product, for `mach`."""
    emit, result = thread.emit, _result(thread.instruction)
    if result.file != "acc" or result.type.bits != 32:
        return deliver(thread, Number(emit.mul(*_operands(thread))))
    product = emit.mul(*_operands(thread, 64))
    cells = _spare_bits(thread, thread.layout.cells(result, thread.instruction.lanes))
    thread.registers.write(cells, emit.resize(emit.lshr(product, 32), 32), thread.enabled())
    deliver(thread, Number(product))


def _finish_product(thread: Thread) -> None:
    """A `mul` has put the product with the low word of the second operand into the accumulator."""
    emit, instruction, registers = thread.emit, thread.instruction, thread.registers
    left, right = _operands(thread, 64)
    cells = thread.layout.accumulator(instruction)
    total = emit.add(
        emit.resize(registers.read(cells), 64), emit.shl(emit.mul(left, emit.ashr(right, 16)), 16)
    )
    # Before pvc brought `macl`, a `mach` that does not write the accumulator gave the low dword.
    is_old = thread.layout.register_bytes == 32
    if instruction.opcode == "macl" or (is_old and "AccWrEn" not in instruction.options):
        return deliver_bits(thread, emit.resize(total, 32))
    total = emit.add(total, emit.shl(emit.resize(registers.read(_spare_bits(thread, cells)), 64), 32))
    high, enabled = emit.resize(emit.lshr(total, 32), 32), thread.enabled()
    registers.write(cells, emit.resize(total, 32), enabled)
    registers.write(_spare_bits(thread, cells), high, enabled)
    deliver_bits(thread, high)


def _with_carry(thread: Thread) -> None:
    """The carry or the borrow goes to the accumulator."""
    emit, (left, right) = thread.emit, _operands(thread, 32)
    if thread.instruction.opcode == "addc":
        result = emit.add(left, right)
        carry = emit.compare(result, "<", left)
    else:
        result, carry = emit.sub(left, right), emit.compare(left, "<", right)
    thread.registers.write(
        thread.layout.accumulator(thread.instruction), emit.resize(carry, 32), thread.enabled()
    )
    deliver_bits(thread, result)


def _logic_operands(thread: Thread) -> list[Value]:
    """Here the modifier that negates inverts the bits."""
    bits = _result(thread.instruction).type.bits
    plain = (
        (item, integer(thread, replace(item, is_negated=False), bits)) for item in thread.instruction.sources
    )
    return [thread.emit.not_(value) if item.is_negated else value for item, value in plain]


def _logic(thread: Thread) -> None:
    emit, opcode, operands = thread.emit, thread.instruction.opcode, _logic_operands(thread)
    deliver_bits(
        thread, emit.not_(*operands) if opcode == "not" else emit.binary(opcode, operands[0], operands[1])
    )


def _boolean_function(thread: Thread) -> None:
    table = truth_table(thread.instruction.function)
    operands = _logic_operands(thread)
    deliver_bits(thread, genx(thread.emit, "bfn", operands[0].element, *operands, constant(types.I8, table)))


def _shift(thread: Thread) -> None:
    """It takes five bits of the count, or six for 64-bit lanes."""
    emit, instruction = thread.emit, thread.instruction
    (source, count), opcode = instruction.sources, instruction.opcode
    bits = max(32, source.type.bits, _result(instruction).type.bits)
    wide = max(bits, _working_bits(instruction))
    value, amount = integer(thread, source, wide), emit.and_(integer(thread, count, wide), bits - 1)
    if opcode == "shl":
        return deliver(thread, Number(emit.shl(value, amount)))
    own = max(source.type.bits, 32 if count.type.bits >= 32 else 16)  # those that the shift works on
    value = emit.resize(emit.resize(value, own), wide, signed=opcode == "asr") if own < wide else value
    deliver(
        thread,
        Number(emit.ashr(value, amount) if opcode == "asr" else emit.lshr(value, amount), opcode == "asr"),
    )


def _rotate(thread: Thread) -> None:
    bits = max(16, thread.instruction.sources[0].type.bits)
    value, count = _operands(thread, bits)
    deliver(thread, Number(genx(thread.emit, thread.instruction.opcode, value.element, value, count), False))


def _count_bits(thread: Thread) -> None:
    source, opcode = thread.instruction.sources[0], thread.instruction.opcode
    stem = ("sfbh" if source.type.is_signed else "ufbh") if opcode == "fbh" else opcode
    value = thread.emit.resize(integer(thread, source, source.type.bits), 32, signed=stem == "sfbh")
    deliver(thread, Number(genx(thread.emit, stem, types.I32, value)))


def _field_mask(thread: Thread, width: Value) -> Value:
    return thread.emit.not_(thread.emit.shl(constant(width.type, -1), thread.emit.and_(width, 31)))


def _extract_field(thread: Thread) -> None:
    emit, (width, offset, value) = thread.emit, _operands(thread, 32)
    if thread.instruction.sources[2].type.is_signed:
        return deliver_bits(thread, genx(emit, "sbfe", types.I32, width, offset, value))
    deliver_bits(thread, emit.and_(emit.lshr(value, emit.and_(offset, 31)), _field_mask(thread, width)))


def _make_field_mask(thread: Thread) -> None:
    width, offset = _operands(thread, 32)
    deliver_bits(thread, thread.emit.shl(_field_mask(thread, width), thread.emit.and_(offset, 31)))


def _insert_field(thread: Thread) -> None:
    emit, (mask, field, base) = thread.emit, _operands(thread, 32)
    moved = emit.shl(field, emit.and_(genx(emit, "fbl", types.I32, mask), 31))
    deliver_bits(thread, emit.or_(emit.and_(moved, mask), emit.and_(base, emit.not_(mask))))


def _dot_of_bytes(thread: Thread) -> None:
    """The type of each operand says whether its bytes have signs. A narrower one is extended first."""
    emit, (addend, *factors) = thread.emit, thread.instruction.sources
    total, dwords = (
        integer(thread, addend, _working_bits(thread.instruction)),
        [integer(thread, item, 32) for item in factors],
    )
    for shift in range(0, 32, 8):
        left, right = (
            emit.resize(emit.resize(emit.lshr(value, shift), 8), 32, signed=item.type.is_signed)
            for item, value in zip(factors, dwords, strict=True)
        )
        total = emit.add(total, emit.resize(emit.mul(left, right), total.bits, signed=True))
    deliver(thread, Number(total))


def _divide(thread: Thread) -> None:
    """By zero, the quotient has all bits set."""
    emit, function = thread.emit, thread.instruction.function
    require(function in ("iqot", "irem"), "it is unknown")
    dividend, divisor = _operands(thread, 64)
    is_sound = emit.compare(divisor, "!=", 0)
    result = emit.binary(
        "sdiv" if function == "iqot" else "srem", dividend, emit.select(is_sound, divisor, 1)
    )
    deliver(thread, Number(emit.select(is_sound, result, -1)))


def _move(thread: Thread) -> None:
    instruction, source = thread.instruction, thread.instruction.sources[0]
    if instruction.saturates or _result(instruction).type.is_float:
        return deliver(thread, exact_integers(thread, source)[0])
    deliver(thread, Number(integer(thread, source, _working_bits(instruction))))


OPERATIONS: dict[str, Callable[[Thread], None]] = {
    **dict.fromkeys(("mov", "movi"), _move),
    **dict.fromkeys(("add", "add3"), _sum),
    "avg": _average,
    "mul": _multiply,
    "mad": _multiply_add,
    "mac": _multiply_accumulate,
    **dict.fromkeys(("mach", "macl"), _finish_product),
    **dict.fromkeys(("addc", "subb"), _with_carry),
    **dict.fromkeys(("and", "or", "xor", "not"), _logic),
    "bfn": _boolean_function,
    **dict.fromkeys(("shl", "shr", "asr"), _shift),
    **dict.fromkeys(("rol", "ror"), _rotate),
    **dict.fromkeys(("cbit", "lzd", "fbl", "fbh", "bfrev"), _count_bits),
    "bfe": _extract_field,
    "bfi1": _make_field_mask,
    "bfi2": _insert_field,
    "dp4a": _dot_of_bytes,
    "math": _divide,
}
