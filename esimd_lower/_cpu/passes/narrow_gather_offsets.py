"""x86 gathers 16 lanes at once if their offsets have 32 bits, and only 8 if they have 64. But it takes them
as signed, where ESIMD's are unsigned. Moving 2 GiB from the offsets to the base makes them fit."""

from collections.abc import Mapping

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, Value, types
from esimd_lower._ir.editing import replace_operand

_POINTER_OPERANDS = {"llvm.masked.gather": 0, "llvm.masked.scatter": 1}
_BIAS = 1 << 31


def narrow_gather_offsets(translation: Translation) -> None:
    for function in translation.functions():
        if not function.mentions(*_POINTER_OPERANDS):
            continue
        definitions = function.definitions()
        for call in function.instructions():
            index = _POINTER_OPERANDS.get(".".join((call.callee or "").split(".")[:3]))
            if index is not None and (found := _base_and_offsets(call.operands[index], definitions)):
                replace_operand(call, index, _rebuild(function, call, call.operands[index].type, *found))


def _base_and_offsets(pointers: Value, definitions: Mapping[str, Instruction]) -> tuple[Value, Value] | None:
    """One base, which is a pointer or an address, and the 32-bit offsets that are added to it."""

    def operands(value: Value, opcode: str) -> list[Value]:
        step = definitions.get(value.text)
        return step.operands if step and step.opcode == opcode else []

    def repeated(vector: Value) -> Value | None:
        shuffled = operands(vector, "shufflevector")
        inserted = (
            operands(shuffled[0], "insertelement")
            if shuffled and shuffled[2].text == "zeroinitializer"
            else []
        )
        return inserted[1] if inserted and inserted[2].integer == 0 else None

    candidates: list[tuple[Value | None, Value]] = []
    if (
        len(indexed := operands(pointers, "getelementptr")) == 2
        and definitions[pointers.text].stated_type == "i8"
    ):
        candidates.append((None if types.is_vector(indexed[0].type) else indexed[0], indexed[1]))
    for addresses in operands(pointers, "inttoptr"):
        terms = operands(addresses, "add") if types.element(addresses.type) == "i64" else []
        candidates += zip(map(repeated, terms), reversed(terms), strict=True)
    for base, wide in candidates:
        for offsets in operands(wide, "zext"):
            if base and types.element(offsets.type) == "i32" and types.lanes(offsets.type) > 8:
                return base, offsets
    return None


def _rebuild(function: Function, user: Instruction, type: str, base: Value, offsets: Value) -> str:
    pointer = types.element(type)
    start, moved, signed, pointers = (function.fresh("gather") for _ in range(4))
    user.insert_before(
        f"{start} = {'inttoptr' if base.type == 'i64' else 'bitcast'} {base} to {pointer}",
        f"{moved} = getelementptr i8, {pointer} {start}, i64 {_BIAS}",
        f"{signed} = xor {offsets}, splat (i32 {-_BIAS})",
        f"{pointers} = getelementptr i8, {pointer} {moved}, {offsets.type} {signed}",
    )
    return pointers
