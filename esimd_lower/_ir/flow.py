"""How control and pointers flow through a function."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from esimd_lower._ir import types
from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.instruction import Instruction, expression_of
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.syntax import symbols_in
from esimd_lower._ir.values import Value

ADDRESS_STEPS = ("getelementptr", "bitcast", "addrspacecast")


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


def predecessors(blocks: Sequence[Block]) -> dict[str, list[Block]]:
    """By label, one for each edge."""
    found: dict[str, list[Block]] = {block.label: [] for block in blocks}
    for block in blocks:
        for label in block.successors:
            found[label].append(block)
    return found


def loops(function: Function) -> dict[Block, set[Block]]:
    """The blocks of each loop, by its header."""
    order = blocks_in_order(function)
    places = {block.label: place for place, block in enumerate(order)}
    sources, found = predecessors(order), {}
    for header in order:
        pending = [block for block in sources[header.label] if places[block.label] >= places[header.label]]
        if pending:
            found[header] = {header}
        while pending:
            if (block := pending.pop()) not in found[header]:
                found[header].add(block)
                pending += sources[block.label]
    return found


def blocks_loop_by_loop(function: Function) -> list[Block]:
    """All blocks, in an order in which what follows a loop comes behind the whole of it."""
    places, found = {block: place for place, block in enumerate(blocks_in_order(function))}, loops(function)

    def position(block: Block) -> list[int]:
        return [
            *(places[header] for header, members in found.items() if block in members),
            places.get(block, len(places)),
        ]

    return sorted(function.blocks, key=position)


def path_to(pointer: Value, definitions: Mapping[str, Instruction]) -> tuple[Value, list[Instruction]]:
    """The pointer that casts and offsets lead from to this one, and those steps in order."""
    steps: list[Instruction] = []
    while (step := definitions.get(pointer.text) or expression_of(pointer)) and step.opcode in ADDRESS_STEPS:
        if step in steps:  # unreachable code may define a value by itself
            break
        steps.insert(0, step)
        pointer = step.operands[0]
    return pointer, steps


def roots(pointer: Value, definitions: Mapping[str, Instruction]) -> set[Value]:
    """The pointers from which casts, offsets and choices lead to this one."""
    found, pending, seen = set(), [pointer], {pointer}
    for item in pending:
        root, _ = path_to(item, definitions)
        choice = definitions.get(root.text)
        if choice and choice.opcode in ("phi", "select"):
            new = set(choice.operands[choice.opcode == "select" :]) - seen
            seen |= new
            pending += new
        elif not root.is_undefined:
            found.add(root)
    return found


def distance(steps: list[Instruction], structs: Mapping[str, str]) -> int | None:
    """The bytes that such steps add to a pointer, if they are constant."""
    total = 0
    for step in steps:
        indexed = types.array(0, step.stated_type)
        for index in (operand.integer for operand in step.operands[1:]):
            if index is None:
                return None
            if members := types.members(indexed, structs):
                total, indexed = total + types.member_offsets(indexed, structs)[index], members[index]
            else:
                indexed = types.element(indexed)
                total += index and index * types.allocation_size(indexed, structs)
    return total


def without_casts(pointer: Value, definitions: Mapping[str, Instruction]) -> Value:
    """The same address, stripped of casts and zero offsets if it has no other steps."""
    base, steps = path_to(pointer, definitions)
    return base if all(index.is_zero for step in steps for index in step.operands[1:]) else pointer


def splatted(vector: Value, definitions: Mapping[str, Instruction]) -> Value | None:
    """The scalar that is in every lane, if it was put there in the usual way."""
    shuffle = definitions.get(vector.text)
    if not shuffle or shuffle.opcode != "shufflevector" or not shuffle.operands[2].is_zero:
        return None
    insertion = definitions.get(shuffle.operands[0].text)
    is_first = insertion and insertion.opcode == "insertelement" and insertion.operands[2].is_zero
    return insertion.operands[1] if insertion and is_first else None


def dependents(sources: Iterable[Instruction], users: Mapping[str, list[Instruction]]) -> set[Instruction]:
    """`sources`, and all that use their results, directly or not."""
    found = set(sources)
    pending = list(found)
    while pending:
        new = set(users.get(pending.pop().result or "", ())) - found
        found |= new
        pending += new
    return found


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
