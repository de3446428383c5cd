"""LLVM's own instructions, where the GPU's code gives another answer than a CPU's would.

Each rule follows the vISA documents and the instructions that the back end emits.
"""

from collections.abc import Iterator

from esimd_lower._cpu.abi import declared_call
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, Value, types
from esimd_lower._ir.names import intrinsic_stem

_AS_UNSIGNED = {"sext": "zext", "sitofp": "uitofp"}
_SATURATE_AS_UNSIGNED = {"sstrunc.sat": "sutrunc.sat", "ustrunc.sat": "uutrunc.sat"}


def _having(translation: Translation, *opcodes: str) -> Iterator[tuple[Function, Instruction]]:
    for function in translation.functions():
        yield from ((function, item) for item in function.instructions() if item.opcode in opcodes)


def _add(function: Function, before: Instruction, type: str, text: str) -> Value:
    result = Value(type, function.fresh("gpu"))
    before.insert_before(f"{result.text} = {text}")
    return result


def _genx(translation: Translation, item: Instruction, stem: str, *operands: Value) -> None:
    suffixes = ".".join(types.suffix(value.type) for value in (item.value, *operands))
    item.replace(declared_call(translation.listing, f"llvm.genx.{stem}.{suffixes}", operands, item.value))


def wrap_shift_counts(translation: Translation) -> None:
    """A shift works on at least 32 bits, and uses the low 5 bits of its count, or 6 for 64-bit lanes."""
    for function, shift in _having(translation, "shl", "lshr", "ashr"):
        bits, (value, count) = types.element_bits(shift.type), shift.operands
        if bits in (8, 16, 32, 64) and count.integers is None:
            wide = types.with_element(shift.type, f"i{max(bits, 32)}")
            if bits < 32:
                extend = "sext" if shift.opcode == "ashr" else "zext"
                value, count = (
                    _add(function, shift, wide, f"{extend} {v} to {wide}") for v in (value, count)
                )
            low = (
                f"splat (i{max(bits, 32)} {max(bits, 32) - 1})"
                if types.is_vector(wide)
                else max(bits, 32) - 1
            )
            count = _add(function, shift, wide, f"and {count}, {low}")
            shifted = _add(function, shift, wide, f"{shift.opcode} {value}, {count.text}")
            shift.replace(f"{shift.result} = {'trunc' if bits < 32 else 'bitcast'} {shifted} to {shift.type}")


def convert_like_gpu(translation: Translation) -> None:
    """A float that is out of range becomes the nearest integer, and NaN zero.

    No instruction converts a double to a byte or a half, so these go by way of a word or a float.
    """
    for function, cast in _having(translation, "fptosi", "fptoui", "fptrunc"):
        (source,), target = cast.operands, types.element(cast.type)
        between = (
            {"i8": "i16", "half": "float"}.get(target) if types.element(source.type) == "double" else None
        )
        if between:
            type = types.with_element(cast.type, between)
            first, second = ("fptosi", "trunc") if target == "i8" else ("fptrunc", "fptrunc")
            middle = Value(type, function.fresh("between"))
            cast.replace(
                f"{middle.text} = {first} {source} to {type}",
                f"{cast.result} = {second} {middle} to {cast.type}",
            )
    for _, cast in _having(translation, "fptosi", "fptoui"):
        if types.element_bits(cast.type) in (8, 16, 32, 64):
            _genx(translation, cast, f"{cast.opcode}.sat", *cast.operands)


def widen_absolute_values(translation: Translation) -> None:
    """`abs` is a modifier of the conversion that reads it, which has room for the most negative number."""
    for function in translation.functions():
        absolute = {
            item.value
            for item in function.instructions()
            if intrinsic_stem(item.callee or "") in ("absi", "llvm.abs")
        }
        for item in function.instructions() if absolute else ():
            stem = intrinsic_stem(item.callee or "")
            if item.opcode in _AS_UNSIGNED and item.operands[0] in absolute:
                item.replace(f"{item.result} = {_AS_UNSIGNED[item.opcode]} {item.operands[0]} to {item.type}")
            elif stem in _SATURATE_AS_UNSIGNED and item.operands[0] in absolute:
                _genx(translation, item, _SATURATE_AS_UNSIGNED[stem], *item.operands)


def fuse_multiply_adds(translation: Translation) -> None:
    """The back end fuses a sum with a product, the left one first, whatever `-fp-model` says."""
    for function in translation.functions():
        products = {item.value: item.operands for item in function.instructions() if item.opcode == "fmul"}
        for item in function.instructions() if products else ():
            if item.opcode not in ("fadd", "fsub") or not products.keys() & set(item.operands):
                continue
            left, right = item.operands
            operands = [*products[left], right] if left in products else [*products[right], left]
            if item.opcode == "fsub":
                negated = 2 if left in products else 1
                operands[negated] = _add(function, item, item.type, f"fneg {operands[negated]}")
            name = f"llvm.fma.{types.suffix(item.type)}"
            item.replace(declared_call(translation.listing, name, operands, item.value))
