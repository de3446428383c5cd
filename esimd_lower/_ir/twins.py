"""A twin is a second body of a kernel, which is rewritten freely and then put beside the first.

The kernel starts by asking a detour which body to run. So a reader of the module can have the first back.
"""

import contextlib
import re
from collections.abc import Callable, Container, Iterator

from esimd_lower._ir import editing, flow
from esimd_lower._ir.detours import TWIN_PREFIX
from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.function import Function
from esimd_lower._ir.header import Parameter
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.syntax import NAME, substitute
from esimd_lower._ir.types import I1
from esimd_lower._ir.values import TRUE, Value

SUFFIX = ".twin"

# Scopes of aliasing hold for one trip of a loop, and variables would keep dead code alive in our passes.
_LEFT_BEHIND = re.compile(r", !(?:noalias|alias\.scope|llvm\.access\.group) !\d+|^ +#dbg_.*\n", re.MULTILINE)
_LABEL = re.compile(rf"^({NAME}):.*", re.MULTILINE)
_RESULT = re.compile(rf"^  (%{NAME}) = ", re.MULTILINE)


def add_twin(function: Function) -> Function:
    """All its values and blocks have names that the function lacks, so they can be moved."""
    twin = _renamed(function, function.name + SUFFIX, function.body_text)
    twin.header.trailer = []
    return twin


def renew(twin: Function) -> Function:
    """Give it up for a new copy of the first body."""
    functions = twin.listing.functions
    del functions[twin.name]
    return add_twin(functions[twin.name.removesuffix(SUFFIX)])


def with_names(twin: Function) -> Function:
    """Again, after LLVM's passes."""
    return _renamed(twin, twin.name, twin.body_text)


def _renamed(function: Function, name: str, body: str) -> Function:
    listing: Listing = function.listing
    if body.startswith(" "):
        body = f"{function.blocks[0].label[1:]}:\n{body}"
    prefix = "twin."
    while prefix in listing.functions[name.removesuffix(SUFFIX)].body_text:
        prefix = f"_{prefix}"
    body = _LEFT_BEHIND.sub("", body)
    locals_ = [*_RESULT.findall(body), *(f"%{label}" for label in _LABEL.findall(body))]
    names = {old: f"%{prefix}{number}" for number, old in enumerate(locals_)}
    body = substitute(_LABEL.sub(lambda label: f"{names['%' + label[1]][1:]}:", body), names)
    twin = listing.add_function(f"{function.header.render(name, True)}\n{body}}}")
    twin.name_prefix = prefix
    return twin


def hold_all_but(listing: Listing, twins: Container[str]) -> None:
    """Keep LLVM's passes from the other functions, until `release`."""
    for function in listing.definitions():
        if function.name not in twins and function.attribute("optnone") is None:
            function.header.attributes += ["optnone", '"esimd-held"']


def release(listing: Listing) -> None:
    for function in listing.definitions():
        if function.attribute("esimd-held") is not None:
            function.remove_attributes(lambda key: key in ("optnone", "esimd-held"))


def graft(twin: Function, applies: Callable[[Emitter], Value]) -> None:
    """Move it into its kernel. `applies` says when it runs, and may use the parameters."""
    listing: Listing = twin.listing
    kernel = listing.functions[twin.name.removesuffix(SUFFIX)]
    del listing.functions[twin.name]
    names = (f"{TWIN_PREFIX}{number}" for number in range(len(listing.functions), 1 << 32))
    name = next(name for name in names if name not in listing.functions)
    guard = listing.define(name, I1, [], ["alwaysinline"])
    emit = Emitter(at_end=guard.blocks[0])
    emit.ret(applies(emit))
    used = {name for item in guard.instructions() for name in item.used_names}
    passed = [item for item in kernel.parameters if item.name in used]
    guard.header.parameters = [
        Parameter(item.type, [], f"%argument.{place}") for place, item in enumerate(passed)
    ]
    guard.replace_uses({item.value: own.value for item, own in zip(passed, guard.parameters, strict=True)})

    _share_variables(kernel, twin)
    emit = Emitter.at_start(kernel)
    choice = emit.call(guard.name, I1, *(item.value for item in passed))
    ((entry, first_body),) = editing.split_after(kernel, emit.emitted).values()
    Emitter(at_end=entry).branch_if(choice, twin.blocks[0].label, first_body.label)
    for block in flow.blocks_in_order(twin):
        block.function = kernel
        for item in block.instructions:
            item.function = kernel
        kernel.blocks.append(block)


@contextlib.contextmanager
def without_unused_body(function: Function) -> Iterator[None]:
    """Hide the first body if the twin always runs. No block may be added meanwhile."""
    listing: Listing = function.listing
    guards = [listing.functions[name] for name in function.references() if name.startswith(TWIN_PREFIX)]
    if not guards or guards[0].instructions()[-1].operands != [TRUE]:
        yield
        return
    blocks, branch = function.blocks.copy(), function.blocks[0].instructions[-1]
    text = branch.text
    branch.set_text(f"br label {branch.labels[0]}")
    reached = set(flow.blocks_in_order(function))
    function.blocks[:] = [block for block in blocks if block in reached]
    yield
    function.blocks[:] = blocks
    branch.set_text(text)


def _share_variables(kernel: Function, twin: Function) -> None:
    """Only one body runs, so private memory need not grow."""
    entry, shared = kernel.blocks[0], {}
    count = next(place for place, item in enumerate(entry.instructions) if not item.is_fixed_alloca)
    free = entry.instructions[:count]
    for variable in (item for item in twin.blocks[0].instructions if item.is_fixed_alloca):
        shape = variable.stated_type, variable.alignment, variable.operands
        same = next(
            (item for item in free if (item.stated_type, item.alignment, item.operands) == shape), None
        )
        if same:
            free.remove(same)
        place = (
            same.value if same else Emitter(at_end=entry).variable(variable.stated_type, variable.alignment)
        )
        shared[variable.value] = place
        variable.erase()
    if shared:
        twin.replace_uses(shared)
