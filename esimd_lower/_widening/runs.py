"""Finding gathers and scatters of consecutive elements, and joining neighbours into runs."""

import enum
from collections.abc import Iterator
from typing import NamedTuple

from esimd_lower._intrinsics import genx
from esimd_lower._intrinsics.rule import SURFACE_INDEX
from esimd_lower._ir import Block, Instruction, Listing, Value, types
from esimd_lower._ir.affine import Affine, Offsets
from esimd_lower._ir.names import base_name
from esimd_lower._ir.source import frames, user_frame

SCALED_STEMS = ("gather.scaled", "gather.scaled2", "gather.masked.scaled2", "scatter.scaled")
POINTER_STEMS = ("svm.gather", "svm.scatter")
_LONGEST_RUN = 512  # bytes; a run is held in registers all at once


class Space(enum.Enum):
    SURFACE = enum.auto()
    SLM = enum.auto()
    POINTER = enum.auto()


class Stream(NamedTuple):
    """What the accesses of a run share."""

    is_store: bool
    space: Space
    buffer: str
    """The accessor behind a surface; each message has an index of its own for it."""
    terms: tuple[tuple[Value, int], ...]
    """The offset, less a constant."""
    size: int
    """Of one element, in bytes."""


class Access(NamedTuple):
    call: Instruction
    arguments: dict[str, Value]
    stream: Stream
    start: int
    lanes: int
    """How many are on; they are the first ones."""

    @property
    def end(self) -> int:
        return self.start + self.lanes * self.stream.size

    @property
    def data_type(self) -> str:
        return self.arguments["values"].type if self.stream.is_store else self.call.type


def runs_in(block: Block, listing: Listing, offsets: Offsets) -> Iterator[list[Access]]:
    """A run's loads can all move up to the first, and its stores down to the last."""
    run: list[Access] = []
    for instruction in block.instructions:
        access = _recognize(instruction, offsets) if instruction.opcode == "call" else None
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
    if (last.stream, last.end) != (access.stream, access.start) or access.stream.space is Space.POINTER:
        return False
    # A message has one source line, and `esimd-run --check` has to name the right one.
    lines = {user_frame(frames(listing.metadata, item.call.debug)) for item in (last, access)}
    return len(lines) == 1


def _stands_in_the_way(instruction: Instruction, of_stores: bool) -> bool:
    if instruction.opcode == "call":
        callee = instruction.callee or ""
        if intrinsic := genx.identify(callee):
            return intrinsic.effect is not genx.Effect.PURE and (
                of_stores or intrinsic.effect is not genx.Effect.READS
            )
        return base_name(callee) != SURFACE_INDEX
    if instruction.opcode == "load":
        return of_stores or bool({"atomic", "volatile"} & set(instruction.flags))
    return instruction.opcode in ("store", "atomicrmw", "cmpxchg", "fence")


def _recognize(call: Instruction, offsets: Offsets) -> Access | None:
    intrinsic = genx.identify(call.callee or "")
    if not intrinsic or intrinsic.stem not in (*SCALED_STEMS, *POINTER_STEMS):
        return None
    arguments = intrinsic.arguments(call)
    data_type = arguments["values"].type if "values" in arguments else call.type
    locate = _locate_on_surface if intrinsic.stem in SCALED_STEMS else _locate_by_pointer
    found = locate(arguments, data_type, offsets) if len(arguments) == len(intrinsic.operands) else None
    if found is None or not (call.result or "values" in arguments):
        return None
    space, buffer, size, lanes = found
    mask = _constant_lanes(arguments["mask"], offsets) if "mask" in arguments else [1] * len(lanes.constants)
    count = sum(mask or ())
    if (
        not count
        or mask != [1] * count + [0] * (len(lanes.constants) - count)
        or len(mask) != types.lanes(data_type)
    ):
        return None
    start = lanes.constants[0]
    keeps_old_lanes = count < len(mask) and "old" in arguments and not arguments["old"].is_undefined
    if keeps_old_lanes or lanes.constants[:count] != tuple(range(start, start + count * size, size)):
        return None
    return Access(
        call, arguments, Stream("values" in arguments, space, buffer, lanes.terms, size), start, count
    )


_Location = tuple[Space, str, int, Affine]


def _locate_on_surface(arguments: dict[str, Value], data_type: str, offsets: Offsets) -> _Location | None:
    """Elements of 1, 2 or 4 bytes each travel in a 32-bit lane."""
    log2_size, surface = arguments["log2_size"].integer, arguments["surface"]
    if log2_size not in (0, 1, 2) or arguments["scale"].integer != 0 or types.element_bits(data_type) != 32:
        return None
    if types.element(arguments["offsets"].type) != "i32":
        return None
    base, lanes = offsets.affine(arguments["base"], 32), offsets.affine(arguments["offsets"], 32)
    index = offsets.definitions.get(surface.text)
    if base is None or lanes is None:
        return None
    if surface.integer == genx.SLM_SURFACE:
        return Space.SLM, "", 1 << log2_size, lanes.plus(base)
    if index and base_name(index.callee or "") == SURFACE_INDEX and index.operands[0].type.startswith("ptr"):
        return Space.SURFACE, index.operands[0].text, 1 << log2_size, lanes.plus(base)
    return None


def _locate_by_pointer(arguments: dict[str, Value], data_type: str, offsets: Offsets) -> _Location | None:
    """Narrower elements are padded in registers, and have no alignment from which a block could profit."""
    address, size = arguments["address"], types.element_bits(data_type) // 8
    lanes = offsets.affine(address, 64) if types.element(address.type) == "i64" else None
    return (
        (Space.POINTER, "", size, lanes)
        if lanes and size >= 4 and arguments["log2_blocks"].integer == 0
        else None
    )


def _constant_lanes(value: Value, offsets: Offsets) -> list[int] | None:
    """The header builds the mask of a copy's tail from constant regions, which LLVM cannot fold."""
    step = offsets.definitions.get(value.text)
    if step is None:
        return value.integers
    if step.opcode != "icmp" or step.flags[-1] != "ne" or step.operands[1].text != "zeroinitializer":
        return None
    write = offsets.definitions.get(step.operands[0].text)
    intrinsic = genx.identify(write.callee or "") if write else None
    if write is None or intrinsic is None or intrinsic.stem != "wrregioni":
        return None
    known = {name: argument.integers for name, argument in intrinsic.arguments(write).items()}
    old, new = known.get("vector"), known.get("values")
    if (
        not old
        or not new
        or [known.get(key) for key in ("offset", "stride", "width")] != [[0], [1], [len(new)]]
    ):
        return None
    return [int(lane != 0) for lane in new + old[len(new) :]] if all(known.get("mask") or [0]) else None
