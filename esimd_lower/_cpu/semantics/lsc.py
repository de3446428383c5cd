"""LSC loads, stores, prefetches and atomics. All begin with the same eleven operands."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from esimd_lower._cpu.semantics import atomics, messages
from esimd_lower._cpu.semantics.access import Access, Kind
from esimd_lower._cpu.semantics.builder import I32, Type, Value, constant
from esimd_lower._cpu.semantics.rules import Operation, semantics
from esimd_lower._intrinsics.genx import SLM_SURFACE

# Code: bytes in memory, bytes in a register.
DATA_SIZES = {1: (1, 1), 2: (2, 2), 3: (4, 4), 4: (8, 8), 5: (1, 4), 6: (2, 4), 7: (2, 4)}
_IN_HIGH_HALF = 7
_VECTOR_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 8, 6: 16, 7: 32, 8: 64}
_ATOMICS = {
    0x08: "inc",
    0x09: "dec",
    0x0A: "load",
    0x0B: "xchg",
    0x0C: "add",
    0x0D: "sub",
    0x0E: "smin",
    0x0F: "smax",
    0x10: "umin",
    0x11: "umax",
    0x12: "cmpxchg",
    0x13: "fadd",
    0x14: "fsub",
    0x15: "fmin",
    0x16: "fmax",
    0x17: "fcmpxchg",
    0x18: "and",
    0x19: "or",
    0x1A: "xor",
}


@dataclass(frozen=True)
class Message:
    predicate: Value
    opcode: int
    l1_hint: Value
    l3_hint: Value
    scale: int
    displacement: int
    data_size: int
    vector_size: int
    order: Value
    """A transposed message has one lane, and then both orders are the same."""
    channels: Value
    offsets: Value

    def access(self, op: Operation, kind: Kind, space: str, surface: Value, data: Type) -> Access:
        op.require(self.data_size in DATA_SIZES, f"data size {self.data_size} is unknown")
        op.require(self.vector_size in _VECTOR_SIZES, f"vector size {self.vector_size} is unknown")
        offsets = op.resize(self.offsets, 64 if space == "stateless" else 32)
        offsets = op.mul(offsets, constant(offsets.type, self.scale))
        offsets = op.add(offsets, constant(offsets.type, self.displacement))
        index = {"stateless": None, "slm": I32(SLM_SURFACE), "bti": surface}[space]
        item = messages.item_type(data, DATA_SIZES[self.data_size][0])
        count = _VECTOR_SIZES[self.vector_size]
        return messages.describe(op, kind, index, offsets, self.predicate, item, count)

    @property
    def slot_bytes(self) -> int:
        return DATA_SIZES[self.data_size][1]

    def swap_halves(self, op: Operation, data: Value | None) -> Value:
        """Moves the data of a message that keeps it in each dword's high half to the low one, or back."""
        if data is None or self.data_size != _IN_HIGH_HALF:
            return data
        dwords = op.view(data, I32)
        half = constant(dwords.type, 16)
        return op.bitcast(op.or_(op.shl(dwords, half), op.lshr(dwords, half)), data.type)


def _message(stem: str, *spaces: str) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    """Register a function for `lsc.<stem>.<space>` that takes the leading operands as one `Message`."""
    leading = list(inspect.signature(Message).parameters.values())

    def register(emit: Callable[..., Value]) -> Callable[..., Value]:
        def unpacked(op: Operation, *operands: Value, space: str) -> Value:
            return emit(op, Message(*operands[: len(leading)]), *operands[len(leading) :], space=space)

        first, _, *rest = inspect.signature(emit).parameters.values()
        vars(unpacked)["__signature__"] = inspect.Signature([first, *leading, *rest])
        for space in spaces:
            semantics(f"lsc.{stem}.{space}", space=space)(unpacked)
        return emit

    return register


@_message("load", "slm", "bti", "stateless")
@_message("load.merge", "slm", "bti", "stateless")
def load(op: Operation, message: Message, surface: Value, old: Value | None = None, *, space: str) -> Value:
    access = message.access(op, Kind.READ, space, surface, op.result_type)
    return message.swap_halves(
        op, messages.load(op, access, message.slot_bytes, message.swap_halves(op, old))
    )


@_message("store", "slm", "bti", "stateless")
def store(op: Operation, message: Message, data: Value, surface: Value, *, space: str) -> None:
    access = message.access(op, Kind.WRITE, space, surface, data.type)
    messages.store(op, access, message.slot_bytes, message.swap_halves(op, data))


@_message("prefetch", "bti", "stateless")
def prefetch(op: Operation, message: Message, surface: Value, *, space: str) -> None:
    op.memory.prefetch(op, message.access(op, Kind.PREFETCH, space, surface, I32))


@_message("xatomic", "slm", "bti", "stateless")
def update(
    op: Operation, message: Message, first: Value, second: Value, surface: Value, old: Value, *, space: str
) -> Value:
    """A compare-and-swap takes the expected value first."""
    op.require(message.opcode in _ATOMICS, f"atomic operation {message.opcode} is unknown")
    access = message.access(op, Kind.ATOMIC, space, surface, op.result_type)
    op.require(access.count == 1, "an atomic has one element for each lane")
    first, second, old = (message.swap_halves(op, data) for data in (first, second, old))
    result = atomics.update(op, access, _ATOMICS[message.opcode], message.slot_bytes, [first, second], old)
    return message.swap_halves(op, result)
