"""Descriptions of accesses, complete enough to carry one out or to check it."""

from dataclasses import dataclass
from enum import Enum, auto

from esimd_lower._cpu.semantics.builder import I32, Builder, Type, Value, lanes, size_of
from esimd_lower._intrinsics.genx import SLM_SURFACE


class Kind(Enum):
    READ = auto()
    WRITE = auto()
    ATOMIC = auto()
    PREFETCH = auto()


@dataclass(frozen=True)
class Geometry:
    """A block of a 2D surface. Each value is an i64, and sizes are true ones, not the encoded size - 1."""

    base: Value
    width: Value
    """In bytes."""
    height: Value
    pitch: Value
    """In bytes."""
    x: Value
    """The block's first column in elements; it may be negative."""
    y: Value
    enabled: Value
    """The message's predicate, an i1."""
    skipped: Value
    """Bytes at the start of each of the block's rows that lie left of the surface."""
    kept: Value
    """Bytes of each row, after those, that lie inside it."""


@dataclass(frozen=True)
class Access:
    """Each enabled lane touches `count` consecutive elements. A block has one lane, a 2D block one a row."""

    kind: Kind
    surface: Value | None
    """An i32 index, which is `SLM_SURFACE` for SLM and need not be constant; None for addresses."""
    offsets: Value
    """<N x i32> unsigned byte offsets into the surface, or <N x i64> addresses."""
    mask: Value
    """<N x i1>. The clipped rows of a 2D block are off."""
    element: Type
    count: int
    alignment: int
    """In bytes: what the message needs of each lane's address."""
    atomic: str | None = None
    """The operation, a key of `updates.UPDATES`."""
    geometry: Geometry | None = None

    @property
    def lanes(self) -> int:
        return lanes(self.offsets.type)

    @property
    def lane_bytes(self) -> int:
        """Before a 2D block is clipped; `Geometry.kept` is the number after."""
        return self.count * size_of(self.element)

    def in_slm(self, builder: Builder) -> Value:
        """An i1."""
        return builder.compare(self.surface or I32(0), "==", SLM_SURFACE)


@dataclass(frozen=True)
class Window:
    """The memory that a surface index stands for."""

    base: Value
    """A generic pointer."""
    size: Value
    """In bytes, an i64."""


@dataclass(frozen=True)
class Region:
    """The elements of a vector that a region reads or writes."""

    kind: Kind
    indices: Value
    """<N x i32>, signed, in elements."""
    mask: Value
    """<N x i1>."""
    vector: Type
