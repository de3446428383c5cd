"""Bodies for the declared functions through which code reaches its launch and the layer's C."""

from collections.abc import Callable

from esimd_lower._cpu import abi
from esimd_lower._cpu.passes.privatize_globals import PRIVATE_GLOBAL
from esimd_lower._cpu.semantics.memory import SLM_BASE, SLM_SIZE, SURFACE_BASE, SURFACE_SIZE
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Value
from esimd_lower._ir.syntax import symbol

CHECKS = f"{abi.HOOK_PREFIX}checks"
"""Returns `launch->checks`."""

_CONSTANT = ", !invariant.load !{}"


def _member(result: str, type: str, aggregate: str, pointer: str, index: int, marks: str = "") -> list[str]:
    return [
        f"{result}.at = getelementptr {aggregate}, ptr {pointer}, i32 0, i32 {index}",
        f"{result} = load {type}, ptr {result}.at{marks}",
    ]


def _of_state(result: str, index: int, type: str = "ptr") -> list[str]:
    return _member(result, type, abi.STATE, "%state", index)


def _of_launch(result: str, index: int, type: str = "ptr") -> list[str]:
    return _of_state("%launch", abi.STATE_LAUNCH) + _member(
        result, type, abi.LAUNCH, "%launch", index, _CONSTANT
    )


def _of_surface(index: int, type: str) -> list[str]:
    return [
        *_of_state("%table", abi.STATE_SURFACES),
        *_of_state("%count", abi.STATE_SURFACE_COUNT, "i32"),
        "%is_valid = icmp ult i32 %operand.0, %count",
        "%index = select i1 %is_valid, i32 %operand.0, i32 %count",
        f"%row = getelementptr {abi.SURFACE}, ptr %table, i32 %index",
        *_member("%result", type, abi.SURFACE, "%row", index),
    ]


def _find_function(translation: Translation, name: str) -> list[str]:
    names = translation.description.host_functions
    names.append(name)
    return [
        *_of_launch("%functions", abi.LAUNCH_HOST_FUNCTIONS),
        f"%function.at = getelementptr ptr, ptr %functions, i32 {len(names) - 1}",
        f"%function = load ptr, ptr %function.at{_CONSTANT}",
    ]


_HOOKS: dict[str, Callable[[Translation], list[str]]] = {
    SURFACE_BASE: lambda _: _of_surface(0, "ptr addrspace(1)"),
    SURFACE_SIZE: lambda _: _of_surface(1, "i64"),
    SLM_SIZE: lambda _: _of_launch("%result", abi.LAUNCH_SLM_SIZE, "i32"),
    CHECKS: lambda _: [  # another thread may be setting it
        *_of_state("%launch", abi.STATE_LAUNCH),
        f"%checks = getelementptr {abi.LAUNCH}, ptr %launch, i32 0, i32 {abi.LAUNCH_CHECKS}",
        "%result = load atomic ptr, ptr %checks acquire, align 8",
    ],
    # The same for a whole work-group, so the call may be merged with others and moved out of loops.
    SLM_BASE: lambda translation: [
        *_find_function(translation, "esimd_slm"),
        "%result = call ptr addrspace(3) %function() nounwind willreturn memory(none)",
    ],
    PRIVATE_GLOBAL: lambda _: [
        *_of_state("%table", abi.STATE_PRIVATE_GLOBALS),
        "%row = getelementptr ptr, ptr %table, i32 %operand.0",
        "%result = load ptr, ptr %row",
    ],
}


def define_hooks(translation: Translation) -> None:
    for function in list(translation.listing.functions.values()):
        if not function.is_definition and (
            function.name in _HOOKS or function.name.startswith(abi.HOST_PREFIX)
        ):
            translation.listing.add_function(_definition(translation, function))


def _definition(translation: Translation, hook: Function) -> str:
    result = hook.header.return_type
    operands = [Value(item.type, f"%operand.{number}") for number, item in enumerate(hook.parameters[:-1])]
    if hook.name in _HOOKS:
        lines = _HOOKS[hook.name](translation)
    else:
        call = f"call {result} %function({', '.join(['ptr %item', *map(str, operands)])}) nounwind"
        lines = _find_function(translation, hook.name.lstrip("_")) + _of_state("%item", abi.STATE_ITEM)
        lines.append(call if result == "void" else f"%result = {call}")
    lines.append("ret void" if result == "void" else f"ret {result} %result")
    parameters = ", ".join([*map(str, operands), "ptr %state"])
    body = "".join(f"  {line}\n" for line in lines)
    header = f"define internal spir_func {result} {symbol(hook.name)}({parameters}) alwaysinline nounwind"
    return f"{header} {{\n{body}}}"
