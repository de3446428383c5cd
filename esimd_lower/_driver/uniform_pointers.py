"""Telling an `invoke_simd` callee which of its pointers are global. Only a whole mixed image shows that.

The pointers arrive as generic ones, for which the vector back end tests at each access whether it is to SLM.
"""

from esimd_lower._genx.intrinsics import INVOKE_SIMD
from esimd_lower._ir import Emitter, Function, Instruction, Listing, Value, types
from esimd_lower._ir.syntax import symbols_in

_GLOBAL, _GENERIC = types.pointer(1), types.pointer(4)

_Site = tuple[list[Value], dict[str, Instruction]]
"""The arguments of one `invoke_simd`, and the definitions in the function that makes it."""


def mark_global_pointers(listing: Listing) -> None:
    """The image must be complete: no other image may call its functions."""
    builtins = {name for name in listing.functions if INVOKE_SIMD in name}
    sites: dict[str, list[_Site]] = {}
    for caller, call in listing.calls(builtins):
        helper, *arguments = call.operands
        if helper.symbol in listing.functions:
            sites.setdefault(helper.symbol, []).append((arguments, caller.definitions()))
    for name, calls in sites.items():
        callee = listing.functions[name]
        if callee.is_definition and _count_uses(listing, name) == len(calls):
            _mark_parameters(callee, calls)


def _count_uses(listing: Listing, name: str) -> int:
    users = [function for function in listing.definitions() if name in function.references()]
    in_code = sum(name in symbols_in(line.text) for user in users for line in user.instructions())
    return in_code + sum(name in variable.references() for variable in listing.variables.values())


def _mark_parameters(callee: Function, calls: list[_Site]) -> None:
    if any(len(arguments) != len(callee.parameters) for arguments, _ in calls):
        return
    for position, parameter in enumerate(callee.parameters):
        if parameter.type == _GENERIC and all(_is_global(given[position], known) for given, known in calls):
            # By way of an integer, as LLVM folds two opposite casts away. Global addresses carry no tag bits.
            emit = Emitter.at_start(callee)
            pointer = emit.as_pointer(emit.resize(parameter.value, 64), types.GLOBAL)
            callee.replace_uses({parameter.value: emit.as_pointer(pointer, types.GENERIC)}, keep=emit.emitted)


def _is_global(pointer: Value, definitions: dict[str, Instruction]) -> bool:
    while (source := definitions.get(pointer.text)) and source.opcode in (
        "getelementptr",
        "addrspacecast",
        "freeze",
    ):
        pointer = source.operands[0]
    return pointer.type == _GLOBAL
