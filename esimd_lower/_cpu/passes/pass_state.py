from esimd_lower._cpu.abi import HOOK_PREFIX, HOST_PREFIX
from esimd_lower._cpu.passes.write_entries import STATE
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Instruction, Parameter, flow
from esimd_lower._ir.editing import append_argument


def pass_state(translation: Translation) -> None:
    """Hand the work-item's state from the entry down to every hook, as a last parameter.

    A call through a pointer always passes it, as its target may need it.
    """
    listing, functions = translation.listing, translation.functions()
    helpers = {function.name for function in functions if not function.is_kernel}
    hooks = {
        name
        for name, function in listing.functions.items()
        if name.startswith((HOOK_PREFIX, HOST_PREFIX)) and not function.is_definition
    }
    calling_pointers = {f.name for f in functions if any(map(_is_indirect_call, f.instructions()))}
    takers = hooks | flow.address_taken(listing, helpers) | (calling_pointers & helpers)
    takers |= flow.callers(listing, takers) & helpers
    for function in functions:
        for item in function.instructions():
            if item.callee in takers or _is_indirect_call(item):
                append_argument(item, STATE)
    for function in (listing.functions[name] for name in takers):
        function.parameters.append(Parameter(STATE.type, [], STATE.text if function.is_definition else ""))
        function.remove_attributes(lambda key: key == "memory")


def _is_indirect_call(instruction: Instruction) -> bool:
    return instruction.opcode == "call" and instruction.callee is None
