"""What an instruction does, however it is spelled. `decode` gives these, and all else reads them."""

import enum
from typing import NamedTuple

from esimd_lower._ir import Value, types

OWORD, DWORD = 16, 4
"""In bytes."""


class Effect(enum.Enum):
    READ = enum.auto()
    WRITE = enum.auto()
    ATOMIC = enum.auto()
    PREFETCH = enum.auto()


class Space(enum.Enum):
    GLOBAL = enum.auto()
    """By 64-bit address, which may also be that of a private variable."""
    SURFACE = enum.auto()
    """By 32-bit offset. An index that is known only at run time may still turn out to be SLM's."""
    SLM = enum.auto()


class Block2D(NamedTuple):
    """`blocks` blocks of `width` x `height` elements, side by side."""

    blocks: Value
    width: Value
    height: Value
    most_rows: int
    """The height, if that is constant."""
    is_transposed: bool
    is_vnni: bool
    x: Value
    y: Value
    surface: tuple[Value, ...]
    """Its width in bytes, its height and its pitch, each less one. If this is empty, `MemoryOp.place` is a
    descriptor that holds them, and a position to which `x` and `y` are added."""


class MemoryOp(NamedTuple):
    """Each enabled lane touches `elements` consecutive ones at `(base + place) * scale + displacement`.

    A block has one lane. In registers, the first elements of all lanes come first, then the second ones.
    """

    effect: Effect
    space: Space
    place: Value
    """An offset, an address or a pointer, for each lane."""
    element: str
    """The type in memory."""
    elements: int = 1
    needed_alignment: int = 1
    """In bytes: what the hardware needs of each lane's address."""
    claimed_alignment: int = 1
    """What the source promised."""
    surface: Value | None = None
    base: Value | None = None
    scale: int = 1
    displacement: int = 0
    mask: Value | None = None
    data: tuple[Value, ...] = ()
    """What is stored, or an atomic's operands. A compare-and-swap has the expected value first."""
    old: Value | None = None
    """The result of lanes that are off."""
    slot_bytes: int = 0
    """The room that an element takes in a register."""
    first_slot: int = 0
    """Not zero where an instruction is several operations that share its registers."""
    is_in_high_half: bool = False
    """Whether a 16-bit element lies at the top of its slot."""
    atomic: str | None = None
    """The operation, such as `add` or `load`."""
    block: Block2D | None = None
    copied_bytes: Value | None = None
    """For `memcpy` and its kin, in place of `elements`."""
    bypasses_cache: bool = False
    """It is volatile, or has the hint to go past L1."""
    is_message: bool = True
    """False for LLVM's and SPIR-V's own instructions, which any target can run."""

    @property
    def element_bytes(self) -> int:
        return types.store_size(self.element)

    @property
    def lane_bytes(self) -> int:
        return self.elements * self.element_bytes

    @property
    def writes(self) -> bool:
        return self.effect is Effect.WRITE or (self.effect is Effect.ATOMIC and self.atomic != "load")


class Region(NamedTuple):
    """Some lanes of a vector, in rows of `width` that are `stride` apart, with `vstride` from row to row."""

    vector: Value
    values: Value | None
    """What is written; None for a read."""
    lanes: int
    vstride: int
    width: int
    stride: int
    offset: Value | tuple[int, ...]
    """In bytes: one for the region, or one for each row. Numbers if they are constant."""
    mask: Value | None
    """None if all lanes are on."""

    @property
    def consecutive_from(self) -> int | None:
        """The first element, if the lanes are all on, and consecutive at a known place inside the vector."""
        if isinstance(self.offset, Value) or self.mask or (self.width, self.stride) != (self.lanes, 1):
            return None
        first, rest = divmod(self.offset[0], self.vector.bits // 8)
        return first if not rest and 0 <= first <= self.vector.lanes - self.lanes else None


class Barrier(NamedTuple):
    """Half of a barrier: a signal, or the wait for the others' signals."""

    is_wait: bool
    id: Value | None = None
    """Of a named barrier; None for the work-group's own."""
    counts: tuple[Value, ...] = ()
    """A named signal's role, and the numbers of producers and consumers."""
    spans_groups: bool = False


class Fence(NamedTuple):
    is_for_slm_only: bool = False
    is_within_group: bool = False
    """Or within some other part of the GPU, such as a sub-slice."""


Operation = MemoryOp | Region | Barrier | Fence
