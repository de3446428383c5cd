"""`invoke_simd`, and the other operations in which work-items meet.

On a GPU a sub-group is the lanes of one thread, which also runs the ESIMD function. Here each lane is a
work-item of its own, and the first calls the function for all.
"""

from esimd_lower._cpu.image import is_ordinary
from esimd_lower._cpu.passes.preparation import inline_calls
from esimd_lower._cpu.passes.refusals import refusal
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._genx.decode import blaming
from esimd_lower._genx.decoders.groups import GATHER, JOIN, NON_UNIFORM, SHUFFLE, SUB_GROUP
from esimd_lower._genx.intrinsics import INVOKE_SIMD
from esimd_lower._ir import Emitter, Function, Instruction, Parameter, Value, editing, flow, types
from esimd_lower._ir.values import i32, zero
from esimd_lower._native.abi import Meeting, Trait
from esimd_lower._semantics import apply, groups, state
from esimd_lower.passes.check_device import check_sub_groups


def call_simd_functions(translation: Translation) -> None:
    """The first work-item of a sub-group calls the function of an `invoke_simd`, with the values of all."""
    builtins = {name for name in translation.listing.functions if INVOKE_SIMD in name}
    if builtins and translation.options.device:
        check_sub_groups(translation.listing, translation.options.device)
    for function in translation.functions() if builtins else ():
        conditions: dict[Instruction, Value] = {}
        for call in function.calls(builtins):
            helper = translation.listing.functions.get(call.operands[0].symbol or "")
            if not helper or not helper.is_definition:
                note = "build with -fno-sycl-device-code-split-esimd, and define it in the same source file"
                raise refusal(call, "invoke_simd of a function that is in another device image", note)
            # sycl-post-link drops the call's line. What follows it takes its result, or ends its statement.
            editing.borrow_line(call)
            with blaming(call):
                conditions |= _call_for_all(Emitter(before=call), call, helper)
        editing.run_only_if(function, conditions)
    translation.traits |= (Trait.HAS_LANES | Trait.ORDERS_PAIRS) * bool(builtins)
    for _ in range(2 if builtins else 0):  # the helper may be given the function as a pointer
        inline_calls(translation)


def _call_for_all(emit: Emitter, call: Instruction, helper: Function) -> dict[Instruction, Value]:
    given, returned = call.operands[1:], helper.header.return_type
    require(len(given) == len(helper.parameters), "its arguments do not match those of its function")
    arguments = [_argument(emit, *pair) for pair in zip(given, helper.parameters, strict=True)]
    state.call_builtin(emit, JOIN, types.VOID)
    lane = state.call_builtin(emit, f"{state.BUILTIN}SubgroupLocalInvocationId", types.I32)
    is_first = emit.compare(lane, "==", 0)
    result = emit.call(helper.name, returned, *arguments)
    conditions = {emit.emitted[-1]: is_first}
    shared = result if result.text else zero(types.I32)
    result = state.call_builtin(emit, SHUFFLE, shared.type, shared, i32(0))
    if call.result and types.is_vector(returned) and not types.is_vector(call.type):
        result = emit.extract(result, lane)
    if call.result and result.type != call.type:
        result = emit.compare(result, "!=", 0) if call.type == types.I1 else emit.wrap(result, call.type)
    call.replace_with(result)
    return conditions


def _argument(emit: Emitter, value: Value, parameter: Parameter) -> Value:
    """A uniform one has the parameter's type already. A mask's lanes are 0 or 1."""
    if value.type == parameter.type:
        return value
    lanes = state.call_builtin(emit, GATHER, types.with_element(parameter.type, value.type), value)
    return lanes if lanes.type == parameter.type else emit.resize(lanes, types.element_bits(parameter.type))


def choose_sub_group_size(translation: Translation) -> None:
    """That which the kernel requires, or which the GPU's compiler chooses for it."""
    assert translation.sub_group_size
    translation.traits |= Trait.IS_ORDINARY * is_ordinary(translation.kernel)


def lower_group_operations(translation: Translation) -> None:
    """Shuffles, reductions, `dpasw` and a sub-group's barrier wait for the others, and read their values."""
    has_parts = any(NON_UNIFORM in name for name in translation.listing.functions)
    for function in translation.functions():
        if not function.mentions("__spirv_Group", "__spirv_Subgroup", "Barrier", "dpasw"):
            continue
        for call in (item for block in flow.blocks_loop_by_loop(function) for item in block.instructions):
            emit = Emitter(before=call)
            if rule := groups.GROUP_RULES.get(call.stem):
                apply.apply_rule(emit, call, rule, translation.sites.add(call))
            elif (kind := _meeting_at(call, has_parts)) and translation.sub_group_size > 1:
                emit.call_helper(groups.wait_for_sub_group, types.VOID, translation.sites.add(call), kind)
            else:
                continue
            translation.traits |= Trait.WAITS


def _meeting_at(call: Instruction, has_parts: bool) -> Meeting | None:
    """The barrier of a part of a sub-group is a mere fence, as the headers count on its running in step."""
    if call.stem == "__spirv_ControlBarrier" and call.operands[0].integer == SUB_GROUP:
        return Meeting.OF_ALL
    return Meeting.OF_SOME if has_parts and call.stem == "__spirv_MemoryBarrier" else None
