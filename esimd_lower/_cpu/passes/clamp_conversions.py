from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, types

_HALF_INFINITIES = {1: "0xH7C00", -1: "0xHFC00"}


def clamp_conversions(translation: Translation) -> None:
    """The hardware converts a float that is out of range to the nearest integer, and NaN to zero.

    C++ leaves that undefined, but kernels rely on it. LLVM's `fptosi.sat` would go lane by lane on x86.
    """
    for function in translation.functions():
        for item in function.instructions() if function.mentions("fptosi", "fptoui") else ():
            if item.opcode in ("fptosi", "fptoui") and types.element_bits(item.type) in (32, 64):
                _clamp(function, item)


def _clamp(function: Function, cast: Instruction) -> None:
    source, type, bits = cast.operands[0], cast.type, types.element_bits(cast.type)
    low, end = (-(1 << bits - 1), 1 << bits - 1) if cast.opcode == "fptosi" else (0, 1 << bits)
    mask, result = types.with_element(type, "i1"), function.fresh("converted")
    lines = [f"{result} = {cast.opcode} {source} to {type}"]
    for predicate, bound, instead in (("oge", end, end - 1), ("ole", low, low), ("uno", 0, 0)):
        test, before = function.fresh("outside"), result
        result = cast.value.text if predicate == "uno" else function.fresh("clamped")
        lines.append(f"{test} = fcmp {predicate} {source}, {_constant(source.type, bound)}")
        lines.append(f"{result} = select {mask} {test}, {type} {_constant(type, instead)}, {type} {before}")
    cast.replace(*lines)


def _constant(type: str, number: int) -> str:
    element = types.element(type)
    text = f"{number}.0" if types.is_float(type) else str(number)
    if element == "half" and number:  # every finite half is within range
        text = _HALF_INFINITIES[number // abs(number)]
    return f"splat ({element} {text})" if types.is_vector(type) else text
