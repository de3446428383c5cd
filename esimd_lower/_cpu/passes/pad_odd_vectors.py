"""LLVM's code generator hands a vector from block to block lane by lane, unless its length is a power of two.
That is slow to compile and to run, so such a vector crosses with spare lanes at its end.

Why no result changes: each use takes the first lanes back, and nothing reads the others.
"""

from collections.abc import Callable

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Block, Emitter, Function, Instruction, Value, editing, types, x86
from esimd_lower._ir.values import poison


def pad_odd_vectors(translation: Translation) -> None:
    """A speed-up: a vector that lives beyond its block gets a length that is a power of two."""
    # An instruction that makes or takes such a vector spells its length, and most others need not be read.
    if marks := {f"<{types.lanes(type)} x" for type in x86.vector_types(translation.module) if _is_odd(type)}:
        translation.module.run("instruction_namer")
        for function in translation.listing.definitions():
            if function.mentions(*marks):
                _pad_across_blocks(function, lambda item: any(mark in item.text for mark in marks))


def _is_odd(type: str) -> bool:
    return types.is_vector(type) and types.lanes(type).bit_count() > 1 and types.lanes(type) > 4


def _resized(emit: Emitter, vector: Value, lanes: int) -> Value:
    return emit.shuffle(vector, (min(n, vector.lanes) for n in range(lanes)), poison(vector.type))


def _wide_lanes(vector: Value) -> int:
    return 1 << vector.lanes.bit_length()


def _pad_across_blocks(function: Function, may_be_odd: Callable[[Instruction], bool]) -> None:
    blocks = {block.label: (block, block.instructions) for block in function.blocks}
    odd = {
        item.value: (item, block)
        for block, instructions in blocks.values()
        for item in instructions
        if item.result and may_be_odd(item) and _is_odd(item.type)
    }
    phis = {value: item for value, (item, _) in odd.items() if item.opcode == "phi"}
    padded = {
        value: Emitter(before=phi).reserve(types.vector(_wide_lanes(value), value.element))
        for value, phi in phis.items()
    }

    def wide(value: Value, last: Instruction) -> Value:
        """A constant or a parameter is padded before `last`, and a result where it is made."""
        if value not in odd:
            return _resized(Emitter(before=last), value, _wide_lanes(value))
        if value not in padded:
            padded[value] = _resized(Emitter(after=odd[value][0]), value, _wide_lanes(value))
        return padded[value]

    def narrow_in(block: Block, user: Instruction) -> None:
        for value in dict.fromkeys(user.operands):
            if value in phis or (value in odd and odd[value][1] is not block):
                editing.replace_value(
                    user, value, _resized(Emitter(before=user), wide(value, user), value.lanes)
                )

    for block, instructions in blocks.values():
        for item in instructions:
            if item.opcode != "phi" and may_be_odd(item):
                narrow_in(block, item)
    for value, phi in phis.items():
        sources = dict(zip(phi.labels, phi.operands, strict=True))
        incoming = {label: wide(source, blocks[label][1][-1]) for label, source in sources.items()}
        Emitter(before=phi).phi(
            padded[value].type, [(incoming[label], label) for label in phi.labels], padded[value]
        )
        phi.erase()
