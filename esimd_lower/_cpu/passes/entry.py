"""The function that the scheduler calls, and the way from there to each work-item's state."""

from collections.abc import Sequence

from esimd_lower._cpu.passes.ids import OF_ITEM
from esimd_lower._cpu.passes.interleave_work_items import TOGETHER, copies_in
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Emitter, Function, Instruction, Parameter, Value, editing, flow, types
from esimd_lower._ir.emitter import CACHE_LINE
from esimd_lower._ir.values import i64, poison
from esimd_lower._native import abi
from esimd_lower._semantics import state

_MOST_INLINED_INSTRUCTIONS = (
    2000  # a call costs a longer kernel nothing, and a loop around it slows LLVM down
)


def write_entry(translation: Translation) -> None:
    """Add the entry, which fetches the arguments and runs the kernel for a number of work-items."""
    listing, kernel = translation.listing, translation.kernel
    for body in filter(None, (kernel, listing.functions.get(TOGETHER))):
        is_short = (
            len(body.instructions()) <= _MOST_INLINED_INSTRUCTIONS or translation.traits & abi.Trait.SUSPENDS
        )
        body.header.qualifiers, body.header.trailer = ["internal", "spir_func"], []
        body.header.attributes = [
            "nounwind",
            "alwaysinline" if is_short and not translation.options.debug else "noinline",
        ]
        body.set_attribute("probe-stack", "inline-asm")  # so that a large frame cannot jump over the guard
    entry = listing.define(abi.KERNEL_ENTRY, types.VOID, [types.I64], qualifiers="spir_func")
    emit = Emitter(at_end=entry.blocks[0])
    arguments = [_argument(emit, *item) for item in enumerate(kernel.parameters[: -len(OF_ITEM)])]
    item, size = state.item(emit), state.of_launch(emit, "local_size")
    first = [state.read(emit, abi.ITEM, item, member, may_change=True) for member in OF_ITEM.values()]

    def following(ids: Sequence[Value]) -> list[Value]:
        global_id, local_id = (emit.add(id, 1) for id in ids[:2])
        is_in_group = emit.compare(local_id, "<", size)
        return [
            global_id,
            emit.select(is_in_group, local_id, 0),
            emit.select(is_in_group, ids[2], emit.add(ids[2], 1)),
        ]

    def alone(left: Value, *ids: Value) -> list[Value]:
        state.write(emit, abi.ITEM, item, **dict(zip(OF_ITEM.values(), ids, strict=True)))
        emit.call(kernel.name, types.VOID, *arguments, *ids)
        return [emit.compare(left, ">", 1), emit.sub(left, 1), *following(ids)]

    def together(left: Value, *ids: Value) -> list[Value]:
        each = [list(ids)]
        for _ in range(copies):
            each.append(following(each[-1]))
        emit.call(TOGETHER, types.VOID, *arguments, *(id for own in each[:copies] for id in own))
        return [emit.compare(left, ">=", 2 * copies), emit.sub(left, copies), *each[-1]]

    count = entry.parameters[0].value
    if translation.traits & abi.Trait.WAITS:  # it gets one work-item at a time
        emit.call(kernel.name, types.VOID, *arguments, *first)
    elif TOGETHER in listing.functions:
        copies = copies_in(listing.functions[TOGETHER], kernel)
        spare, ids = emit.urem(count, copies), [emit.spill(id) for id in first]
        for rounds, step in ((emit.sub(count, spare), together), (spare, alone)):
            with emit.only_if(emit.compare(rounds, "!=", 0)):
                _, *last = emit.loop(step, rounds, *(emit.read(id, types.I64) for id in ids))
                for id, value in zip(ids, last, strict=True):
                    emit.write(id, value)
    else:
        emit.loop(alone, count, *first)
    emit.ret()


def _argument(emit: Emitter, position: int, parameter: Parameter) -> Value:
    if types.target_parts(parameter.type):
        return poison(parameter.type)  # a surface: its uses have its index by now
    record = state.element(emit, state.of_launch(emit, "arguments"), abi.ARGUMENT.type.size, position)
    space = types.address_space(parameter.type)
    pointer = emit.as_pointer(state.read(emit, abi.ARGUMENT, record, "address"), space or types.PRIVATE)
    if not parameter.byval:
        return emit.read(pointer, parameter.type) if space is None else pointer
    copy = emit.variable(parameter.byval, max(parameter.alignment or 1, CACHE_LINE))
    emit.copy_bytes(copy, pointer, i64(types.store_size(parameter.byval, emit.listing.types)))
    return emit.as_pointer(copy, space or types.PRIVATE)


def pass_item(translation: Translation) -> None:
    """Hand the work-item down to each function that needs it, as a last parameter.

    A call through a pointer always passes it, as its target may need it.
    """
    listing, hooks = translation.listing, {state.ITEM, state.LAUNCH}
    functions = {function.name: function for function in listing.definitions()}
    indirect = {call for function in translation.functions() for call in _indirect_calls(function)}
    takers = flow.address_taken(listing, set(functions)) | {call.function.name for call in indirect}
    takers |= flow.callers(listing, takers | hooks)
    promises = ["align 8", f"dereferenceable({abi.ITEM.type.size})"]
    for function in (function for name, function in functions.items() if name in takers):
        item = Parameter(types.POINTER, promises, function.fresh("item"))
        function.parameters.append(item)
        function.remove_attributes(lambda key: key == "memory")
        for call in function.having("call"):
            if call.callee == state.ITEM:
                call.replace_with(item.value)
            elif call.callee == state.LAUNCH:
                emit = Emitter(before=call)
                place = state.place(emit, abi.ITEM, item.value, "launch")
                call.replace_with(emit.load_pointer(place, abi.LAUNCH.type.size))
            elif call.callee in takers or call in indirect:
                editing.append_argument(call, item.value)


def _indirect_calls(function: Function) -> list[Instruction]:
    """Not those of the C's functions, which take the work-item first."""
    items = {call.value for call in function.calls({state.ITEM})}
    return [
        call for call in function.having("call") if not call.callee and items.isdisjoint(call.operands[:1])
    ]
