"""Some GPUs have no 64-bit integer unit. The back end emulates one after its last clean-up, so it shifts
halves that are known to be zero, and widens a loop's counter to 64 bits if an address depends on it.

Why no result changes: a scaled index is the same number modulo 2**64, and its high half is left out only
where a bound proves it zero. Of two unsigned numbers, the high halves decide unless they are equal.
"""

from collections.abc import Mapping

from esimd_lower._genx.devices import Feature, device_named
from esimd_lower._ir import Emitter, Instruction, Module, Value, flow, types
from esimd_lower._ir.halves import halves, shifted
from esimd_lower.passes.options import Options

_RELATIONS = {"ult": "<", "ule": "<=", "ugt": ">", "uge": ">="}


def split_wide_integers(module: Module, options: Options) -> None:
    """Scale indices and compare sizes in 32-bit halves, on a device that emulates 64-bit integers."""
    if not options.device or Feature.INTEGERS_64 in device_named(options.device).features:
        return
    for function in module.listing.definitions():
        definitions = function.definitions()
        for step in function.having("getelementptr", "icmp"):
            (_split_comparison if step.opcode == "icmp" else _split_index)(step, definitions)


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
