"""What an instruction does to memory, as far as moving and joining it goes."""

import enum
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.decoders import lsc
from esimd_lower._genx.devices import REGISTERS_PER_BLOCK
from esimd_lower._genx.intrinsics import GENX, Purity
from esimd_lower._genx.operations import DWORD, OWORD, Effect, MemoryOp, Space
from esimd_lower._ir import Function, Instruction, Value, flow, types
from esimd_lower._ir.integers import lowest_bit
from esimd_lower._ir.sums import Sum, Sums
from esimd_lower.passes.tuning.kernel import Kernel

QWORD = 8

_UNITS_PER_BLOCK = 64
"""A message carries so many dwords, or qwords at an address that suits them."""
_MOST_LANES = 32
_COMPUTING_CALLS = ("llvm.", "__spirv_ocl_", "__spirv_Convert", "__spirv_Bit")
_MAY_REACH_MEMORY = {
    "load",
    "call",
    "store",
    "atomicrmw",
    "cmpxchg",
    "fence",
    "br",
    "switch",
    "ret",
    "unreachable",
}
_LSC_BLOCKS = ("lsc.load.stateless", "lsc.load.merge.stateless", "lsc.store.stateless")


class Memory(enum.Enum):
    PRIVATE = enum.auto()
    LOCAL = enum.auto()
    GLOBAL = enum.auto()


_MEMORIES = {types.PRIVATE: Memory.PRIVATE, types.LOCAL: Memory.LOCAL, types.GLOBAL: Memory.GLOBAL}


class Access(NamedTuple):
    """With nothing but the first two, it may be anything: a barrier, an atomic or an unknown call."""

    instruction: Instruction
    writes: bool
    memory: Memory | None = None
    """None if it may be any."""
    is_ordered: bool = True
    """Whether no access may move past it."""
    address: Sum | None = None
    """Of a block, as is the rest."""
    size: int = 0
    element_bytes: int = 1
    alignment: int = 1
    form: Hashable = None
    """What blocks must share to be joined."""
    longest: int = 0
    """The most bytes that a message of its form carries."""

    @property
    def messages(self) -> int:
        unit = min(self.alignment, lowest_bit(self.size))
        if unit < DWORD:
            return -(-self.size // (_MOST_LANES * self.element_bytes))
        longest = min(_UNITS_PER_BLOCK * unit, self.longest)
        return self.size // longest + (self.size % longest).bit_count()

    @property
    def start(self) -> int:
        return self.address.constant if self.address else 0

    @property
    def end(self) -> int:
        return self.start + self.size

    @property
    def data(self) -> Value:
        item = self.instruction
        if not self.writes:
            return item.value
        return GENX[item.stem].arguments(item)["values"] if item.stem else item.operands[0]


def purity(item: Instruction) -> Purity:
    if item.opcode not in _MAY_REACH_MEMORY:
        return Purity.PURE
    if item.opcode == "load":
        is_plain = not {"atomic", "volatile"}.intersection(item.flags)
        return Purity.WRITES if not is_plain else Purity.PURE if reads_id(item) else Purity.READS
    if item.opcode != "call":
        return Purity.WRITES
    if item.stem in GENX:
        return GENX[item.stem].purity
    computes = item.result and item.stem.startswith(_COMPUTING_CALLS) and item.operands
    has_pointer = any(value.element.startswith(types.POINTER) for value in item.operands)
    return Purity.PURE if computes and not has_pointer else Purity.WRITES


def reads_id(load: Instruction) -> bool:
    return "@__spirv_BuiltIn" in load.text


def needed(
    instructions: Iterable[Instruction], roots: Iterable[str] = (), given: Iterable[Instruction] = ()
) -> set[Instruction]:
    """Those with effects, and what they or the values named in `roots` use. The `given` ones use nothing."""
    listed, ends = list(instructions), set(given)
    definitions = {item.result: item for item in listed}
    pending = [item for item in listed if not item.result or purity(item) not in (Purity.PURE, Purity.READS)]
    pending += filter(None, map(definitions.get, roots))
    found = set(pending)
    while pending:
        item = pending.pop()
        for name in () if item in ends else item.used_names:
            if (source := definitions.get(name)) and source not in found:
                found.add(source)
                pending.append(source)
    return found


def drop_dead_code(function: Function) -> None:
    kept = needed(function.instructions())
    for block in function.blocks:
        block.instructions = [item for item in block.instructions if item in kept]


class Accesses(dict[Instruction, "Access | None"]):
    """Each is looked at once."""

    def __init__(self, kernel: Kernel, sums: Sums) -> None:
        self.sums, self._kernel = sums, kernel

    def __missing__(self, item: Instruction) -> "Access | None":
        # The back end cuts a plain block to suit the GPU, but a message with hints must suit each as it is.
        register = (min if item.opcode == "call" else max)(self._kernel.register_sizes)
        access = access_of(item, self.sums, self._kernel)
        return self.setdefault(item, access and access._replace(longest=REGISTERS_PER_BLOCK * register))

    def among(self, items: Iterable[Instruction]) -> list[Access]:
        return [access for item in items if item.opcode in _MAY_REACH_MEMORY and (access := self[item])]


def access_of(item: Instruction, sums: Sums, kernel: Kernel) -> Access | None:
    """None if nothing needs to stay on its side of it."""
    if purity(item) is Purity.PURE or item.opcode in ("br", "switch", "ret") or "prefetch" in item.stem:
        return None
    op = (
        decode_if_sound(MemoryOp, item)
        if item.operation != "llvm.memcpy" and item.operation != "llvm.memmove"
        else None
    )
    if not op or op.effect is Effect.ATOMIC or op.bypasses_cache or op.copied_bytes:
        return Access(item, True)
    if item.opcode != "call":
        return _plain(item, op, sums, kernel)
    if op.space is not Space.GLOBAL:
        return Access(item, op.writes, Memory.LOCAL if op.space is Space.SLM else None, False)
    is_block = (
        item.stem in _LSC_BLOCKS
        and op.place.lanes == 1
        and op.scale == 1
        and op.slot_bytes == op.element_bytes >= DWORD
    )
    named = GENX[item.stem].arguments(item) if is_block else {}
    address = sums.of_lanes(op.place, 64) if is_block and named["order"].integer == lsc.TRANSPOSED else None
    if address is None or not all(named["mask"].integers or [0]):
        # A message cannot reach SLM through an address, but it can reach private memory.
        return Access(item, op.writes, None, False)
    address, form = address.plus(op.displacement), (item.stem.replace(".merge", ""), named["l1"], named["l2"])
    access = Access(
        item,
        op.writes,
        memory_of(address.pointers, sums, kernel),
        False,
        address,
        op.lane_bytes,
        op.element_bytes,
    )
    fills_registers = access.data.size == access.size
    return (
        access._replace(alignment=_aligned(op.place, op.displacement, op.element_bytes, sums), form=form)
        if fills_registers
        else Access(item, op.writes, None, False)
    )


def _plain(item: Instruction, op: MemoryOp, sums: Sums, kernel: Kernel) -> Access:
    memory, type = memory_of([op.place], sums, kernel), item.stated_type
    if memory is Memory.PRIVATE or not types.is_numeric(type) or (memory is None and op.space is Space.SLM):
        return Access(item, op.writes, memory, False)
    # The headers claim 16 bytes for any `block_store`. Believe only what its own message needs.
    relied = min(lowest_bit(op.lane_bytes), QWORD) if op.lane_bytes >= OWORD else op.element_bytes
    address = sums.of(op.place, 32 if op.space is Space.SLM else 64)
    alignment = _aligned(op.place, 0, min(op.claimed_alignment, max(relied, op.element_bytes)), sums)
    return Access(
        item, op.writes, memory, False, address, op.lane_bytes, op.element_bytes, alignment, op.space
    )


def low_bits(place: Value, sums: Sums) -> Sum:
    """They decide the alignment, and no index that wraps can hide them."""
    return sums.of_lanes(place, 8) or Sum.of(1)


def _is_arithmetic(value: Value, sums: Sums) -> bool:
    step = sums.definitions.get(value.text)
    return step is not None and step.opcode in ("add", "sub", "mul", "shl")


def _aligned(place: Value, displacement: int, claimed: int, sums: Sums) -> int:
    address = sums.of_lanes(place, 64) if claimed < QWORD else Sum()
    if not address or any(
        not isinstance(atom, Value) or (atom.bits < 64 and _is_arithmetic(atom, sums))
        for atom in address.atoms
    ):
        address = low_bits(place, sums)
    address = address.plus(displacement)
    return min(max(claimed, min(sums.alignment(address.terms), lowest_bit(address.constant))), QWORD)


def memory_of(pointers: Iterable[Value], sums: Sums, kernel: Kernel) -> Memory | None:
    found = set()
    for pointer in pointers:
        roots = (
            flow.roots(pointer, sums.definitions)
            if pointer.type == types.pointer(types.GENERIC)
            else [pointer]
        )
        for root in roots:
            space = types.address_space(root.type) or 0
            found.add(
                Memory.GLOBAL if space == types.GENERIC and root in kernel.arguments else _MEMORIES.get(space)
            )
    return found.pop() if len(found) == 1 else None


def useful_alignment(access: Access) -> int | None:
    """The least with which it takes the fewest messages, if it has less."""
    if access.data.size < access.size <= 4 * QWORD and access.data.lanes == 1 and not access.writes:
        return None  # loads of scalars can be joined without
    wanted = min(DWORD, QWORD, key=lambda size: access._replace(alignment=size).messages)
    return wanted if wanted > access.alignment and access.size > QWORD and access.size % wanted == 0 else None
