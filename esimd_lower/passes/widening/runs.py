"""Finding gathers and scatters of consecutive elements, and joining neighbours into runs."""

from collections.abc import Iterator
from typing import NamedTuple

from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import MemoryOp, Region, Space
from esimd_lower._ir import Block, Instruction, Listing, Value, types
from esimd_lower._ir.source import frames, user_frame
from esimd_lower._ir.sums import Sum, Terms
from esimd_lower.passes.analysis.offsets import Offsets
from esimd_lower.passes.rules.rule import SURFACE_INDEX

CANDIDATES = (
    *("gather.scaled", "gather.scaled2", "gather.masked.scaled2", "scatter.scaled"),
    *("svm.gather", "svm.scatter"),
)
"""Not LSC's gathers, whose cache hints the author chose."""
_LONGEST_RUN = 512  # bytes; a run is held in registers all at once


class Stream(NamedTuple):
    """What the accesses of a run share."""

    is_store: bool
    space: Space
    buffer: str
    """The accessor behind a surface; each message has an index of its own for it."""
    terms: Terms
    """The offset, less a constant."""
    size: int
    """Of one element, in bytes."""


class Access(NamedTuple):
    call: Instruction
    message: MemoryOp
    stream: Stream
    start: int
    lanes: int
    """How many are on; they are the first ones."""

    @property
    def end(self) -> int:
        return self.start + self.lanes * self.stream.size


def runs_in(block: Block, listing: Listing, offsets: Offsets) -> Iterator[list[Access]]:
    """A run's loads can all move up to the first, and its stores down to the last."""
    run: list[Access] = []
    for instruction in block.instructions:
        access = _recognize(instruction, offsets) if instruction.stem in CANDIDATES else None
        if (
            run
            and access
            and access.end - run[0].start <= _LONGEST_RUN
            and _continues(run[-1], access, listing)
        ):
            run.append(access)
        elif access or (run and _stands_in_the_way(instruction, run[0].stream.is_store)):
            if run:
                yield run
            run = [access] if access else []
    if run:
        yield run


def _continues(last: Access, access: Access, listing: Listing) -> bool:
    if (last.stream, last.end) != (access.stream, access.start) or access.stream.space is Space.GLOBAL:
        return False
    # A message has one source line, and `esimd-run --check` has to name the right one.
    lines = {user_frame(frames(listing.metadata, item.call.debug)) for item in (last, access)}
    return len(lines) == 1


def _stands_in_the_way(instruction: Instruction, of_stores: bool) -> bool:
    if instruction.opcode == "call":
        callee = instruction.callee or ""
        if intrinsic := genx.identify(callee):
            return intrinsic.purity is not genx.Purity.PURE and (
                of_stores or intrinsic.purity is not genx.Purity.READS
            )
        return instruction.stem != SURFACE_INDEX
    if instruction.opcode == "load":
        return of_stores or bool({"atomic", "volatile"} & set(instruction.flags))
    return instruction.opcode in ("store", "atomicrmw", "cmpxchg", "fence")


def _recognize(call: Instruction, offsets: Offsets) -> Access | None:
    message = decode_if_sound(MemoryOp, call)
    if not message or not (call.result or message.data):
        return None
    register, size = message.data[0] if message.data else call.value, message.element_bytes
    locate = _locate_by_pointer if message.space is Space.GLOBAL else _locate_on_surface
    if not (found := locate(message, register, offsets)):
        return None
    buffer, lanes = found
    mask = _constant_lanes(message.mask, offsets) if message.mask else [1] * len(lanes.constants)
    count, start = sum(mask or ()), lanes.constants[0]
    if not count or mask != [1] * count + [0] * (len(lanes.constants) - count) or len(mask) != register.lanes:
        return None
    keeps_old_lanes = count < len(mask) and message.old and not message.old.is_undefined
    if keeps_old_lanes or lanes.constants[:count] != tuple(range(start, start + count * size, size)):
        return None
    return Access(
        call, message, Stream(message.writes, message.space, buffer, lanes.terms, size), start, count
    )


def _locate_on_surface(message: MemoryOp, register: Value, offsets: Offsets) -> tuple[str, Sum] | None:
    """The accessor and the offsets. Elements of 1, 2 or 4 bytes each travel in a 32-bit lane."""
    if register.bits != 32 or message.place.element != types.I32 or not (message.base and message.surface):
        return None
    base, lanes = offsets.of_lanes(message.base, 32), offsets.of_lanes(message.place, 32)
    index = offsets.definitions.get(message.surface.text)
    if base is None or lanes is None:
        return None
    if message.space is Space.SLM:
        return "", lanes.plus(base)
    if index and index.stem == SURFACE_INDEX and types.address_space(index.operands[0].type) is not None:
        return index.operands[0].text, lanes.plus(base)
    return None


def _locate_by_pointer(message: MemoryOp, register: Value, offsets: Offsets) -> tuple[str, Sum] | None:
    """Narrower elements are padded in registers, and have no alignment from which a block could profit."""
    is_suited = message.place.element == types.I64 and register.bits >= 32 and message.elements == 1
    lanes = offsets.of_lanes(message.place, 64) if is_suited else None
    return ("", lanes) if lanes else None


def _constant_lanes(value: Value, offsets: Offsets) -> list[int] | None:
    """The header builds the mask of a copy's tail from constant regions, which LLVM cannot fold."""
    step = offsets.definitions.get(value.text)
    if step is None:
        return value.integers
    if step.opcode != "icmp" or step.flags[-1] != "ne" or not step.operands[1].is_zero:
        return None
    source = offsets.definitions.get(step.operands[0].text)
    write = decode_if_sound(Region, source) if source else None
    if not write or not write.values or write.consecutive_from != 0:
        return None
    old, new = write.vector.integers, write.values.integers
    return [int(lane != 0) for lane in new + old[len(new) :]] if old and new else None
