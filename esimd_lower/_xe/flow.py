"""The basic blocks of a kernel's code, and what is known at the start of each.

A thread has one instruction pointer for all its lanes. Where they part, some are *parked*: they leave the
execution mask, and wait at a later instruction until the pointer gets there.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from esimd_lower._errors import require
from esimd_lower._ir.integers import Bits
from esimd_lower._xe.constants import Constants, common
from esimd_lower._xe.instructions import Instruction
from esimd_lower._xe.layout import Layout
from esimd_lower._xe.program import Program

CALLS, JOINS = ("call", "calla"), ("join", "endif")
SPLITS = ("goto", "if", "else", "while", "break", "cont")
BRANCHES = (*CALLS, *JOINS, *SPLITS, "ret", "jmpi")

_IN_CALLER = 0  # in place of the address at which lanes are parked
_LONGEST_BLOCK = 256  # instructions; LLVM's time for one grows faster than its length


class Split(NamedTuple):
    parks_chosen: bool
    """Whether the lanes that the predicate chooses are parked, or the others."""
    parked_at: int
    onward: int
    """Where the thread goes if any lane is left."""
    without_lanes: int


@dataclass(eq=False)
class Block:
    instructions: list[Instruction]
    parked: frozenset[int] = frozenset()
    """The addresses at which lanes may be waiting when the thread arrives."""
    known: dict[int, Bits] = field(default_factory=dict)
    successors: list[int] = field(default_factory=list)

    @property
    def address(self) -> int:
        return self.instructions[0].address

    @property
    def is_diverged(self) -> bool:
        """Whether any lane may be parked while it runs."""
        return bool(self.parked - {self.address})


class Flow:
    def __init__(self, program: Program, layout: Layout, known: dict[int, Bits], is_simt: bool) -> None:
        """`is_simt` says that the lanes are work-items, so that the thread may not get all of them."""
        self._program, self._layout, self._is_simt = program, layout, is_simt
        self._all = self._cut()
        self._return_points: dict[int, set[int]] = {}
        """For each `ret`, the instructions after the calls of its function."""
        self._written_by_callees = 0
        self._read_callees()
        self._kept: dict[int, dict[int, Bits]] = {}
        """For the instruction after a call: what is known before it, of cells that no callee writes."""
        self.blocks: dict[int, Block] = {}
        """Those that can be reached, by address."""
        self._pending: list[int] = []
        self._arrive(program.entry, frozenset(), known)
        while self._pending:
            self._visit(self.blocks[heapq.heappop(self._pending)])

    def is_masked(self, block: Block, instruction: Instruction) -> bool:
        is_first_lane = instruction.first_lane + instruction.lanes == 1
        return not instruction.ignores_mask and (block.is_diverged or (self._is_simt and not is_first_lane))

    def split_of(self, instruction: Instruction) -> Split:
        """The first target is where to go without lanes (JIP), and the last where they are headed (UIP)."""
        opcode, following = instruction.opcode, instruction.following
        near, far = instruction.sources[0].number, instruction.sources[-1].number
        if opcode == "while" or (opcode == "goto" and far <= instruction.address):
            return Split(False, following, far, following)
        if opcode == "break":  # whose target is the loop's `while`
            return Split(True, self._program.instructions[far].following, following, near)
        return Split(False, near, following, near) if opcode == "if" else Split(True, far, following, near)

    def is_jump(self, block: Block) -> bool:
        """Whether all lanes are there, and the block's last instruction sends them the same way."""
        last = block.instructions[-1]
        return not block.is_diverged and last.is_uniform

    def targets_of(self, instruction: Instruction) -> list[int]:
        """Of a call, a return or a `jmpi`."""
        target = instruction.sources[0]
        if instruction.opcode == "ret":
            return sorted(self._return_points.get(instruction.address, ()))
        if target.file in ("label", "immediate"):
            return [target.number]
        if instruction.opcode != "jmpi":
            return sorted(self._program.functions)
        table = [instruction]  # it chooses among the jumps that follow it
        while (item := self._program.instructions.get(table[-1].following)) and item.opcode == "jmpi":
            table.append(item)
        return [item.following for item in table]

    def _all_targets(self, instruction: Instruction) -> Iterator[int]:
        """Within its function."""
        if instruction.opcode in SPLITS:
            yield from self.split_of(instruction)[1:]
        elif instruction.opcode in JOINS:
            yield from (instruction.sources[0].number, instruction.following)
        elif instruction.opcode == "jmpi":
            yield from self.targets_of(instruction)
            yield from [instruction.following] * (instruction.predicate is not None)
        elif instruction.opcode == "ret":
            yield from [instruction.following] * (instruction.predicate is not None)
        elif instruction.opcode != "illegal" and not instruction.ends_thread:
            yield instruction.following

    def _cut(self) -> dict[int, Block]:
        instructions = self._program.instructions
        starts = {self._program.entry, *self._program.functions}
        for item in instructions.values():
            if item.opcode in (*BRANCHES, "illegal") or item.ends_thread:
                starts.update(self._all_targets(item), [item.following])
                starts.update(self.targets_of(item) if item.opcode in CALLS else ())
        blocks, current = {}, Block([])
        for address, item in instructions.items():
            if address in starts or len(current.instructions) == _LONGEST_BLOCK:
                current = blocks[address] = Block([])
            current.instructions.append(item)
        return blocks

    def _read_callees(self) -> None:
        callers: dict[int, set[int]] = {}
        for last in (block.instructions[-1] for block in self._all.values()):
            for function in self.targets_of(last) if last.opcode in CALLS else ():
                callers.setdefault(function, set()).add(last.following)
        for function, following in callers.items():
            body = [function]
            for block in (self._all[address] for address in body if address in self._all):
                constants, last = Constants(self._layout, {}), block.instructions[-1]
                for item in block.instructions:
                    constants.step(item, is_masked=True)
                self._written_by_callees |= constants.written
                body += set(self._all_targets(last)).difference(body)
                if last.opcode == "ret":
                    self._return_points.setdefault(last.address, set()).update(following)

    def _visit(self, block: Block) -> None:
        constants, last = Constants(self._layout, block.known), block.instructions[-1]
        for item in block.instructions:
            constants.step(item, self.is_masked(block, item))
        edges = self._edges(block, last, block.parked - {block.address})
        returns = self._return_points.get(last.address, set())
        block.successors = [address for address in edges if address not in returns or address in self._kept]
        for address in block.successors:
            known = (
                self._cells(constants.known, True) | self._kept[address]
                if address in returns
                else constants.known
            )
            self._arrive(address, edges[address], known)
        if last.opcode in CALLS and (point := self._all.get(last.following)):
            kept = self._cells(constants.known, False)
            if self._kept.get(point.address) != kept:
                self._kept[point.address] = kept
                for address, returning in self.blocks.items():
                    points = self._return_points.get(returning.instructions[-1].address, ())
                    if point.address in points and address not in self._pending:
                        heapq.heappush(self._pending, address)
            # The callee's `ret` does not know which lanes this caller has parked.
            if point.address in self.blocks:
                self._arrive(point.address, block.parked - {block.address}, point.known)
            point.parked |= block.parked - {block.address}

    def _cells(self, known: dict[int, Bits], of_callees: bool) -> dict[int, Bits]:
        return {n: bits for n, bits in known.items() if self._written_by_callees >> n & 1 == of_callees}

    def _edges(self, block: Block, last: Instruction, parked: frozenset[int]) -> dict[int, frozenset[int]]:
        if last.opcode in SPLITS:
            split = self.split_of(last)
            if not self.is_jump(block):
                return dict.fromkeys((split.onward, split.without_lanes), parked | {split.parked_at})
            ways = (split.parked_at, split.onward) if split.parks_chosen else (split.onward, split.parked_at)
            return dict.fromkeys(ways[: 1 + (last.predicate is not None)], parked)
        around = {last.following: parked} if last.predicate is not None else {}
        if last.opcode == "ret":
            return around | dict.fromkeys(self.targets_of(last), frozenset())
        if last.opcode in CALLS:
            if not (last.is_uniform or last.ignores_mask):
                parked = around[last.following] = parked | {last.following}
            return around | dict.fromkeys(self.targets_of(last), frozenset({_IN_CALLER} if parked else ()))
        is_idle = last.opcode in JOINS and not parked
        return dict.fromkeys([last.following] if is_idle else self._all_targets(last), parked)

    def _arrive(self, address: int, parked: frozenset[int], known: dict[int, Bits]) -> None:
        require(address in self._all, "its machine code goes on at an address where no instruction starts")
        block, is_new = self._all[address], address not in self.blocks
        known = known if is_new else common(block.known, known)
        if is_new or known != block.known or not parked <= block.parked:
            block.known, block.parked = known, block.parked | parked
            self.blocks[address] = block
            if address not in self._pending:
                heapq.heappush(self._pending, address)
