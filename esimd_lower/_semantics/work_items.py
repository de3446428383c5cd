"""Ids and sizes that follow from the few which a work-item is given, and the clock."""

from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import i64, integers, zero
from esimd_lower._semantics import state
from esimd_lower._semantics.rules import semantics
from esimd_lower._semantics.state import BUILTIN, SUB_GROUP_SIZE, builtin


def linear(emit: Emitter, ids: list[Value], sizes: str, above: Value | None = None) -> Value:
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


@semantics(f"{BUILTIN}LocalInvocationIndex")
def local_number(emit: Emitter, result: str) -> Value:
    return _as(emit, result, linear(emit, _ids(emit, "LocalInvocationId"), "WorkgroupSize"))


def group_size(emit: Emitter, result: str) -> Value:
    return _as(emit, result, linear(emit, [i64(0)] * 3, "WorkgroupSize", above=i64(1)))


@semantics(f"{BUILTIN}GlobalLinearId")
def global_number(emit: Emitter, _: str) -> Value:
    ids = list(map(emit.sub, _ids(emit, "GlobalInvocationId"), _ids(emit, "GlobalOffset")))
    return linear(emit, ids, "GlobalSize")


@semantics(f"{BUILTIN}GlobalHWThreadIDINTEL")
def hardware_thread(emit: Emitter, result: str) -> Value:
    """It differs among the work-items that run at the same time."""
    ids = _ids(emit, "LocalInvocationId")
    return _as(emit, result, linear(emit, ids, "WorkgroupSize", above=state.of_item(emit, "slot")))


def _full_sub_group(emit: Emitter, result: str) -> Value:
    return _as(emit, result, state.call_builtin(emit, SUB_GROUP_SIZE, types.I32))


@semantics(f"{BUILTIN}SubgroupId")
def sub_group_number(emit: Emitter, result: str) -> Value:
    return emit.udiv(local_number(emit, result), _full_sub_group(emit, result))


@semantics(f"{BUILTIN}SubgroupLocalInvocationId")
def number_in_sub_group(emit: Emitter, result: str) -> Value:
    return emit.urem(local_number(emit, result), _full_sub_group(emit, result))


@semantics(f"{BUILTIN}NumSubgroups {BUILTIN}NumEnqueuedSubgroups")
def sub_group_count(emit: Emitter, result: str) -> Value:
    return emit.add(emit.udiv(emit.sub(group_size(emit, result), 1), _full_sub_group(emit, result)), 1)


@semantics(f"{BUILTIN}SubgroupSize")
def sub_group_size(emit: Emitter, result: str) -> Value:
    """The last of a group may not be full."""
    first = emit.sub(local_number(emit, result), number_in_sub_group(emit, result))
    return emit.extreme("<", emit.sub(group_size(emit, result), first), _full_sub_group(emit, result))


@semantics(f"{BUILTIN}SubgroupEqMaskKHR", relation="==")
@semantics(f"{BUILTIN}SubgroupLtMaskKHR", relation="<")
@semantics(f"{BUILTIN}SubgroupLeMaskKHR", relation="<=")
@semantics(f"{BUILTIN}SubgroupGtMaskKHR", relation=">")
@semantics(f"{BUILTIN}SubgroupGeMaskKHR", relation=">=")
def lanes_beside(emit: Emitter, result: str, *, relation: str) -> Value:
    """A bit for each work-item whose number is so related to this one's."""
    numbers = integers(types.I32, range(32))
    own, size = (emit.splat(ask(emit, types.I32), 32) for ask in (number_in_sub_group, sub_group_size))
    return emit.insert(
        zero(result),
        emit.pack(emit.and_(emit.compare(numbers, relation, own), emit.compare(numbers, "<", size))),
        0,
    )


@semantics("__spirv_GroupNonUniformBallotBitCount")
def count_ballot(emit: Emitter, _: str, scope: Value, kind: Value, ballot: Value) -> Value:
    """The kinds are a sum, an inclusive scan and an exclusive one."""
    inclusive, exclusive = (lanes_beside(emit, ballot.type, relation=relation) for relation in ("<=", "<"))
    counted = emit.select(
        emit.compare(kind, "!=", 0), emit.select(emit.compare(kind, "==", 1), inclusive, exclusive), -1
    )
    return emit.intrinsic("ctpop", emit.lane(emit.and_(ballot, counted), 0))


@semantics(f"{BUILTIN}SubDeviceIDINTEL")
def tile(emit: Emitter, result: str) -> Value:
    return zero(result)


@semantics("__spirv_ReadClockKHR")
def read_clock(emit: Emitter, _: str, scope: Value) -> Value:
    return emit.call("llvm.readcyclecounter", types.I64)
