"""LLVM's own instructions, where the GPU's code gives another answer than a CPU's would.

Each rule follows the vISA documents and the instructions that the back end emits.
"""

from esimd_lower._cpu.image import is_ordinary
from esimd_lower._cpu.translation import Translation
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import types
from esimd_lower._semantics.integers import shift_operands

_WIDTHS = (8, 16, 32, 64)
_AS_SIGNED = {"sushl": "ssshl", "sushl.sat": "ssshl.sat"}
_AS_UNSIGNED = {
    "sext": "zext",
    "sitofp": "uitofp",
    "sstrunc.sat": "sutrunc.sat",
    "ustrunc.sat": "uutrunc.sat",
}


def wrap_shift_counts(translation: Translation) -> None:
    """A shift works on at least 32 bits, and uses the low 5 bits of its count, or 6 for 64-bit lanes."""
    for emit, shift in translation.having("shl", "lshr", "ashr"):
        value, count = shift.operands
        if value.bits in _WIDTHS and count.integers is None:
            operands = shift_operands(emit, shift.type, value, count, signed=shift.opcode == "ashr")
            shift.replace_with(emit.resize(emit.binary(shift.opcode, *operands), value.bits))


def keep_signs_in_shifts(translation: Translation) -> None:
    """An extension is a modifier of the shift that reads it, so a sign-extended source counts as signed."""
    shifts = list(translation.having(*_AS_SIGNED))
    extended = {(item.function, item.value) for _, item in translation.having("sext")} if shifts else ()
    for emit, shift in shifts:
        if (shift.function, shift.operands[0]) in extended:
            shift.replace_with(GENX[_AS_SIGNED[shift.operation]].call(emit, shift.type, *shift.operands))


def convert_like_gpu(translation: Translation) -> None:
    """A float that is out of range becomes the nearest integer, and NaN zero.

    No instruction converts a double to a byte or a half, so these go by way of a word or a float.
    """
    for emit, cast in translation.having("fptosi", "fptoui", "fptrunc"):
        (source,), target = cast.operands, cast.value
        if (source.element, target.element) == (types.F64, types.F16):
            # The fence keeps LLVM from joining the two roundings.
            cast.replace_with(
                emit.resize_float(emit.intrinsic("arithmetic.fence", emit.resize_float(source, 32)), 16)
            )
        elif (source.element, target.element) == (types.F64, types.I8):
            words = GENX["fptosi.sat"].call(emit, types.with_element(cast.type, types.I16), source)
            cast.replace_with(emit.resize(words, 8))
        elif cast.opcode != "fptrunc" and target.bits in _WIDTHS:
            cast.replace_with(GENX[f"{cast.opcode}.sat"].call(emit, cast.type, source))


def widen_absolute_values(translation: Translation) -> None:
    """`abs` is a modifier of the conversion that reads it, which has room for the most negative number."""
    absolute = {(item.function, item.value) for _, item in translation.having("absi", "llvm.abs")}
    for emit, item in translation.having(*_AS_UNSIGNED) if absolute else ():
        (source,), unsigned = item.operands, _AS_UNSIGNED[item.operation]
        if (item.function, source) in absolute:
            is_cast = item.opcode != "call"
            item.replace_with(
                emit.cast(unsigned, source, item.value.element)
                if is_cast
                else GENX[unsigned].call(emit, item.type, source)
            )


def fuse_multiply_adds(translation: Translation) -> None:
    """The vector back end fuses a sum with a product, the left one first, whatever `-fp-model` says."""
    is_forced = not is_ordinary(translation.kernel)
    products = {
        (item.function, item.value): item.operands
        for _, item in translation.having("fmul")
        if is_forced or {"fast", "contract"} & set(item.flags)
    }
    for emit, item in translation.having("fadd", "fsub") if products else ():
        left, right = item.operands
        on_left, on_right = products.get((item.function, left)), products.get((item.function, right))
        if on_left or on_right:
            operands = [*on_left, right] if on_left else [*(on_right or ()), left]
            if item.opcode == "fsub":
                negated = 2 if on_left else 1
                operands[negated] = emit.fneg(operands[negated])
            item.replace_with(emit.intrinsic("fma", *operands))


def divide_without_traps(translation: Translation) -> None:
    """A division by zero, or one that overflows, gives some number, where x86 would end the process."""
    for emit, item in translation.having("udiv", "sdiv", "urem", "srem"):
        dividend, divisor = item.operands
        if {0, -1} & set(divisor.integers or [0]):
            # Lanes that nobody uses may be undefined, and must not trap either.
            divisor = emit.freeze(divisor)
            is_sound = emit.compare(divisor, "!=", 0)
            if item.opcode in ("sdiv", "srem"):
                fits = emit.or_(
                    emit.compare(divisor, "!=", -1),
                    emit.compare(emit.freeze(dividend), "!=", 1 << divisor.bits - 1),
                )
                is_sound = emit.and_(is_sound, fits)
            item.replace_with(emit.binary(item.opcode, dividend, emit.select(is_sound, divisor, 1)))
