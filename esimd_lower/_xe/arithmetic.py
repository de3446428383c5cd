"""The instructions that only compute: comparisons and choices, DPAS, and the way to all others."""

from collections.abc import Callable

from esimd_lower._errors import require
from esimd_lower._genx.dpas import PRECISIONS, Shape
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Value, types
from esimd_lower._ir.values import constant, i32, zero
from esimd_lower._xe import floats, integers
from esimd_lower._xe.instructions import Operand
from esimd_lower._xe.layout import Cells
from esimd_lower._xe.numbers import Number, deliver, deliver_bits, exact_integers, floating, holds
from esimd_lower._xe.thread import Thread

_PRECISIONS = {"b": "s8", "ub": "u8", "hf": "fp16", "bf": "bf16"}  # the others have the same names
_CODES = {precision.name: code for code, precision in PRECISIONS.items()}


def compute(thread: Thread) -> None:
    instruction = thread.instruction
    if instruction.is_copy:
        return deliver_bits(thread, thread.read(instruction.sources[0]))
    is_float = any(item.type.is_float for item in instruction.sources[:1])
    by_type = floats.OPERATIONS if is_float else integers.OPERATIONS
    operation = _OPERATIONS.get(instruction.opcode) or by_type.get(instruction.opcode)
    require(operation, "it is unknown")
    assert operation
    operation(thread)


def _numbers(thread: Thread, *operands: Operand) -> list[Number]:
    if not any(item.type.is_float for item in operands):
        return exact_integers(thread, *operands)
    bits = max(32, *(item.type.bits for item in operands))
    return [Number(floating(thread, item, bits)) for item in operands]


def _compare(thread: Thread) -> None:
    """Its result has all bits set where the condition holds."""
    instruction, (left, right) = thread.instruction, _numbers(thread, *thread.instruction.sources)
    assert instruction.result
    found, enabled = holds(thread.emit, instruction.condition or "", left, right.value), thread.enabled()
    if instruction.result.file != "null":
        thread.write(thread.emit.resize(found, instruction.result.type.bits, signed=True), enabled)
    thread.set_flags(found, enabled)


def _choose(thread: Thread, takes_first: Value, first: Operand, second: Operand) -> None:
    instruction = thread.instruction
    assert instruction.result
    is_plain = not instruction.saturates and all(
        item.type == instruction.result.type and not (item.is_negated or item.is_absolute)
        for item in (first, second)
    )
    if is_plain:  # as with a move, the bits need not be those of a number
        raw = thread.emit.select(takes_first, thread.read(first), thread.read(second))
        return deliver_bits(thread, raw, is_choice=True)
    left, right = _numbers(thread, first, second)
    deliver(
        thread, left._replace(value=thread.emit.select(takes_first, left.value, right.value)), is_choice=True
    )


def _select(thread: Thread) -> None:
    """By its predicate, or by its condition. In a minimum or a maximum, a NaN loses against a number."""
    emit, instruction = thread.emit, thread.instruction
    if instruction.condition:
        left, right = _numbers(thread, *instruction.sources)
        takes_first = holds(emit, instruction.condition, left, right.value)
        if types.is_float(right.value.type) and instruction.condition in ("lt", "ge"):
            takes_first = emit.or_(takes_first, emit.is_nan(right.value))
    else:
        takes_first = thread.chosen() or constant(types.I1, 1)
    _choose(thread, takes_first, *instruction.sources)


def _select_by_third(thread: Thread) -> None:
    """Without a condition it is a workaround of pvc's, and has no effect."""
    first, second, third = thread.instruction.sources
    if condition := thread.instruction.condition:
        _choose(thread, holds(thread.emit, condition, _numbers(thread, third)[0], 0), first, second)


def _dpas(thread: Thread) -> None:
    """Its lanes are the columns. The operands lie in consecutive registers, whatever their regions say."""
    emit, instruction, layout = thread.emit, thread.instruction, thread.layout
    (c, b, a), result, columns = instruction.sources, instruction.result, instruction.lanes
    assert result
    names = [_PRECISIONS.get(item.type.name, item.type.name) for item in (b, a)]
    require(_CODES.keys() >= set(names), f"it cannot multiply {a.type.name} by {b.type.name}")
    settings = [*(_CODES[name] for name in names), *map(int, instruction.function.split("x"))]
    shape = Shape.of(*settings)

    def cells(operand: Operand, size: int, lane_bytes: int = 4) -> Cells:
        start = operand.number * layout.register_bytes + operand.element * operand.type.bits // 8
        return Cells.row(start, size // lane_bytes, lane_bytes)

    def element(operand: Operand) -> str:
        return (types.floating if operand.type.is_float else types.integer)(operand.type.bits)

    count, target = (
        shape.rows * columns,
        cells(result, shape.rows * columns * result.type.size, result.type.size),
    )
    sums = zero(types.vector(count, element(result)))
    if c.file != "null":
        sums = emit.view(thread.registers.read(cells(c, count * c.type.size, c.type.size)), element(c))
    right = thread.registers.read(cells(b, shape.inner * columns * shape.b.bits // 8))
    type = types.vector(count, element(result))
    if instruction.opcode == "dpasw":  # each of two threads has half of A, in whole registers
        left = thread.registers.read(cells(a, -(-shape.bytes_of_a // 64) * 32))
        found = GENX["dpasw"].call(emit, type, sums, right, left, i32(int.from_bytes(settings, "little")))
    else:
        left = thread.registers.read(cells(a, shape.bytes_of_a))
        found = GENX["dpas2"].call(emit, type, sums, right, left, *map(i32, (*settings, 1, 1)))
    enabled = thread.enabled()
    enabled = enabled and emit.shuffle(enabled, (lane % columns for lane in range(count)))
    thread.registers.write(target, emit.as_integer(found), enabled)


_OPERATIONS: dict[str, Callable[[Thread], None]] = {
    "cmp": _compare,
    "sel": _select,
    "csel": _select_by_third,
    **dict.fromkeys(("dpas", "dpasw"), _dpas),
}
