"""The code in front of each access: a comparison with its extent, and a call into C if that fails."""

from typing import Generic, NamedTuple, TypeVar

from esimd_lower._checks.abi import AccessKind, host_function
from esimd_lower._cpu.semantics.builder import (
    I8,
    I32,
    I64,
    VOID,
    Builder,
    Value,
    constant,
    lanes,
    size_of,
    vector,
    zero,
)

_T = TypeVar("_T")


class Tags(NamedTuple, Generic[_T]):
    """What is known of one access in the source. Guards are shared, and take these as arguments."""

    site: _T
    acquires: _T
    """`abi.ACQUIRES` or zero."""
    extent: _T
    start: _T
    readable: _T
    writable: _T
    address_mask: _T
    """The bits of the address that count."""
    dropped_bits: _T
    """Low bits that the source gave, and that the headers cut off the offset."""
    variables: _T
    true_offset: _T
    """For one lane or each: zero, unless the offset wrapped."""


class Shape(NamedTuple):
    kind: AccessKind
    bytes: Value
    """For each lane; an i64."""
    element_bytes: int
    alignment: int


def guard(b: Builder, tags: Tags[Value], shape: Shape, addresses: Value, mask: Value) -> Value:
    """The lanes of `mask` that may go ahead. `addresses` is a vector of i64."""
    count = lanes(addresses.type)
    addresses = b.and_(addresses, b.splat(tags.address_mask, count))
    addresses = b.or_(addresses, b.splat(b.zext(tags.dropped_bits, I64), count))
    true_offsets = b.as_vector(tags.true_offset)
    true_offsets = b.pick(true_offsets, (min(lane, lanes(true_offsets.type) - 1) for lane in range(count)))

    limit = tags.readable if shape.kind == AccessKind.READ else tags.writable
    starts = b.select(b.compare(limit, ">=", shape.bytes), b.add(b.sub(limit, shape.bytes), I64(1)), I64(0))
    outside = b.compare(b.sub(addresses, b.splat(tags.start, count)), ">=", b.splat(starts, count))
    misaligned = b.compare(b.and_(addresses, constant(addresses.type, shape.alignment - 1)), "!=", 0)
    doubtful = b.or_(b.or_(outside, misaligned), b.compare(true_offsets, "!=", 0))

    kind = b.add(I32(int(shape.kind)), tags.acquires)
    common = (tags.site, kind, tags.extent, tags.variables, shape.bytes, I32(shape.alignment))

    def ask_about_block() -> Value:
        own = I32(shape.element_bytes), b.lane(addresses, 0), b.lane(true_offsets, 0)
        answer = b.call_external(host_function("check_block"), I32, *common, *own)
        return b.compare(answer, "!=", 0)

    def ask_about_lanes() -> Value:
        arrays = [spill(b, value) for value in (addresses, true_offsets, b.resize(mask, 8))]
        b.call_external(host_function("check_lanes"), VOID, *common, I32(count), *arrays)
        answers = b.read(arrays[-1], vector(I8, count))
        return b.icmp_unsigned("!=", answers, zero(answers.type))

    is_plain = b.not_(b.any(b.and_(mask, doubtful)))
    if count == 1:  # as a scalar, so that the optimiser joins this branch with the one on its result
        return b.as_vector(b.choose(is_plain, lambda: b.lane(mask, 0), ask_about_block))
    return b.choose(is_plain, lambda: mask, ask_about_lanes)


def spill(b: Builder, value: Value) -> Value:
    """A pointer to a copy, since C functions take no vectors."""
    memory = b.scratch(size_of(value.type))
    b.write(memory, value)
    return memory
