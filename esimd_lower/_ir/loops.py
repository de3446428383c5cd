"""Loops with one way in and one way back, and copies of their trips."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from esimd_lower._ir import flow
from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.metadata import Metadata, Node, tuple_text
from esimd_lower._ir.syntax import substitute
from esimd_lower._ir.values import Value

UNROLL = "llvm.loop.unroll."

_LOOP_ID = re.compile(r", !llvm\.loop (!\d+)")
_FORMERLY = "esimd.formerly"
_MOST_BLOCKS_BETWEEN = 32


class Carried(NamedTuple):
    phi: Instruction
    start: Value
    next: Value


class Loop(NamedTuple):
    blocks: list[Block]
    """Each before its successors, the header first."""
    entering: Block
    latch: Block
    exits: list[Block]
    """Its blocks from which it can be left."""
    is_innermost: bool

    @property
    def header(self) -> Block:
        return self.blocks[0]

    def instructions(self) -> list[Instruction]:
        return [item for block in self.blocks for item in block.instructions]

    def carried(self) -> list[Carried]:
        phis = (item for item in self.header.instructions if item.opcode == "phi")
        sides = self.entering.label, self.latch.label
        return [Carried(phi, *(phi.operands[phi.labels.index(label)] for label in sides)) for phi in phis]

    def unconditional(self) -> list[Block]:
        """The blocks that each whole trip of an innermost loop runs."""
        places = {block.label: place for place, block in enumerate(self.blocks)}
        found, reach = [], 0
        for place, block in enumerate(self.blocks):
            found += [block] * (reach <= place)
            reach = max([reach, *(places.get(label, 0) for label in block.successors)])
        return found

    def trip_count(self, definitions: Mapping[str, Instruction]) -> int | None:
        """About, if a counter runs from one constant to another."""
        for block in self.exits:
            branch = block.instructions[-1]
            test = definitions.get(branch.operands[0].text)
            if not test or test.opcode != "icmp" or (end := test.operands[1].integer) is None:
                continue
            for phi, start, following in self.carried():
                step = definitions.get(following.text)
                if (
                    step
                    and step.opcode in ("add", "or")
                    and step.operands[0] == phi.value
                    and start.integer is not None
                ):
                    stride = step.operands[1].integer
                    if stride and test.operands[0] in (phi.value, following):
                        return max(-((start.integer - end) // stride), 1)
        return None

    def counter(self, definitions: Mapping[str, Instruction]) -> tuple[Value, range] | None:
        """One that the header compares with a constant, and all the values that it can have behind that."""
        branch = self.header.instructions[-1]
        test = definitions.get(branch.operands[0].text) if len(branch.labels) == 2 else None
        is_below = test and re.search(r"icmp (samesign )?[su]lt ", test.text)
        if not (test and is_below) or branch.labels[1] in (block.label for block in self.blocks):
            return None
        for phi, start, following in self.carried():
            step, first, end = definitions.get(following.text), start.integer, test.operands[1].integer
            if step and step.opcode == "add" and step.operands[0] == test.operands[0] == phi.value:
                stride = step.operands[1].integer or 0
                if (
                    first is not None
                    and end
                    and 0 <= first < end
                    and 0 < stride < (1 << phi.value.bits - 1) - end
                ):
                    return phi.value, range(first, end, stride)
        return None

    def unrolling(self) -> dict[str, int | None]:
        """What pragmas ask for: `enable`, `full`, `disable` or `count`, the last with its number."""
        metadata: Metadata = self.header.function.listing.metadata
        found = _LOOP_ID.search(self.latch.instructions[-1].text)
        hints = (
            (metadata.strings(node), metadata.integers(node))
            for node in metadata.elements(found and found[1])[1:]
        )
        return {
            name.removeprefix(UNROLL): numbers[-1]
            for names, numbers in hints
            if names and (name := names[0]) and name.startswith(UNROLL)
        }


def simple_loops(function: Function) -> list[Loop]:
    """Outer ones first. Any other loop is left out."""
    bodies, order = flow.loops(function), flow.blocks_in_order(function)
    predecessors = flow.predecessors(function.blocks)
    found = []
    for header, body in bodies.items():
        latches = [block for block in predecessors[header.label] if block in body]
        entering = [block for block in predecessors[header.label] if block not in body]
        if len(latches) == len(entering) == 1 and order[0] not in body:
            blocks, labels = [block for block in order if block in body], {block.label for block in body}
            exits = [block for block in blocks if not labels.issuperset(block.successors)]
            if all(body.issuperset(predecessors[block.label]) for block in blocks[1:]):
                found.append(
                    Loop(blocks, entering[0], latches[0], exits, bodies.keys().isdisjoint(blocks[1:]))
                )
    return found


def set_unrolling(function: Function, unrolled: Sequence[Loop]) -> None:
    """Let LLVM unroll these loops in full and no others, until `restore_unrolling`."""
    metadata: Metadata = function.listing.metadata
    chosen = {loop.latch for loop in unrolled}
    for header, body in flow.loops(function).items():
        hint = metadata.add(
            UNROLL + ("full" if any(loop.header is header for loop in unrolled) else "disable")
        )
        node = None
        for block in (
            block for block in function.blocks if block in body and header.label in block.successors
        ):
            branch = block.instructions[-1]
            if node is None:
                old = _LOOP_ID.search(branch.text)
                former = metadata.add(_FORMERLY, *([Node(old[1])] if old and block not in chosen else []))
                node = metadata.add()
                metadata.nodes[node] = f"distinct {tuple_text([node, hint, former])}"
            branch.set_text(f"{_LOOP_ID.sub('', branch.text)}, !llvm.loop {node}")


def restore_unrolling(function: Function) -> None:
    metadata: Metadata = function.listing.metadata

    def former(found: re.Match[str]) -> str:
        marks = (node for node in metadata.elements(found[1]) if metadata.strings(node)[:1] == [_FORMERLY])
        return "".join(f", !llvm.loop {old}" for node in marks for old in metadata.elements(node)[1:])

    for block in function.blocks:
        block.instructions[-1].set_text(_LOOP_ID.sub(former, block.instructions[-1].text))


def copy_trip(
    loop: Loop,
    emit: Emitter,
    carried: Sequence[Value],
    wanted: Sequence[Sequence[Instruction]],
    replace: Callable[[Instruction], Value | None],
) -> tuple[list[Value], dict[Instruction, Instruction]]:
    """Emit one trip that takes no exit, with the `wanted` instructions of each block.

    `replace` may emit something else for one. Gives the next values of the carried ones, and each copy.
    """
    function, phis = emit.function, loop.carried()
    names = {item.phi.value.text: value.text for item, value in zip(phis, carried, strict=True)}
    places = [emit.block, *(function.add_block("trip") for _ in loop.blocks[1:])]
    labels = {block.label: place.label for block, place in zip(loop.blocks, places, strict=True)}
    names |= labels
    copies = {}
    for block, emit.block, instructions in zip(loop.blocks, places, wanted, strict=True):
        for item in instructions:
            if item.result in names or (item.labels and item.opcode != "phi" and block is loop.latch):
                continue
            if item.labels and item.opcode != "phi" and block in loop.exits:
                emit.branch(next(labels[label] for label in item.labels if label in labels))
            elif (value := replace(item)) is not None:
                names[item.value.text] = value.text
            else:
                if item.result:
                    names[item.result] = function.fresh("v")
                emit.copy(item, names)
                copies[item] = emit.emitted[-1]
    return [Value(item.next.type, substitute(item.next.text, names)) for item in phis], copies


def enter_from(loop: Loop, first: Block, last: Block, starts: Sequence[Value]) -> None:
    """What entered the loop goes to `first` now, and `last` enters it with these values."""
    branch = loop.entering.instructions[-1]
    branch.set_text(substitute(branch.text, {loop.header.label: first.label}))
    for (phi, start, _), value in zip(loop.carried(), starts, strict=True):
        phi.set_text(
            phi.text.replace(f"[ {start.text}, {loop.entering.label} ]", f"[ {value.text}, {last.label} ]")
        )
    Emitter(at_end=last).branch(loop.header.label)


def stretches(function: Function) -> Iterator[list[tuple[Block, bool]]]:
    """Cut the blocks into stretches without a loop's start or end.

    Of a stretch's blocks, those that come with true all run if one does. The others lie between them.
    """
    order = flow.blocks_in_order(function)
    places = {block.label: place for place, block in enumerate(order)}
    predecessors = flow.predecessors(order)
    taken: set[int] = set()
    for first in (place for place in range(len(order)) if place not in taken):
        stretch, place = [(order[first], True)], first
        while (following := _rejoining(order, places, predecessors, place)) is not None:
            stretch += [(order[at], at == following) for at in range(place + 1, following + 1)]
            taken.add(place := following)
        yield stretch


def _rejoining(
    order: Sequence[Block], places: Mapping[str, int], predecessors: Mapping[str, list[Block]], start: int
) -> int | None:
    """The next block that all paths from this one reach, and only they."""
    reach = start
    for place in range(start, min(start + _MOST_BLOCKS_BETWEEN, len(order) - 1)):
        targets = [places[label] for label in order[place].successors]
        sources = [places[block.label] for block in predecessors[order[place + 1].label]]
        if min(targets, default=0) <= place or min(sources) < start or max(sources) > place:
            return None
        if (reach := max(reach, *targets)) == place + 1:
            return reach
    return None
