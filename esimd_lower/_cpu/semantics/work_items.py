"""Work-item ids as older lowerings read them, and the clock."""

from esimd_lower._cpu.semantics.builder import I32, I64, Value, bits, lanes
from esimd_lower._cpu.semantics.rules import Operation, semantics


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


@semantics("__spirv_ReadClockKHR")
def read_clock(op: Operation, scope: Value) -> Value:
    return op.call_external("llvm.readcyclecounter", I64)


@semantics("dummy.mov")
def wait_for(op: Operation, value: Value) -> None:
    """It orders the GPU's asynchronous messages; here every access is over when it returns."""
