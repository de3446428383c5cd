"""The library's functions that reach memory become loads and stores, which the checks can see."""

from collections.abc import Callable

from esimd_lower._cpu.passes.preparation import inline_calls
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._genx.decode import blaming
from esimd_lower._genx.decoders.groups import JOIN, SUB_GROUP, WORK_GROUP
from esimd_lower._ir import Emitter, Instruction, Value, editing, flow, types
from esimd_lower._ir.values import NULL, i32
from esimd_lower._semantics import state, work_items
from esimd_lower._semantics.builtins import CASTS_IF_THERE, SECOND_RESULTS

_ACQUIRE_AND_RELEASE = 0x308  # of local and global memory, in SPIR-V's bits


def _place_in_block(emit: Emitter, pointer: Value, type: str, index: int) -> Value:
    """The work-items' first elements come first, and then their second ones."""
    size = state.call_builtin(emit, state.SUB_GROUP_SIZE, types.I32)
    number = emit.add(emit.mul(size, index), work_items.number_in_sub_group(emit, types.I32))
    return state.element(emit, pointer, types.store_size(type), number)


def _read_block(emit: Emitter, result: str, pointer: Value) -> Value:
    state.call_builtin(emit, JOIN, types.VOID)
    type = types.element(result)
    lanes = (emit.load(type, _place_in_block(emit, pointer, type, n)) for n in range(types.lanes(result)))
    return emit.bitcast(emit.join([emit.as_vector(lane) for lane in lanes]), result)


def _write_block(emit: Emitter, _: str, pointer: Value, values: Value) -> None:
    state.call_builtin(emit, JOIN, types.VOID)
    for n in range(values.lanes):
        emit.store(emit.lane(values, n), _place_in_block(emit, pointer, values.element, n))


def _copy_together(
    emit: Emitter, scope: int, type: str, target: Value, source: Value, count: Value, stride: Value
) -> None:
    """The stride is that of the side in global memory."""
    own, all = (
        (work_items.local_number, work_items.group_size)
        if scope == WORK_GROUP
        else (work_items.number_in_sub_group, work_items.sub_group_size)
    )

    def place(pointer: Value, index: Value) -> Value:
        is_local = types.address_space(pointer.type) == types.LOCAL
        return state.element(
            emit, pointer, types.allocation_size(type), index if is_local else emit.mul(index, stride)
        )

    def copy(index: Value) -> list[Value]:
        emit.store(emit.load(type, place(source, index)), place(target, index))
        return [emit.compare(following := emit.add(index, all(emit, count.type)), "<", count), following]

    first = own(emit, count.type)
    with emit.only_if(emit.compare(first, "<", count)):
        emit.loop(copy, first)


def _start_copy(emit: Emitter, call: Instruction) -> Value:
    scope, target, source, count, stride, event = call.operands
    require(scope.integer in (WORK_GROUP, SUB_GROUP), "its scope is neither the group nor the sub-group")
    emit.call_helper(_copy_together, scope.integer or 0, call.pointee, target, source, count, stride)
    return event


def _wait_for_copies(emit: Emitter, call: Instruction) -> Value:
    scope = call.operands[0]
    return state.call_builtin(
        emit, "__spirv_ControlBarrier", types.VOID, scope, scope, i32(_ACQUIRE_AND_RELEASE)
    )


def _by_helper(build: Callable[..., Value | None]) -> Callable[[Emitter, Instruction], Value]:
    def expand(emit: Emitter, call: Instruction) -> Value:
        require(types.address_space(call.operands[0].type) is not None, "the CPU cannot run it on an image")
        return emit.call_helper(build, call.type, *call.operands)

    return expand


_EXPANSIONS: dict[str, Callable[[Emitter, Instruction], Value]] = {
    "__spirv_SubgroupBlockReadINTEL": _by_helper(_read_block),
    "__spirv_SubgroupBlockWriteINTEL": _by_helper(_write_block),
    "__spirv_GroupAsyncCopy": _start_copy,
    "__spirv_GroupWaitEvents": _wait_for_copies,
}


def expand_library_accesses(translation: Translation) -> None:
    """A sub-group's blocks, a group's copies and the second result of `frexp` become plain accesses."""
    found = list(translation.having(*_EXPANSIONS))
    for emit, call in found:
        with blaming(call):
            call.replace_with(_EXPANSIONS[call.stem](emit, call))
    for emit, call in translation.having(*SECOND_RESULTS):
        *_, pointer = call.operands
        type = types.with_element(call.type, SECOND_RESULTS[call.stem] or types.element(call.type))
        own, after = emit.variable(type), Emitter(after=call)
        editing.replace_operand(
            call, len(call.operands) - 1, emit.as_pointer(own, types.address_space(pointer.type) or 0)
        )
        after.store(after.load(type, own), pointer, types.store_size(types.element(type)))
    if found:
        inline_calls(translation)


def resolve_generic_pointers(translation: Translation) -> None:
    """Where a generic pointer surely came from one kind of memory, ask no more which it is in."""
    for function in translation.functions():
        calls = function.having(*CASTS_IF_THERE)
        definitions = function.definitions() if calls else {}
        for call in calls:  # in order, so that each sees through those before it
            spaces = {types.address_space(root.type) for root in flow.roots(call.operands[0], definitions)}
            if len(spaces) == 1 and types.GENERIC not in spaces:
                wanted = types.address_space(call.type) or types.PRIVATE
                pointer = (
                    Emitter(before=call).as_pointer(call.operands[0], wanted) if wanted in spaces else None
                )
                call.replace_with(pointer or Value(call.type, NULL.text))
