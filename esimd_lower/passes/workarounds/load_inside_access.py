"""Defect: LLVM's GVN takes a load from an earlier, larger load or store that covers it, by shifting and
truncating an integer as wide as that. The back end cannot compute with such integers: it shifts only 64 bits,
stops, or crashes. On every device.

Trigger: a load in a function that has a larger access which may start from the same pointer. Their distance
is no guide, as it may become constant only when a loop is unrolled.

Why the rewrite is right: a volatile load reads the same bytes, and LLVM leaves it alone.
"""

from collections.abc import Hashable

from esimd_lower._ir import Emitter, Instruction, Value, editing, flow, types
from esimd_lower._ir.detours import Proceed, Rewrite, is_detour
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_INTEGER_BYTES = (1, 2, 4, 8)


@workaround()
def load_inside_access(body: Body, devices: Devices) -> Cures:
    sizes = {item: op.lane_bytes for item in body.having("load", "store") if (op := body.accesses.get(item))}
    if len(set(sizes.values())) < 2:
        return
    defined = {function.name for function in body.function.listing.definitions() if not is_detour(function)}
    has_calls = any(call.callee in defined for call in body.function.having("call"))
    roots = {item: flow.roots(item.operands[-1], body.definitions) for item in sizes}
    bases = {item: {base for root in roots[item] if (base := _base(body, root))} for item in sizes}
    sizes_at: dict[_Base, set[int]] = {}
    for item, size in sizes.items():
        for base in bases[item]:
            sizes_at.setdefault(base, set()).add(size)
    for load in body.having("load"):
        if not types.is_vector(load.type) and {space for space, _ in bases[load]} == {types.PRIVATE}:
            continue  # an element of an array, which LLVM extracts, and which should stay in registers
        others = (
            at for other, at in sizes_at.items() if any(_may_be_same(base, other) for base in bases[load])
        )
        if "volatile" not in load.flags and any(
            _is_harmful(size, sizes[load]) for at in others for size in at
        ):
            spaces = {types.address_space(root.type) for root in roots[load]}
            yield load, Rewrite(_volatile, (spaces.pop() if len(spaces) == 1 else None, has_calls))


_Base = tuple[int, Hashable]
"""An address space, and what tells the pointer from others. That is None if it may equal any."""


def _base(body: Body, root: Value) -> _Base | None:
    """None for an id."""
    space, source = types.address_space(root.type), body.definitions.get(root.text)
    if space is None or (root.symbol or "").startswith("__spirv_BuiltIn"):
        return None
    if source and source.opcode == "inttoptr":  # that is how the optimiser copies a pointer out of a struct
        source = body.definitions.get(source.operands[0].text, source)
    if source and source.opcode == "load":
        struct, steps = flow.path_to(source.operands[0], body.definitions)
        offset = flow.distance(steps, body.function.listing.types)
        is_member = any(item.byval and item.name == struct.text for item in body.function.parameters)
        return space, (struct, offset) if is_member and offset is not None else None
    is_distinct = root.symbol or (root.is_local and (not source or source.opcode == "alloca"))
    return space, root if is_distinct else None


def _may_be_same(first: _Base, second: _Base) -> bool:
    spaces = {first[0], second[0]}
    return first == second or (
        None in (first[1], second[1]) and (len(spaces) == 1 or types.GENERIC in spaces)
    )


def _is_harmful(outer: int, inner: int) -> bool:
    return outer > inner and not (outer in _INTEGER_BYTES and inner in _INTEGER_BYTES)


def _volatile(
    emit: Emitter, load: Instruction, proceed: Proceed, space: int | None, has_calls: bool
) -> Value:
    """LLVM does not infer the address space of a volatile load, so that is stated where it is known.

    GenXRegionCollapsing.cpp never ends if a call keeps it from joining two regions of a volatile load.
    """
    if space is not None:
        editing.retarget_load(load, emit.as_pointer(load.operands[0], space))
    editing.make_volatile(load)
    loaded = proceed(load)
    return opaque_copy(emit, loaded) if has_calls and types.is_vector(load.type) else loaded
