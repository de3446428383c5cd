"""The ESIMD side of a module and its ordinary side, which lowering must leave untouched."""

import contextlib
from collections.abc import Iterator

from esimd_lower._ir import Function, Listing, Module, flow, parts
from esimd_lower.passes.rules import is_vector_code

_SPLIT_STATUS = "!sycl-esimd-split-status"
_ONLY_ESIMD = 1
_DISCARDABLE = ("private", "internal", "linkonce", "linkonce_odr", "available_externally")
_LOCAL = ("private", "internal")
_NEEDED_ON_BOTH_SIDES = ("!llvm.dbg.cu", "!llvm.module.flags")
_ESIMD_LISTS = ("!genx.kernels", "!esimd_lower.format")


def is_marked(function: Function) -> bool:
    return function.attachment("sycl_explicit_simd") is not None


def is_exported(function: Function) -> bool:
    return function.is_definition and function.linkage not in _DISCARDABLE


def esimd_kernels(listing: Listing) -> list[Function]:
    kernels = listing.kernels()
    marked = _vector_functions(listing) if not all(map(is_marked, kernels)) else {k.name for k in kernels}
    return [kernel for kernel in kernels if kernel.name in marked]


def _vector_functions(listing: Listing) -> set[str]:
    """What calls vector code directly is vector code: the front end leaves range-rounding kernels unmarked.

    Scalar code reaches vector code only through `invoke_simd`, which takes its address.
    """
    marked = {function.name for function in listing.definitions() if is_marked(function)}
    intrinsics = {
        name for name, f in listing.functions.items() if not f.is_definition and is_vector_code(name)
    }
    return marked | flow.callers(listing, marked | intrinsics, stop=marked, edges=Function.callees)


class Sides:
    """The names on each side. A function that both call is on both; each side then gets its own copy."""

    def __init__(self, listing: Listing) -> None:
        self.esimd = {*listing.functions, *listing.variables}
        self.ordinary: set[str] = set()
        status = listing.metadata.elements(_SPLIT_STATUS)
        if status and all(listing.metadata.integers(node) == [_ONLY_ESIMD] for node in status):
            return
        roots = _vector_functions(listing)
        entries = {
            f.name for f in listing.definitions() if f.name not in roots and (f.is_kernel or is_exported(f))
        }
        if entries or not roots:
            everything, self.esimd = self.esimd, set(listing.reachable(roots))
            self.ordinary = set(listing.reachable((everything - self.esimd) | entries, stop=roots))


@contextlib.contextmanager
def esimd_side(module: Module, sides: Sides) -> Iterator[Module]:
    """Yield a module with the ESIMD side alone, and afterwards put the result back into `module`."""
    if not sides.ordinary:
        yield module
        return
    text = str(module.listing)
    esimd, ordinary = Listing(text), Listing(text)
    exposed = _cut(esimd, ordinary, sides)
    side = parts.to_module(esimd)
    yield side
    for name in side.listing.metadata.names():
        if name not in (*_NEEDED_ON_BOTH_SIDES, *_ESIMD_LISTS):
            side.listing.metadata.set_list(name, [])
    whole = parts.to_module(ordinary)
    whole.link(side)
    for name, linkage in exposed.items():
        whole.set_linkage(name, linkage)
    module.become(whole)


def _cut(esimd: Listing, ordinary: Listing, sides: Sides) -> dict[str, str]:
    """Reduce two copies of a module to one side each. Returns the true linkage of what had to be exposed."""
    exposed = {}
    shared = sides.esimd & sides.ordinary
    used_by_ordinary = {
        name
        for user in sides.ordinary
        for name in (ordinary.functions.get(user) or ordinary.variables[user]).references()
    }
    for function in esimd.definitions():
        if function.name in shared:
            function.make_internal()
        elif function.name in used_by_ordinary and not is_exported(function):
            exposed[function.name] = function.linkage
            function.header.qualifiers.remove(function.linkage)
    # A constant may be copied, but a variable that both sides can write has to stay one.
    variables = [ordinary.variables[name] for name in shared if name in ordinary.variables]
    single = [
        v for v in variables if v.initializer and not (v.is_constant and parts.linkage_of(v) in _DISCARDABLE)
    ]
    for variable in single:
        if parts.linkage_of(variable) in _LOCAL:
            exposed[variable.name] = parts.linkage_of(variable)
            parts.make_external(variable)
    parts.keep_only(esimd, sides.esimd - {variable.name for variable in single})
    parts.keep_only(ordinary, sides.ordinary)
    for name in _ESIMD_LISTS:
        ordinary.metadata.set_list(name, [])
    return exposed
