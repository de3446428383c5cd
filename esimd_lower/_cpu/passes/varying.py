"""For `--compare`: a kernel that gives other results wherever the source leaves a choice.

`comparing.c` runs it with one seed after another. What stays the same each time is what the source fixes.
A float moves by hundreds of times what fusing, reordering or approximate math can do to it.
"""

import functools

from esimd_lower._cpu.image import argument_kind
from esimd_lower._cpu.translation import Translation
from esimd_lower._genx.decode import decode_all
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Effect, Fence, MemoryOp, Space
from esimd_lower._genx.polling import polling_loops
from esimd_lower._ir import Emitter, Function, Instruction, Value, editing, flow, types
from esimd_lower._ir.values import constant, i64, integers
from esimd_lower._native import abi
from esimd_lower._semantics import state
from esimd_lower._semantics.apply import RULES
from esimd_lower._semantics.groups import GROUP_RULES

_MOVED_BITS = {16: 3, 32: 10, 64: 22}  # the low ones of a float, by its width
_INFINITY = {16: 0x7C00, 32: 0xFF << 23, 64: 0x7FF << 52}
_ODD = 0x9E37_79B9_7F4A_7C15  # 2^64 over the golden ratio, which scatters the bits of a product
_ROUNDING = ("fadd", "fsub", "fmul", "fdiv", "frem", "fptrunc", "llvm.sqrt", "llvm.exp2")
_ASSUME_NUMBERS = {"fast", "nnan", "ninf"}
_OF_THE_MACHINE = ("__spirv_ReadClockKHR", f"{state.BUILTIN}GlobalHWThreadIDINTEL")


def find_obstacle(translation: Translation) -> None:
    """Say why the kernel cannot be run twice and compared, if so."""
    functions = translation.functions()
    fences = [op for function in functions for ops in decode_all(Fence, function).values() for op in ops]
    accesses = {item: ops for function in functions for item, ops in decode_all(MemoryOp, function).items()}
    has_flags = any(op.atomic or op.bypasses_cache for ops in accesses.values() for op in ops)
    polls = (
        op
        for function in functions
        for loop in polling_loops(function)
        for read in loop.reads * loop.only_waits
        for op in accesses[read]
    )
    calls = (call for function in functions for call in function.having("call"))
    if (has_flags and not all(fence.is_within_group for fence in fences)) or any(
        op.space is not Space.SLM and op.atomic in (None, "load", "xchg") for op in polls
    ):
        translation.obstacle = "it may exchange flags with the host or with other launches"
    elif flow.address_taken(translation.listing, {function.name for function in functions}) or any(
        not call.callee and not call.is_inline_assembly for call in calls
    ):
        translation.obstacle = "its function pointers differ between the two"
    elif any(argument_kind(item) is abi.ArgumentKind.IMAGE for item in translation.kernel.parameters):
        translation.obstacle = "it works on images"


def limit_loops(translation: Translation) -> None:
    """Let the C end a run that goes on for too long."""
    for function in translation.functions():
        for header in flow.loops(function):
            first = next(item for item in header.instructions if item.opcode != "phi")
            Emitter(before=first).call_helper(state.call_layer, abi.WATCH_CLOCK)


def vary_choices(translation: Translation) -> None:
    """Move floats a little, and make noise of all that is undefined. Print nothing."""
    for function in translation.functions():
        instructions = function.instructions()
        noises: dict[str, Value] = {}
        reads = decode_all(MemoryOp, function)
        for number, item in enumerate(instructions):
            if item.opcode[0] == "#":
                continue
            if item.is_fixed_alloca:
                count = item.operands[0].integer or 1 if item.operands else 1
                size = count * types.allocation_size(item.stated_type, function.listing.types)
                last = next(later for later in instructions[number:] if not later.is_fixed_alloca)
                Emitter(before=last).call_helper(_fill, item.value, i64(size))
            _fill_undefined_operands(function, item, noises)
            if item.stem == "__spirv_ocl_printf":
                item.replace_with(constant(item.type, 0))
            elif item.result and _is_number(item.type):
                _vary(item, number, reads.get(item, []))


def _is_number(type: str) -> bool:
    return types.is_numeric(type) or types.element(type) == types.I1


def _fill_undefined_operands(function: Function, item: Instruction, noises: dict[str, Value]) -> None:
    operands = item.operands[:2] if item.opcode == "shufflevector" else item.operands
    for index, operand in enumerate(operands):
        is_setting = item.stem in GENX and not types.is_vector(operand.type)
        if operand.is_local or is_setting or not _is_number(operand.type):
            continue
        if any(undefined := [lane.is_undefined for lane in operand.elements or [operand]]):
            if operand.text + operand.type not in noises:
                emit = Emitter.at_start(function)
                noise = emit.call_helper(_noise, operand.type, i64(0))
                filled = (
                    noise
                    if all(undefined)
                    else emit.select(integers(types.I1, map(int, undefined)), noise, operand)
                )
                noises[operand.text + operand.type] = filled
            editing.replace_constant(item, index, noises[operand.text + operand.type])


def _vary(item: Instruction, number: int, ops: list[MemoryOp]) -> None:
    """Operands move too, because a reordered sum has the error of its largest term."""
    emit, operands = Emitter(before=item), item.operands
    is_open = _where_open(emit, item, ops)
    computes = item.operation in _ROUNDING or item.stem in RULES or item.stem in GROUP_RULES
    rounds = computes and types.is_float(item.type)
    if not (is_open or rounds):
        return
    moved = {
        operand.text: emit.call_helper(_moved, operand, i64(8 * number + n + 1)).text
        for n, operand in enumerate(operands)
        if rounds and operand.is_local and types.is_float(operand.type)
    }
    result = emit.reserve(item.type)
    emit.copy(item, moved | {item.value.text: result.text})
    result = emit.call_helper(_moved, result, i64(8 * number)) if rounds else result
    if is_open:
        result = emit.select(is_open, emit.call_helper(_noise, item.type, i64(number)), result)
    item.replace_with(result)


def _where_open(emit: Emitter, item: Instruction, ops: list[MemoryOp]) -> Value | None:
    """The lanes of the result for which C++, SPIR-V or the GPU promises nothing."""
    opcode, operands, lanes = item.opcode, item.operands, types.lanes(item.type)
    if item.stem in _OF_THE_MACHINE:
        return constant(types.I1, 1)
    if opcode == "shufflevector":
        undefined = [int(lane.is_undefined) for lane in operands[2].elements or ()]
        return integers(types.I1, undefined) if any(undefined) else None
    if opcode in ("shl", "lshr", "ashr") and operands[1].integers is None:
        return emit.compare(operands[1], ">=", operands[1].bits)
    if opcode in ("udiv", "sdiv", "urem", "srem"):
        return emit.compare(operands[1], "==", 0)
    if opcode in ("add", "sub", "mul") and "nsw" in item.flags:
        return emit.call_helper(_overflows, opcode, operands[0], operands[1])
    if opcode in ("fptosi", "fptoui"):
        return emit.call_helper(_is_out_of_range, operands[0], item.value.bits, opcode == "fptosi")
    if _ASSUME_NUMBERS.intersection(item.flags):
        floats = [value for value in operands if types.is_float(value.type) and value.lanes == lanes]
        is_shaped = (
            floats and opcode != "phi" and types.is_vector(floats[0].type) == types.is_vector(item.type)
        )
        return emit.call_helper(_has_no_number, *floats) if is_shaped else None
    if len(ops) == 1 and (op := ops[0]).effect is Effect.READ and op.mask and not (op.old or op.block):
        is_masked = not all(op.mask.integers or [0]) and types.is_vector(item.type)
        return (
            emit.shuffle(emit.not_(emit.as_vector(op.mask)), (n % op.mask.lanes for n in range(lanes)))
            if is_masked
            else None
        )
    return None


def _overflows(emit: Emitter, opcode: str, left: Value, right: Value) -> Value:
    def wide(value: Value) -> Value:
        return emit.resize(value, 2 * value.bits, signed=True)

    return emit.compare(
        emit.binary(opcode, wide(left), wide(right)), "!=", wide(emit.binary(opcode, left, right))
    )


def _is_out_of_range(emit: Emitter, value: Value, bits: int, signed: bool) -> Value:
    value, end = emit.resize_float(value, 64), 2.0 ** (bits - signed)
    return emit.not_(
        emit.and_(emit.compare(value, ">", -end - 1 if signed else -1), emit.compare(value, "<", end))
    )


def _has_no_number(emit: Emitter, *values: Value) -> Value:
    is_finite = (emit.compare(emit.intrinsic("fabs", value), "<", float("inf")) for value in values)
    return emit.not_(functools.reduce(emit.and_, is_finite))


def _seed(emit: Emitter, salt: Value, bits: int) -> Value:
    mixed = emit.mul(emit.add(emit.mul(state.of_launch(emit, "seed"), _ODD), salt), _ODD)
    return emit.resize(emit.lshr(emit.mul(emit.xor(mixed, emit.lshr(mixed, 32)), _ODD), 64 - bits), bits)


def _noise(emit: Emitter, type: str, salt: Value) -> Value:
    bits = _seed(emit, salt, types.element_bits(type))
    return emit.bitcast(emit.splat(bits, types.lanes(type)) if types.is_vector(type) else bits, type)


def _fill(emit: Emitter, memory: Value, size: Value) -> None:
    emit.clear_bytes(memory, size, _seed(emit, size, 8))


def _moved(emit: Emitter, value: Value, salt: Value) -> Value:
    """By the same amount for the same number, so that an iteration can still come to rest.

    Zero and NaN may change their signs too, NaN its payload, and an infinity may become the largest number.
    """
    raw, bits = emit.as_integer(value), value.bits
    sign, infinity = 1 << bits - 1, _INFINITY[bits]
    mixed = emit.mul(emit.xor(raw, _noise(emit, raw.type, salt)), _ODD >> 64 - bits | 1)
    mixed = emit.mul(emit.xor(mixed, emit.lshr(mixed, bits // 2)), _ODD >> 64 - bits | 1)
    size = emit.and_(raw, sign - 1)
    near = emit.clamp(emit.add(size, emit.ashr(mixed, bits - _MOVED_BITS[bits])), 0, infinity)
    is_nan = emit.is_nan(value)
    near = emit.select(is_nan, emit.or_(emit.and_(mixed, sign - 1), infinity | 1), near)
    signs = emit.select(emit.or_(is_nan, emit.compare(size, "==", 0)), emit.shl(mixed, bits // 2), raw)
    return emit.as_float(emit.or_(near, emit.and_(signs, sign)))
