"""How emitted code reaches its work-item, its launch and the C. The target defines the three hooks."""

from esimd_lower._ir import PURE, Emitter, Value, types
from esimd_lower._ir.names import mangled
from esimd_lower._ir.values import constant, i32
from esimd_lower._native import abi
from esimd_lower._native.declarations import LayerFunction, Struct, Type

ITEM, LAUNCH, SLM_SIZE = "esimd.item", "esimd.launch", "esimd.slm_size"
BUILTIN = "__spirv_BuiltIn"
SUB_GROUP_SIZE = f"{BUILTIN}SubgroupMaxSize"

_POINTER_BYTES = 8


def _type_of(declared: Type | None) -> str:
    if declared is None:
        return types.VOID
    return types.POINTER if declared.is_pointer else types.integer(8 * declared.size)


def _converted(emit: Emitter, value: Value | int, declared: Type) -> Value:
    if isinstance(value, int):
        return constant(_type_of(declared), value)
    return (
        emit.as_pointer(value, types.PRIVATE)
        if declared.is_pointer
        else emit.resize(value, 8 * declared.size)
    )


def element(emit: Emitter, array: Value, size: int, index: Value | int) -> Value:
    """A pointer to one of an array's elements, which have `size` bytes each."""
    return emit.offset(
        array, size * index if isinstance(index, int) else emit.mul(emit.resize(index, 64), size)
    )


def place(emit: Emitter, struct: Struct, pointer: Value, member: str, index: Value | int = 0) -> Value:
    return element(emit, emit.offset(pointer, struct.offset(member)), struct.members[member].size, index)


def read(
    emit: Emitter,
    struct: Struct,
    pointer: Value,
    member: str,
    index: Value | int = 0,
    *,
    may_change: bool = False,
) -> Value:
    source = place(emit, struct, pointer, member, index)
    return emit.load(_type_of(struct.members[member]), source, is_invariant=not may_change)


def write(emit: Emitter, struct: Struct, pointer: Value, /, **members: Value | int) -> None:
    for member, value in members.items():
        emit.store(_converted(emit, value, struct.members[member]), place(emit, struct, pointer, member))


def item(emit: Emitter) -> Value:
    return emit.call(ITEM, types.POINTER, attributes=PURE)


def launch(emit: Emitter) -> Value:
    return emit.call(LAUNCH, types.POINTER, attributes=PURE)


def of_item(emit: Emitter, member: str, index: Value | int = 0) -> Value:
    return read(emit, abi.ITEM, item(emit), member, index)


def of_launch(emit: Emitter, member: str, index: Value | int = 0) -> Value:
    return read(emit, abi.LAUNCH, launch(emit), member, index)


def slm_size(emit: Emitter) -> Value:
    return emit.call(SLM_SIZE, types.I64, attributes=PURE)


def builtin(emit: Emitter, name: str, dimension: Value | int) -> Value:
    """One of SPIR-V's ids or sizes, such as `WorkgroupId`."""
    number = i32(dimension) if isinstance(dimension, int) else dimension
    return emit.call(mangled(BUILTIN + name, "i"), types.I64, number, attributes=PURE)


def call_builtin(emit: Emitter, stem: str, result: str, *operands: Value) -> Value:
    """Another of SPIR-V's functions, for a later pass to replace. One that only gives a value is pure."""
    name = mangled(stem, "_".join(map(types.suffix, (result, *(item.type for item in operands)))))
    return emit.call(name, result, *operands, attributes=() if operands or result == types.VOID else PURE)


def pointer_at(emit: Emitter, table: Value, index: int) -> Value:
    """From a table that does not change while the kernel runs."""
    return emit.load(types.POINTER, emit.offset(table, _POINTER_BYTES * index), is_invariant=True)


def call_layer(emit: Emitter, function: LayerFunction, *arguments: Value | int) -> Value:
    """Integers are resized to fit, without a sign."""
    passed = [_converted(emit, *pair) for pair in zip(arguments, function.parameters, strict=True)]
    callee = pointer_at(emit, of_launch(emit, "layer_functions"), abi.LAYER_FUNCTIONS.index(function))
    return emit.call_pointer(callee, _type_of(function.result), item(emit), *passed)
