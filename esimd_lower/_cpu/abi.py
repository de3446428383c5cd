"""How translated code and the layer's C meet. The layouts mirror layer/layer.h."""

from collections.abc import Iterable

from esimd_lower._ir import Listing, Value, call_text
from esimd_lower._ir.names import intrinsic_stem

HOST_PREFIX = "__esimd_host_"
"""A call of `__esimd_host_NAME(...)` reaches the C function `esimd_host_NAME(item, ...)`."""
HOOK_PREFIX = "__esimd_cpu_"
"""Declared functions that read the state of the running work-item; `passes/define_hooks.py` has them."""

LAUNCH = "{ ptr, ptr, ptr, i32, i32, i32 }"
LAUNCH_HOST_FUNCTIONS, LAUNCH_ARGUMENTS, LAUNCH_CHECKS, LAUNCH_SLM_SIZE = range(4)
LAUNCH_MERGED_GROUPS, LAUNCH_LOCAL_BITS = 4, 5

ARGUMENT = "{ i64, i64, i32, i32 }"
"""Its first member is the size."""

ITEM_BYTES = 320
ITEM_IDS = ("GlobalInvocationId", "LocalInvocationId", "WorkgroupId", "WorkgroupSize", "NumWorkgroups")
"""The SPIR-V builtins that follow the item's pointer to its launch, three `i64` each."""

ID_VARIABLE = "@__spirv_BuiltIn"
"""How an id starts that is read from a variable. Only GenX IR has these; SPIR-V has calls."""

STATE = "{ ptr, ptr, ptr, i32, ptr }"
"""Known to the IR alone, and so optimised away unless a function stays a call."""
STATE_LAUNCH, STATE_ITEM, STATE_SURFACES, STATE_SURFACE_COUNT, STATE_PRIVATE_GLOBALS = range(5)

SURFACE = "{ ptr addrspace(1), i64 }"
"""A row of the state's table of surfaces: its start and its size."""

SLM_WINDOW = 1 << 24


def declared_call(
    listing: Listing, name: str, arguments: Iterable[Value] = (), result: Value | None = None
) -> str:
    """The text of a call, with its callee declared."""
    passed, type = list(arguments), result.type if result else "void"
    listing.declare(name, type, (argument.type for argument in passed), "nounwind")
    convention = "" if name.startswith("llvm.") else "spir_func"
    return call_text(result.text if result else None, type, name, passed, convention)


def host_call(
    listing: Listing, name: str, arguments: Iterable[Value] = (), result: Value | None = None
) -> str:
    return declared_call(listing, HOST_PREFIX + name, arguments, result)


def builtin_name(function: str | None) -> str:
    """The inverse of `builtin_call`, such as `WorkgroupId`. Any other function gives its stem."""
    return intrinsic_stem(function or "").removeprefix("__spirv_BuiltIn")


def builtin_call(listing: Listing, result: str, builtin: str, dimension: int) -> str:
    """Read one of `ITEM_IDS` into `result`."""
    function = f"__spirv_BuiltIn{builtin}"
    name = f"_Z{len(function)}{function}i"
    listing.declare(name, "i64", ["i32"], "nounwind willreturn memory(none)")
    return call_text(result, "i64", name, [Value("i32", str(dimension))])
