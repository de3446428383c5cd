"""LLVM's and SPIR-V's own accesses. The headers' block accesses by pointer or in SLM are among them."""

from functools import partial

from esimd_lower._genx.decoders.call import Call, Decoder
from esimd_lower._genx.operations import Effect, Fence, MemoryOp, Operation, Space
from esimd_lower._ir import Value, types

_SPIRV_UPDATES = (
    *(
        "CompareExchange",
        "CompareExchangeWeak",
        "IIncrement",
        "IDecrement",
        "IAdd",
        "ISub",
    ),
    *("SMin", "UMin", "SMax", "UMax", "And", "Or", "Xor", "FAddEXT", "FMinEXT", "FMaxEXT"),
)
_SPIRV_RELEASES = 0x4 | 0x8 | 0x10  # the bits Release, AcquireRelease and SequentiallyConsistent


def _through(pointer: Value, effect: Effect, element: str = types.I8, count: int = 1) -> MemoryOp:
    space = Space.SLM if types.address_space(pointer.element) == types.LOCAL else Space.GLOBAL
    return MemoryOp(
        effect, space, pointer, element, count, slot_bytes=types.store_size(element), is_message=False
    )


def _typed(call: Call, pointer: Value, type: str, effect: Effect, atomic: str | None = None) -> MemoryOp:
    """What is not made of numbers counts as bytes, or as one integer if it is a pointer."""
    size = types.store_size(type, call.instruction.function.listing.types)
    element = types.element(type) if types.element(type) in types.NUMBERS else types.I8
    element = types.I64 if types.address_space(type) is not None else element
    claimed = call.instruction.alignment or size
    access = _through(
        pointer, Effect.ATOMIC if atomic else effect, element, size // types.store_size(element)
    )
    needed = size if atomic else min(claimed, access.element_bytes)
    is_volatile = "volatile" in call.instruction.flags
    return access._replace(
        atomic=atomic, needed_alignment=needed, claimed_alignment=claimed, bypasses_cache=is_volatile
    )


def _releasing(releases: bool, access: MemoryOp) -> list[Operation]:
    return [Fence(), access] if releases else [access]


def _load(call: Call) -> list[Operation]:
    atomic = "load" if "atomic" in call.instruction.flags else None
    return [_typed(call, call.operands[0], call.instruction.type, Effect.READ, atomic)]


def _store(call: Call) -> list[Operation]:
    (data, pointer), atomic = call.operands, "xchg" if "atomic" in call.instruction.flags else None
    access = _typed(call, pointer, data.type, Effect.WRITE, atomic)._replace(data=(data,))
    return _releasing(bool(atomic) and call.instruction.releases, access)


def _update(call: Call) -> list[Operation]:
    pointer, data, *_ = call.operands
    return _releasing(call.instruction.releases, _typed(call, pointer, data.type, Effect.ATOMIC, "update"))


def _spirv_atomic(atomic: str, call: Call) -> list[Operation]:
    pointer, _, order, *_ = call.operands
    type = call.instruction.type if call.instruction.result else call.operands[-1].type
    releases = order.integer is None or bool(order.integer & _SPIRV_RELEASES)
    return _releasing(releases, _typed(call, pointer, type, Effect.ATOMIC, atomic))


def _fill(call: Call) -> list[Operation]:
    return [_through(call.operands[0], Effect.WRITE)._replace(copied_bytes=call.operands[2])]


def _copy(call: Call) -> list[Operation]:
    return [_through(call.operands[1], Effect.READ)._replace(copied_bytes=call.operands[2]), *_fill(call)]


def _lanes(effect: Effect, pointers: Value, mask: Value, register: Value) -> MemoryOp:
    """The headers use these under `__ESIMD_GATHER_SCATTER_LLVM_IR`, and they become messages on the GPU."""
    access = _through(pointers, effect, register.element)
    return access._replace(mask=mask, needed_alignment=access.element_bytes, is_message=True)


def _gather(call: Call) -> list[Operation]:
    pointers, mask, old = call.operands
    return [_lanes(Effect.READ, pointers, mask, old)._replace(old=old)]


def _scatter(call: Call) -> list[Operation]:
    data, pointers, mask = call.operands
    return [_lanes(Effect.WRITE, pointers, mask, data)._replace(data=(data,))]


DECODERS: dict[str, Decoder] = {
    "load": _load,
    "store": _store,
    "atomicrmw": _update,
    "cmpxchg": _update,
    "__spirv_AtomicLoad": partial(_spirv_atomic, "load"),
    **{f"__spirv_Atomic{name}": partial(_spirv_atomic, "update") for name in _SPIRV_UPDATES},
    **dict.fromkeys(("__spirv_AtomicStore", "__spirv_AtomicExchange"), partial(_spirv_atomic, "xchg")),
    **dict.fromkeys(("llvm.memset", "llvm.memset.inline"), _fill),
    **dict.fromkeys(("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove"), _copy),
    "llvm.masked.gather": _gather,
    "llvm.masked.scatter": _scatter,
}
