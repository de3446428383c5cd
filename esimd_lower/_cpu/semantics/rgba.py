"""RGBA gathers and scatters: up to four dwords for each lane, in registers channel after channel.

A set bit of `channels` enables one, red being bit 0. That is what the headers pass and the back end does;
vc-intrinsics describes the opposite.
"""

import itertools
from collections.abc import Iterator

from esimd_lower._cpu.semantics.access import Access, Kind
from esimd_lower._cpu.semantics.builder import I32, Value, constant, lanes
from esimd_lower._cpu.semantics.gathers import displaced
from esimd_lower._cpu.semantics.messages import describe, from_register, merge, to_register
from esimd_lower._cpu.semantics.rules import Operation, semantics

_DWORD = 4


def _runs(
    op: Operation, kind: Kind, predicate: Value, channels: int, surface: Value | None, offsets: Value
) -> Iterator[Access]:
    """One access for each run of enabled channels, so that the others are not touched."""
    op.require(0 < channels < 16, f"{channels} is not a mask of channels")
    for enabled, group in itertools.groupby(range(4), lambda channel: channels >> channel & 1):
        if enabled:
            run = list(group)
            starts = op.add(offsets, constant(offsets.type, run[0] * _DWORD))
            yield describe(op, kind, surface, starts, predicate, I32, len(run))


@semantics("gather4.scaled")
def gather(
    op: Operation,
    predicate: Value,
    channels: int,
    scale: Value,
    surface: Value | None,
    base: Value,
    offsets: Value,
    old: Value | None,
) -> Value:
    runs = list(_runs(op, Kind.READ, predicate, channels, surface, displaced(op, base, offsets)))
    new = to_register(op, op.join([op.memory.load(op, run) for run in runs]), _DWORD, op.result_type)
    return merge(op, runs[0].mask, new, old, _DWORD)


@semantics("gather4.masked.scaled2")
def gather_without_old(
    op: Operation, channels: int, scale: Value, surface: Value, base: Value, offsets: Value, predicate: Value
) -> Value:
    return gather(op, predicate, channels, scale, surface, base, offsets, None)


@semantics("svm.gather4.scaled")
def gather_by_address(
    op: Operation, predicate: Value, channels: int, scale: Value, base: Value, offsets: Value, old: Value
) -> Value:
    return gather(op, predicate, channels, scale, None, base, offsets, old)


@semantics("scatter4.scaled")
def scatter(
    op: Operation,
    predicate: Value,
    channels: int,
    scale: Value,
    surface: Value | None,
    base: Value,
    offsets: Value,
    data: Value,
) -> None:
    dwords = from_register(op, data, _DWORD, I32, channels.bit_count() * lanes(offsets.type))
    done = 0
    for run in _runs(op, Kind.WRITE, predicate, channels, surface, displaced(op, base, offsets)):
        op.memory.store(op, run, op.pick(dwords, range(done, done + run.count * run.lanes)))
        done += run.count * run.lanes


@semantics("svm.scatter4.scaled")
def scatter_by_address(
    op: Operation, predicate: Value, channels: int, scale: Value, base: Value, offsets: Value, data: Value
) -> None:
    scatter(op, predicate, channels, scale, None, base, offsets, data)
