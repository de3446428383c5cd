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
    is_media: bool = False
    """Then the surface is an image, which has its own sizes. The height follows from the registers, unless a
    raw send has put it in the high half of `width`."""
    is_of_part: bool = False
    """Of a field or a plane of that image."""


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
    def is_indirect(self) -> bool:
        """Then each row has its own start, and `vstride` is unused."""
        return (self.offset.lanes if isinstance(self.offset, Value) else len(self.offset)) > 1

    @property
    def is_signed(self) -> bool:
        """A 16-bit offset is negative unless the vector is long enough for it to point inside."""
        return self.vector.size <= 1 << 15

    @property
    def rows(self) -> list[int]:
        """For each lane, the number of its start."""
        return [lane // self.width for lane in range(self.lanes)] if self.is_indirect else [0] * self.lanes

    @property
    def steps(self) -> list[int]:
        """Each lane's distance from its start."""
        row_step, width = 0 if self.is_indirect else self.vstride, self.width
        return [lane // width * row_step + lane % width * self.stride for lane in range(self.lanes)]

    def known_indices(self) -> list[int] | None:
        """Each lane's element, if the offset is constant."""
        if isinstance(self.offset, Value):
            return None
        size = max(self.vector.bits // 8, 1)
        starts = [(offset if self.is_signed else offset % 2**16) // size for offset in self.offset]
        return [starts[row] + step for row, step in zip(self.rows, self.steps, strict=True)]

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
    orders_slm: bool = True
    orders_global: bool = True
    is_within_group: bool = False
    """Or within some other part of the GPU, such as a sub-slice."""


class GroupOperation(NamedTuple):
    """The work-items of a group or sub-group wait for each other, and get one another's values."""

    constants: tuple[Value, ...]
    """Its first operands: the scope, if it states one, and then what kind of reduction or scan it is."""
    values: tuple[Value, ...]
    partner: Value | None
    """Chooses whose value this work-item gets, or is the size of a fold's clusters."""
    combines: bool
    """Whether it computes with the values, rather than moving them."""


Operation = MemoryOp | Region | Barrier | Fence | GroupOperation
