"""Floating-point arithmetic. Halves are computed as floats, which rounds them no differently."""

from collections.abc import Callable

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, constant
from esimd_lower._xe.numbers import Number, deliver, deliver_bits, floating, genx, rounded, rounds_to_nearest
from esimd_lower._xe.thread import Thread

_MATH = {"inv": "inv", "log": "log", "exp": "exp", "sqt": "sqrt", "rsqt": "rsqrt", "sin": "sin", "cos": "cos"}
_MATH |= {"pow": "pow", "fdiv": "ieee.div"}


def operands_of(thread: Thread) -> list[Value]:
    sources = [item for item in thread.instruction.sources if item.file != "null"]
    bits = max(32, *(item.type.bits for item in sources))
    return [floating(thread, item, bits) for item in sources]


def _fused(emit: Emitter, addend: Value, left: Value, right: Value) -> Value:
    return emit.intrinsic("fma", left, right, addend)


def _root(emit: Emitter, value: Value) -> Value:
    return emit.intrinsic("sqrt", value)


def _arithmetic(compute: Callable[..., Value]) -> Callable[[Thread], None]:
    return lambda thread: deliver(thread, Number(rounded(thread, compute, *operands_of(thread))))


def _multiply_add(thread: Thread) -> None:
    """A sum of halves that was rounded to a float first could end on a tie."""
    instruction = thread.instruction
    operands = (instruction.result, *instruction.sources)
    if all(item and item.type.name == "hf" for item in operands) and rounds_to_nearest(thread):
        halves = (floating(thread, item, 16) for item in instruction.sources)
        return deliver(thread, Number(_fused(thread.emit, *halves)))
    deliver(thread, Number(rounded(thread, _fused, *operands_of(thread))))


def _multiply_accumulate(thread: Thread) -> None:
    emit, (left, right) = thread.emit, operands_of(thread)
    held = emit.as_float(thread.registers.read(thread.layout.accumulator(thread.instruction)))
    deliver(thread, Number(rounded(thread, _fused, emit.resize_float(held, left.bits), left, right)))


def _same_name(thread: Thread) -> None:
    (value,) = operands_of(thread)
    deliver(thread, Number(genx(thread.emit, thread.instruction.opcode, value.element, value)))


def _math(thread: Thread) -> None:
    """The math unit's own errors are not published, so the results are as exact as the CPU's library's."""
    emit, function, operands = thread.emit, thread.instruction.function, operands_of(thread)
    if function in ("invm", "rsqtm"):
        return _first_guess(thread, operands)
    require(function in _MATH, "it is unknown")
    deliver(thread, Number(genx(emit, _MATH[function], operands[0].element, *operands)))


def _first_guess(thread: Thread, operands: list[Value]) -> None:
    """These start an IEEE division or root. Their flag says that the result is final, as here it is."""
    exact = rounded(thread, Emitter.fdiv if thread.instruction.function == "invm" else _root, *operands)
    enabled = thread.enabled()
    thread.write(thread.emit.as_integer(exact), enabled)
    thread.set_flags(constant(types.with_element(exact.type, TRUE.type), 1), enabled)


def _round_stochastically(thread: Thread) -> None:
    emit, (source, random) = thread.emit, thread.instruction.sources
    value = floating(thread, source, source.type.bits)
    result = genx(emit, "srnd", types.F16 if value.bits == 32 else types.I8, value, thread.read(random))
    deliver_bits(thread, emit.as_integer(result))


def _move(thread: Thread) -> None:
    source = thread.instruction.sources[0]
    deliver(thread, Number(floating(thread, source, max(32, source.type.bits), flushes=False)))


OPERATIONS: dict[str, Callable[[Thread], None]] = {
    **dict.fromkeys(("mov", "movi"), _move),
    "add": _arithmetic(Emitter.fadd),
    "mul": _arithmetic(Emitter.fmul),
    **dict.fromkeys(("mad", "madm"), _multiply_add),
    "mac": _multiply_accumulate,
    **dict.fromkeys(("frc", "rndd", "rndu", "rnde", "rndz"), _same_name),
    "math": _math,
    "srnd": _round_stochastically,
}
