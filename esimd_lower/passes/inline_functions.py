from esimd_lower._ir import Function, Listing, Module, flow
from esimd_lower.passes.analysis.sides import is_exported
from esimd_lower.passes.options import Options
from esimd_lower.passes.rules import RESERVATIONS, intrinsic_name

LANE_FUNCTION = "sycl_esimd_vectorize"
_BLOCKERS = ("noinline", "optnone")
_CALLED = ("VCStackCall", "CMStackCall", "CMGenxSIMT")
_ESIMD_NAMESPACES = ("5intel5esimd", "5intel12experimental5esimd")
# A failed assertion is rare and its report long: inlined, it would bloat every kernel that can fail one.
_KEPT_AS_CALLS = ("__assert_fail", "__devicelib_assert_fail")


def inline_functions(module: Module, options: Options) -> None:
    """Inline every function but stack calls and recursive ones, and drop what is then unused."""
    listing = module.listing
    reservations = {name for name in listing.functions if intrinsic_name(name) in RESERVATIONS}
    reserving = flow.callers(listing, reservations)
    _hide_needless_exports(listing, reserving, options)
    # The address of a register global must be visible where it is accessed.
    honor_noinline = options.honor_noinline and not module.has_variable_with("genx_volatile")
    helpers = [function for function in listing.definitions() if not function.is_kernel]
    for function in helpers:
        _mark_lane_function(listing, function)
    kept = [f for f in helpers if _stays_a_call(f, honor_noinline and f.name not in reserving)]
    if listing.has_attribute(*_BLOCKERS):
        not_inlined = [function for function in kept if "noinline" in function.header.attributes]
        listing.remove_attributes(lambda key: key in _BLOCKERS)
        for function in not_inlined:
            function.header.attributes.append("noinline")
    for function in kept:  # the back end rejects a stack call that is also `alwaysinline`
        function.remove_attributes(lambda key: key == "alwaysinline")
    module.inline([function.name for function in helpers if function not in kept])
    module.run("global_dead_code_eliminate")


def _mark_lane_function(listing: Listing, function: Function) -> None:
    """The back end turns a function that is written for one lane into vector code, unless it is inlined."""
    for lanes in listing.metadata.integers(function.attachment(LANE_FUNCTION))[:1]:
        function.set_attribute("CMGenxSIMT", lanes)


def _stays_a_call(function: Function, honor_noinline: bool) -> bool:
    if function.name in _KEPT_AS_CALLS or any(function.attribute(key) is not None for key in _CALLED):
        return True
    is_library = function.name.startswith(("_ZN4sycl", "_ZNK4sycl")) and any(
        namespace in function.name for namespace in _ESIMD_NAMESPACES
    )
    return honor_noinline and "noinline" in function.header.attributes and not is_library


def _hide_needless_exports(listing: Listing, reserving: set[str], options: Options) -> None:
    """A helper that reserves SLM or barriers has a meaning only inside a kernel, so no copy stays outside."""
    if not reserving and not options.kernels_only:
        return
    inlined_only = reserving & set(listing.reachable(kernel.name for kernel in listing.kernels()))
    for function in listing.definitions():
        is_needless = options.kernels_only or function.name in inlined_only
        is_entry = function.is_kernel or any(
            function.attribute(key) is not None for key in ("referenced-indirectly", "VCStackCall")
        )
        if is_needless and not is_entry and is_exported(function):
            function.make_internal()
