"""Work-item ids as older lowerings read them, and the clock."""

from esimd_lower._cpu.semantics.builder import I32, I64, LOCAL, Value, bits, lanes, zero
from esimd_lower._cpu.semantics.memory import SLM_BASE
from esimd_lower._cpu.semantics.rules import Operation, semantics

_FIRST_ARENA = 1 << 12  # `FIRST_SLOT` in slm.c


def _builtin(op: Operation, name: str, dimension: int) -> Value:
    function = f"__spirv_BuiltIn{name}"
    return op.resize(
        op.call_external(f"_Z{len(function)}{function}i", I64, I32(dimension)), bits(op.result_type)
    )


@semantics("local.id", name="LocalInvocationId")
@semantics("local.size", name="WorkgroupSize")
@semantics("group.count", name="NumWorkgroups")
def in_all_dimensions(op: Operation, *, name: str) -> Value:
    return op.join(
        [op.as_vector(_builtin(op, name, dimension)) for dimension in range(lanes(op.result_type))]
    )


@semantics("group.id.x", dimension=0)
@semantics("group.id.y", dimension=1)
@semantics("group.id.z", dimension=2)
def group_id(op: Operation, *, dimension: int) -> Value:
    return _builtin(op, "WorkgroupId", dimension)


@semantics("__spirv_BuiltInGlobalHWThreadIDINTEL")
def hardware_thread(op: Operation) -> Value:
    """A thread runs one group at a time, and the place of its SLM numbers it among the running threads."""
    arena = op.lshr(op.ptrtoint(op.call_external(SLM_BASE, LOCAL), I64), I64(32))
    number = op.resize(op.urem(arena, I64(_FIRST_ARENA)), bits(op.result_type))
    for dimension in (2, 1, 0):
        rows = op.mul(number, _builtin(op, "WorkgroupSize", dimension))
        number = op.add(rows, _builtin(op, "LocalInvocationId", dimension))
    return number


@semantics("__spirv_BuiltInSubDeviceIDINTEL")
def tile(op: Operation) -> Value:
    return zero(op.result_type)


@semantics("__spirv_ReadClockKHR")
def read_clock(op: Operation, scope: Value) -> Value:
    return op.call_external("llvm.readcyclecounter", I64)


@semantics("dummy.mov")
def wait_for(op: Operation, value: Value) -> None:
    """It orders the GPU's asynchronous messages; here every access is over when it returns."""
