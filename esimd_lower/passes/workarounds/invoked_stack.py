"""Defect: the scalar back end sizes a kernel's stack without the functions that it calls through
`invoke_simd` (`AnalyzeCGPrivateMemUsage` in PrivateMemoryResolution.cpp). Their variables in memory then lie
on the stack of the next thread. On every device.

Trigger: such a function, or one that it calls, has a variable in memory.

Why the rewrite is right: the kernel gets a call that is never made, of a scalar function with so much stack.
"""

from esimd_lower._ir import Emitter, Function, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import i32
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_LEAST_SUB_GROUP = 8
_FRAME_BYTES = 64  # for the saved frame pointer, and its padding


@workaround()
def invoked_stack(body: Body, devices: Devices) -> Cures:
    function, listing = body.function, body.function.listing
    if function.attribute("VCStackCall") is None:
        return
    reached = filter(None, map(listing.functions.get, listing.reachable([function.name])))
    if not (size := sum(_frame_bytes(item) for item in reached if item.is_definition)):
        return
    for kernel in (item for item in listing.kernels() if function.name in listing.reachable([item.name])):
        stated = listing.metadata.integers(kernel.attachment("intel_reqd_sub_group_size"))
        if (lanes := next(iter(stated), None) or _LEAST_SUB_GROUP) > 1:
            emit = Emitter.at_start(kernel)
            emit.freeze(i32(0))
            yield emit.emitted[-1], Rewrite(_reserving, (-(-size // lanes),))


def _frame_bytes(function: Function) -> int:
    sizes = [
        types.allocation_size(item.stated_type, function.listing.types) + (item.alignment or 0)
        for item in function.having("alloca")
    ]
    return sum(sizes) + _FRAME_BYTES * bool(sizes)


def _reserving(emit: Emitter, step: Instruction, proceed: Proceed, size: int) -> Value:
    """`size` is in bytes for each work-item."""
    place = emit.variable(types.I32)
    emit.store(i32(0), place, volatile=True)
    zero = emit.load(types.I32, place, volatile=True)
    with emit.only_if(emit.compare(zero, "!=", 0)):
        emit.call_shared(_use_stack, zero, size)
    return proceed(step)


def _use_stack(emit: Emitter, index: Value, size: int) -> None:
    memory = emit.variable(types.array(size, types.I8))
    emit.store(emit.resize(index, 8), emit.offset(memory, index), volatile=True)
