"""Some GPUs have no 64-bit integer unit. The back end emulates one after its last clean-up, so it shifts
halves that are known to be zero, and widens a loop's counter to 64 bits if an address depends on it.

Why no result changes: a scaled index is the same number modulo 2**64, and its high half is left out only
where a bound proves it zero. Of two unsigned numbers, the high halves decide unless they are equal.
"""

from collections.abc import Mapping

from esimd_lower._genx.devices import Feature, device_named
from esimd_lower._ir import Emitter, Function, Instruction, Module, Value, flow, types
from esimd_lower._ir.halves import halves, shift_behind, shifted
from esimd_lower.passes.options import Options

_RELATIONS = {"ult": "<", "ule": "<=", "ugt": ">", "uge": ">="}


def split_wide_integers(module: Module, options: Options) -> None:
    """Scale indices and compare sizes in 32-bit halves, on a device that emulates 64-bit integers."""
    for function in module.listing.definitions() if _is_emulated(options) else ():
        split_in(function, options)


def _is_emulated(options: Options) -> bool:
    return bool(options.device) and Feature.INTEGERS_64 not in device_named(options.device or "").features


def split_in(function: Function, options: Options) -> None:
    if _is_emulated(options):
        definitions = function.definitions()
        for step in function.having("getelementptr", "icmp"):
            (_split_comparison if step.opcode == "icmp" else _split_index)(step, definitions)


def join_indices(function: Function) -> None:
    """Undo the split of each index, for a pass that reads addresses."""
    definitions = function.definitions() if function.mentions("bitcast <2 x i32>") else {}
    for step in definitions.values():
        if step.opcode == "bitcast" and (found := shift_behind(step, definitions)):
            emit = Emitter(before=step)
            again = shifted(emit, *found, definitions)
            if _is_same(step.value, again, definitions | {item.value.text: item for item in emit.emitted}):
                step.replace_with(emit.shl(*found))


def _is_same(first: Value, second: Value, definitions: Mapping[str, Instruction]) -> bool:
    """The source may have put two halves together in a way of its own."""
    left, right = definitions.get(first.text), definitions.get(second.text)
    if first == second or not (left and right):
        return first == second
    pairs = zip(left.operands, right.operands, strict=False)
    return (left.opcode, left.type) == (right.opcode, right.type) and all(
        _is_same(*pair, definitions) for pair in pairs
    )


def _is_wide(value: Value) -> bool:
    return value.type == types.I64 and value.is_local


def _split_index(step: Instruction, definitions: Mapping[str, Instruction]) -> None:
    base, *indices = step.operands
    if len(indices) != 1 or not _is_wide(indices[0]) or not _is_in_global_memory(base, definitions):
        return
    size = types.allocation_size(step.stated_type, step.function.listing.types)
    if size.bit_count() == 1 and size < 1 << 32:
        emit = Emitter(before=step)
        step.replace_with(emit.offset(base, shifted(emit, indices[0], size.bit_length() - 1, definitions)))


def _is_in_global_memory(pointer: Value, definitions: Mapping[str, Instruction]) -> bool:
    """The back end keeps a private array in registers only while it can read the indices."""
    root, _ = flow.path_to(pointer, definitions)
    source, space = definitions.get(root.text), types.address_space(root.type)
    is_loaded = space == types.GENERIC and source is not None and source.opcode == "load"
    return root.is_local and not types.is_vector(pointer.type) and (space == types.GLOBAL or is_loaded)


def _split_comparison(step: Instruction, definitions: Mapping[str, Instruction]) -> None:
    if (relation := _RELATIONS.get(step.flags[-1])) and all(map(_is_wide, step.operands)):
        emit = Emitter(before=step)
        first, second = (halves(emit, operand) for operand in step.operands)
        is_tie = emit.compare(first[1], "==", second[1])
        step.replace_with(emit.compare(emit.select(is_tie, *first), relation, emit.select(is_tie, *second)))
