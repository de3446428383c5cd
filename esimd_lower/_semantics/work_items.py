"""Ids and sizes that follow from the few which a work-item is given, and the clock."""

from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant, i64
from esimd_lower._semantics import state
from esimd_lower._semantics.rules import semantics
from esimd_lower._semantics.state import BUILTIN, builtin


def _linear(emit: Emitter, ids: list[Value], sizes: str, above: Value | None = None) -> Value:
    number = above or i64(0)
    for dimension in (2, 1, 0):
        number = emit.add(emit.mul(number, builtin(emit, sizes, dimension)), ids[dimension])
    return number


def _ids(emit: Emitter, name: str) -> list[Value]:
    return [builtin(emit, name, dimension) for dimension in range(3)]


def _as(emit: Emitter, result: str, number: Value) -> Value:
    return emit.resize(number, types.element_bits(result))


@semantics("local.id", name="LocalInvocationId")
@semantics("local.size", name="WorkgroupSize")
@semantics("group.count", name="NumWorkgroups")
def in_all_dimensions(emit: Emitter, result: str, *, name: str) -> Value:
    """As older lowerings read them."""
    return _as(
        emit, result, emit.join([emit.as_vector(id) for id in _ids(emit, name)[: types.lanes(result)]])
    )


@semantics("group.id.x", dimension=0)
@semantics("group.id.y", dimension=1)
@semantics("group.id.z", dimension=2)
def group_id(emit: Emitter, result: str, *, dimension: int) -> Value:
    return _as(emit, result, builtin(emit, "WorkgroupId", dimension))


@semantics(f"{BUILTIN}LocalInvocationIndex {BUILTIN}SubgroupId")
def local_number(emit: Emitter, result: str) -> Value:
    """Each ESIMD work-item is a sub-group of its own."""
    return _as(emit, result, _linear(emit, _ids(emit, "LocalInvocationId"), "WorkgroupSize"))


@semantics(f"{BUILTIN}NumSubgroups {BUILTIN}NumEnqueuedSubgroups")
def group_size(emit: Emitter, result: str) -> Value:
    return _as(emit, result, _linear(emit, [i64(0)] * 3, "WorkgroupSize", above=i64(1)))


@semantics(f"{BUILTIN}GlobalLinearId")
def global_number(emit: Emitter, _: str) -> Value:
    ids = list(map(emit.sub, _ids(emit, "GlobalInvocationId"), _ids(emit, "GlobalOffset")))
    return _linear(emit, ids, "GlobalSize")


@semantics(f"{BUILTIN}GlobalHWThreadIDINTEL")
def hardware_thread(emit: Emitter, result: str) -> Value:
    """It differs among the work-items that run at the same time."""
    ids = _ids(emit, "LocalInvocationId")
    return _as(emit, result, _linear(emit, ids, "WorkgroupSize", above=state.of_item(emit, "slot")))


@semantics(f"{BUILTIN}SubDeviceIDINTEL {BUILTIN}SubgroupLocalInvocationId", number=0)
@semantics(f"{BUILTIN}SubgroupSize {BUILTIN}SubgroupMaxSize", number=1)
def fixed(emit: Emitter, result: str, *, number: int) -> Value:
    return constant(result, number)


@semantics("__spirv_ReadClockKHR")
def read_clock(emit: Emitter, _: str, scope: Value) -> Value:
    return emit.call("llvm.readcyclecounter", types.I64)
