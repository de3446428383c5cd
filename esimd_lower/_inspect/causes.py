"""What a kernel's IR says of the costs in its machine code."""

import collections
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import DWORD, MemoryOp, Region
from esimd_lower._inspect.figures import Place
from esimd_lower._ir import Function, Instruction, Value, types
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.source import Frame, frames, opening_frame, variable_frames
from esimd_lower._ir.sums import Atom, Sum, Sums, Unsigned
from esimd_lower.passes.analysis.offsets import Offsets
from esimd_lower.passes.tuning.accesses import reads_id

_WIDE_ARITHMETIC = ("add", "sub", "mul", "shl", "lshr", "ashr", "sdiv", "udiv", "srem", "urem")
_ARITHMETIC = (*_WIDE_ARITHMETIC, "and", "or", "xor", "icmp", "fadd", "fsub", "fmul", "fdiv", "fcmp")
_CONVERSIONS = ("extractelement", "bitcast", "zext", "sext", "trunc", "fpext", "sitofp", "uitofp")
_FEWEST_SCALARS = 3

Accesses = dict[Instruction, MemoryOp]


class Source(NamedTuple):
    opening: Place | None
    """The line of its lambda or function."""
    opening_has_code: bool
    local_accessors: int
    arrays: list[tuple[int, Place | None]]
    """The sizes of the variables that are still in memory."""
    wide_integers: set[Place | None]
    needless_gathers: set[Place | None]
    single_lanes: collections.Counter[Place | None]
    """How often one lane of a vector is read for scalar arithmetic."""
    scalar_loads: dict[Place | None, str]
    """Where loads of neighbours start, and what keeps them apart."""
    unaligned_blocks: dict[Place | None, int]
    """Consecutive elements that were promised less than a dword's alignment, with the bytes of one."""


def _place(chain: Iterable[Frame | None]) -> Place | None:
    own = next((frame for frame in chain if frame and frame.line and not frame.in_library), None)
    return own and Place(os.path.normpath(os.path.join(own.directory, own.file)), own.line)


def _place_of(instruction: Instruction) -> Place | None:
    return _place(frames(instruction.function.listing.metadata, instruction.debug))


def _declaration(variable: Instruction) -> Place | None:
    """Without its debug variable, the first line that uses it."""
    users = (item for item in variable.function.instructions() if variable.value in item.operands)
    return _place(variable_frames(variable)) or next(filter(None, map(_place_of, users)), None)


def _is_consecutive(op: MemoryOp, offsets: Offsets) -> bool:
    """Of a gather or a scatter with all lanes on."""
    if op.atomic or op.place.lanes < 2 or op.elements > 1 or (op.mask and not all(op.mask.integers or [0])):
        return False
    lanes = offsets.of_lanes(op.place, 32) if types.is_integer(op.place.type) else None
    pairs = itertools.pairwise(lanes.constants if lanes else ())
    return {(second - first) * op.scale for first, second in pairs} == {op.lane_bytes}


def _is_unaligned_block(op: MemoryOp) -> bool:
    return op.place.lanes == 1 and op.lane_bytes > DWORD > max(op.claimed_alignment, op.element_bytes)


def _picks_one_lane(item: Instruction) -> bool:
    region = decode_if_sound(Region, item)
    if region:
        return region.lanes == 1 < region.vector.lanes
    return item.opcode == "extractelement" and item.operands[0].lanes > 1


def _single_lanes(function: Function) -> Iterator[Instruction]:
    """A lane that is only stored, or spread over a vector, costs no arithmetic."""
    used = {
        value for item in function.having(*_ARITHMETIC) if item.value.lanes == 1 for value in item.operands
    }
    for item in reversed(function.instructions()):
        if item.opcode not in ("call", *_CONVERSIONS) or item.type == types.VOID:
            continue
        if item.value in used and _picks_one_lane(item):
            yield item
        elif item.value in used and item.opcode in _CONVERSIONS:
            used.add(item.operands[0])


def _obstacle(loads: list[Instruction], accesses: Accesses) -> str:
    """One load alone stands for those of a loop's trips."""
    block = next(block.instructions for block in loads[0].function.blocks if loads[0] in block.instructions)
    if not all(load in block for load in loads):
        return "they do not all run when one does"
    between = block[block.index(loads[0]) : block.index(loads[-1])] or block
    if any(accesses[item].writes for item in between if item in accesses):
        return "a store between them may change what they read"
    if accesses[loads[0]].element_bytes < DWORD:
        return "a block needs an address that is known to be a multiple of 4"
    if len(loads) == 1:
        return "the trips of their loop could not be joined, for a branch in it or for want of registers"
    return "they leave gaps, and no byte may be read that the source does not read"


def _steps_by_one(address: Sum, size: int, counters: set[Value]) -> bool:
    def is_counter(atom: Atom) -> bool:
        if isinstance(atom, Unsigned):
            return atom.divisor == 1 and _steps_by_one(atom.sum, 1, counters)
        return atom in counters

    return any(factor == size and len(atoms) == 1 and is_counter(atoms[0]) for atoms, factor in address.terms)


def _scalar_loads(function: Function, accesses: Accesses) -> Iterator[tuple[Place | None, str]]:
    sums, groups = Sums(Integers(function.definitions(), {})), collections.defaultdict(list)
    increments = {item.value for item in function.having("add") if item.operands[1].integer == 1}
    counters = {item.value for item in function.having("phi") if not increments.isdisjoint(item.operands)}
    for item, op in accesses.items():
        is_private = types.address_space(op.place.type) == types.PRIVATE
        if item.opcode == "load" and op.elements == 1 and not is_private and not reads_id(item):
            address = sums.of(op.place, 64)
            groups[address.terms, op.element_bytes].append((item, address.constant))
    for (terms, size), found in groups.items():
        loads, starts = [item for item, _ in found], {start for _, start in found}
        are_near = len(starts) >= _FEWEST_SCALARS and max(starts) - min(starts) < 2 * size * len(starts)
        if are_near or _steps_by_one(Sum(terms), size, counters):
            yield _place_of(loads[0]), _obstacle(loads, accesses)


def read_source(function: Function) -> Source:
    offsets, opening = Offsets(function), _place([opening_frame(function)])
    accesses = {item: op for item in function.instructions() if (op := decode_if_sound(MemoryOp, item))}
    consecutive = {item: op for item, op in accesses.items() if _is_consecutive(op, offsets)}
    return Source(
        opening,
        any(_place_of(item) == opening and not reads_id(item) for item in accesses),
        sum(types.address_space(item.type) == types.LOCAL for item in function.parameters),
        [
            (types.store_size(item.stated_type, function.listing.types), _declaration(item))
            for item in function.having("alloca")
        ],
        {
            _place_of(item)
            for item in function.having(*_WIDE_ARITHMETIC)
            if item.value.lanes > 1 and item.value.bits == 64
        },
        {_place_of(item) for item, op in consecutive.items() if op.element_bytes >= DWORD},
        collections.Counter(map(_place_of, _single_lanes(function))),
        dict(_scalar_loads(function, accesses)),
        {
            _place_of(item): op.element_bytes
            for item, op in accesses.items()
            if _is_unaligned_block(op) or (item in consecutive and op.element_bytes < DWORD)
        },
    )
