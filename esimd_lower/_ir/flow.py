"""How control and pointers flow through a function."""

from collections.abc import Callable, Container, Mapping

from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.instruction import Instruction, Value
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.syntax import symbols_in


def blocks_in_order(function: Function) -> list[Block]:
    """The reachable blocks, each before its successors unless a loop leads back (reverse post-order)."""
    by_label = {block.label: block for block in function.blocks}
    entry = function.blocks[0]
    finished, seen, path = [], {entry.label}, [(entry, iter(entry.successors))]
    while path:
        block, successors = path[-1]
        label = next((label for label in successors if label not in seen), None)
        if label is None:
            finished.append(block)
            path.pop()
        else:
            seen.add(label)
            path.append((by_label[label], iter(by_label[label].successors)))
    return finished[::-1]


def loops(function: Function) -> dict[Block, set[Block]]:
    """The blocks of each loop, by its header."""
    order = blocks_in_order(function)
    places = {block.label: place for place, block in enumerate(order)}
    predecessors: dict[str, list[Block]] = {label: [] for label in places}
    for block in order:
        for label in block.successors:
            predecessors[label].append(block)
    found = {}
    for header in order:
        pending = [
            block for block in predecessors[header.label] if places[block.label] >= places[header.label]
        ]
        if pending:
            found[header] = {header}
        while pending:
            if (block := pending.pop()) not in found[header]:
                found[header].add(block)
                pending += predecessors[block.label]
    return found


def back_branches(function: Function) -> dict[str, list[Instruction]]:
    """The branches that lead back to each loop's header, by its label."""
    seen: set[str] = set()
    found: dict[str, list[Instruction]] = {}
    for block in blocks_in_order(function):
        seen.add(block.label)
        for header in seen.intersection(block.successors):
            found.setdefault(header, []).append(block.instructions[-1])
    return {header: found[header] for header in sorted(found)}


def without_casts(pointer: Value, definitions: Mapping[str, Instruction]) -> Value:
    """The same address, with casts and zero offsets stripped."""
    for _ in range(len(definitions) + len(pointer.text)):  # unreachable code may define a value by itself
        step = definitions.get(pointer.text) or pointer.expression
        if step is None or not _keeps_address(step):
            break
        pointer = step.operands[0]
    return pointer


def _keeps_address(step: Instruction) -> bool:
    if step.opcode == "getelementptr":
        return all(index.integer == 0 for index in step.operands[1:])
    return step.opcode in ("bitcast", "addrspacecast")


def address_taken(listing: Listing, functions: set[str]) -> set[str]:
    """Those of `functions` that are used other than by calling them."""
    names = {name for variable in listing.variables.values() for name in variable.references()}
    for function in listing.definitions():
        if not functions.isdisjoint(function.references()):
            for instruction in function.instructions():
                if "@" in instruction.text and not functions.isdisjoint(symbols_in(instruction.text)):
                    names.update(symbols_in(" ".join(operand.text for operand in instruction.operands)))
    return names & functions


def callers(
    listing: Listing,
    names: set[str],
    stop: Container[str] = (),
    edges: Callable[[Function], list[str]] = Function.references,
) -> set[str]:
    """The functions from which one of `names` is reached, on paths that avoid `stop`."""
    users: dict[str, list[str]] = {}
    for function in listing.definitions() if names else ():
        if function.name not in stop:
            for name in edges(function):
                users.setdefault(name, []).append(function.name)
    found: set[str] = set()
    pending = list(names)
    while pending:
        new = set(users.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
