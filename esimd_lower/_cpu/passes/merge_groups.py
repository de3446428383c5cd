"""ESIMD programs often launch groups of one work-item, and starting a group costs the runtime more than a
short kernel does. Where a group's work-items share nothing, the layer may run several groups as one.

Why no result changes: SYCL promises no order among groups, and a merged group runs their work-items one
after another. A work-item could tell only through its ids, a barrier or SLM. A kernel qualifies if it has no
barrier and no SLM, and reads ids only in ways that are converted here.

Groups are merged along dimension 0, so the ids of that dimension are converted back to the program's.
"""

from esimd_lower._cpu import abi
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, Listing, types
from esimd_lower._ir.names import intrinsic_stem

_OF_THE_GROUP = ("LocalInvocationId", "WorkgroupId", "WorkgroupSize", "NumWorkgroups")
_SAME_IN_ANY_GROUP = (
    "llvm.",
    "__spirv_ocl_",
    "__spirv_Atomic",
    "__spirv_Convert",
    *(f"__spirv_BuiltInGlobal{name}" for name in ("InvocationId", "Size", "Offset", "LinearId")),
)


def merge_groups(translation: Translation) -> None:
    for kernel in translation.kernels():
        if not translation.request.check and _shares_nothing(translation.listing, kernel):
            translation.description.kernels[kernel.name].may_merge_groups = True
            for call in kernel.instructions():
                if _group_builtin(call) and call.operands[0].integer == 0:
                    _convert(translation.listing, kernel, call)


def _group_builtin(item: Instruction) -> str | None:
    name = abi.builtin_name(item.callee)
    return name if name in _OF_THE_GROUP and item.operands[0].integer is not None else None


def _shares_nothing(listing: Listing, kernel: Function) -> bool:
    """Barriers, SLM and findings all go through the layer's functions, which are called by pointer."""
    reached = (listing.functions.get(name) for name in listing.reachable([kernel.name]))
    functions = {function.name: function for function in reached if function and function.is_definition}
    return not kernel.attachment("reqd_work_group_size") and all(
        not function.mentions(types.pointer(types.LOCAL), abi.ID_VARIABLE)
        and all(
            call.callee in functions
            or intrinsic_stem(call.callee or "").startswith(_SAME_IN_ANY_GROUP)
            or (function is kernel and _group_builtin(call))
            for call in function.instructions()
            if call.opcode == "call"
        )
        for function in functions.values()
    )


def _convert(listing: Listing, kernel: Function, call: Instruction) -> None:
    def add(text: str) -> str:
        name = kernel.fresh("merged")
        call.insert_before(f"{name} = {text}")
        return name

    def of_launch(member: int) -> str:
        launch = add(f"inttoptr {kernel.parameters[-1].value} to ptr")
        address = add(f"getelementptr {abi.LAUNCH}, ptr {launch}, i32 0, i32 {member}")
        return add(f"zext i32 {add(f'load i32, ptr {address}, !invariant.load !{{}}')} to i64")

    def actual(builtin: str) -> str:
        name = kernel.fresh("actual")
        call.insert_before(abi.builtin_call(listing, name, builtin, 0))
        return name

    builtin = str(_group_builtin(call))
    if builtin == "LocalInvocationId":
        beyond = add(f"shl i64 -1, {of_launch(abi.LAUNCH_LOCAL_BITS)}")
        result = add(f"and i64 {actual(builtin)}, {add(f'xor i64 {beyond}, -1')}")
    else:
        opcode = "udiv" if builtin == "WorkgroupSize" else "mul"
        result = add(f"{opcode} i64 {actual(builtin)}, {of_launch(abi.LAUNCH_MERGED_GROUPS)}")
    if builtin == "WorkgroupId":
        among_merged = add(f"lshr i64 {actual('LocalInvocationId')}, {of_launch(abi.LAUNCH_LOCAL_BITS)}")
        result = add(f"add i64 {result}, {among_merged}")
    call.replace_with(result)
