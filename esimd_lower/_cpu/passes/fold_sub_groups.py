from esimd_lower._cpu.abi import builtin_call, builtin_name
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, Listing

_CONSTANTS = {"SubgroupLocalInvocationId": "0", "SubgroupSize": "1", "SubgroupMaxSize": "1"}
_COUNTS = ("NumSubgroups", "NumEnqueuedSubgroups")


def fold_sub_groups(translation: Translation) -> None:
    """Each ESIMD work-item is a sub-group of its own, whatever the CPU runtime would choose."""
    listing = translation.listing
    builtins = {name: builtin_name(name) for name in listing.functions}
    wanted = {name for name, builtin in builtins.items() if builtin in (*_CONSTANTS, *_COUNTS, "SubgroupId")}
    for function in translation.functions() if wanted else ():
        for call in function.calls(wanted):
            builtin = builtins[str(call.callee)]
            if builtin in _CONSTANTS:
                call.replace_with(_CONSTANTS[builtin])
            else:
                _compute(listing, function, call, is_count=builtin in _COUNTS)


def _compute(listing: Listing, function: Function, call: Instruction, *, is_count: bool) -> None:
    """The size of the work-group, or the work-item's place in it."""
    total = "1" if is_count else "0"
    for dimension in (2, 1, 0):
        size, scaled, place, added = (function.fresh("sub_group") for _ in range(4))
        call.insert_before(builtin_call(listing, size, "WorkgroupSize", dimension))
        call.insert_before(f"{scaled} = mul i64 {total}, {size}")
        if not is_count:
            call.insert_before(builtin_call(listing, place, "LocalInvocationId", dimension))
            call.insert_before(f"{added} = add i64 {scaled}, {place}")
        total = scaled if is_count else added
    call.replace(f"{call.result} = trunc i64 {total} to {call.type}")
