"""Gathers and scatters of the older messages. The hardware ignores their `scale` operand."""

from esimd_lower._cpu.semantics.access import Access, Kind
from esimd_lower._cpu.semantics.builder import I32, I64, LOCAL, Type, Value, element, lanes, like, size_of
from esimd_lower._cpu.semantics.messages import ALWAYS, describe, item_type, load, store
from esimd_lower._cpu.semantics.rules import Operation, semantics
from esimd_lower._intrinsics.genx import SLM_SURFACE

_DWORD = 4


def displaced(op: Operation, base: Value, offsets: Value) -> Value:
    offsets = op.resize(op.as_vector(offsets), base.type.width)
    return op.add(op.splat(base, lanes(offsets.type)), offsets)


# Through a surface: 1, 2 or 4 bytes for each lane, at any alignment, in the low end of a dword.


def _scaled(
    op: Operation, kind: Kind, predicate: Value, log2_size: int, surface: Value, offsets: Value, data: Type
) -> Access:
    op.require(0 <= log2_size <= 2, f"a lane cannot have {2**log2_size} bytes")
    return describe(op, kind, surface, offsets, predicate, item_type(data, 2**log2_size), alignment=1)


@semantics("gather.scaled")
def gather(
    op: Operation,
    predicate: Value,
    log2_size: int,
    scale: Value,
    surface: Value,
    base: Value,
    offsets: Value,
    old: Value | None,
) -> Value:
    access = _scaled(
        op, Kind.READ, predicate, log2_size, surface, displaced(op, base, offsets), op.result_type
    )
    return load(op, access, size_of(op.result_type) // access.lanes, old)


@semantics("gather.scaled2")
@semantics("gather.masked.scaled2")
def gather_without_old(
    op: Operation,
    log2_size: int,
    scale: Value,
    surface: Value,
    base: Value,
    offsets: Value,
    predicate: Value = ALWAYS,
) -> Value:
    return gather(op, predicate, log2_size, scale, surface, base, offsets, None)


@semantics("scatter.scaled")
def scatter(
    op: Operation,
    predicate: Value,
    log2_size: int,
    scale: Value,
    surface: Value,
    base: Value,
    offsets: Value,
    data: Value,
) -> None:
    access = _scaled(op, Kind.WRITE, predicate, log2_size, surface, displaced(op, base, offsets), data.type)
    store(op, access, size_of(data.type) // access.lanes, data)


# By address


def _blocks(
    op: Operation, kind: Kind, predicate: Value, log2_blocks: int, addresses: Value, data: Type
) -> tuple[Access, int]:
    """The access and its slot size. With lanes under a dword, blocks are bytes that share a slot."""
    blocks, lane_bytes = 2**log2_blocks, size_of(element(data))
    if lane_bytes >= _DWORD:
        return describe(op, kind, None, addresses, predicate, element(data), blocks), lane_bytes
    access = describe(op, kind, None, addresses, predicate, item_type(I32, blocks), alignment=1)
    return access, max(_DWORD, blocks)


@semantics("svm.gather")
def gather_by_address(
    op: Operation, predicate: Value, log2_blocks: int, addresses: Value, old: Value
) -> Value:
    return load(op, *_blocks(op, Kind.READ, predicate, log2_blocks, addresses, op.result_type), old)


@semantics("svm.scatter")
def scatter_by_address(
    op: Operation, predicate: Value, log2_blocks: int, addresses: Value, data: Value
) -> None:
    store(op, *_blocks(op, Kind.WRITE, predicate, log2_blocks, addresses, data.type), data)


# LLVM's own, which the headers use under __ESIMD_GATHER_SCATTER_LLVM_IR


def _by_pointer(op: Operation, kind: Kind, pointers: Value, mask: Value, data: Type) -> Access:
    """A local pointer is an offset into SLM."""
    surface = I32(SLM_SURFACE) if element(pointers.type) == LOCAL else None
    return describe(op, kind, surface, op.ptrtoint(pointers, like(pointers.type, I64)), mask, element(data))


@semantics("llvm.masked.gather")
def gather_by_pointer(op: Operation, pointers: Value, mask: Value, old: Value) -> Value:
    return load(op, _by_pointer(op, Kind.READ, pointers, mask, old.type), size_of(element(old.type)), old)


@semantics("llvm.masked.scatter")
def scatter_by_pointer(op: Operation, data: Value, pointers: Value, mask: Value) -> None:
    op.memory.store(op, _by_pointer(op, Kind.WRITE, pointers, mask, data.type), data)
