"""Keeps a vector in memory while regions with variable offsets work on it.

x86 can only index memory. Storing the whole vector for each region would make a loop over its elements
quadratic. So the successive values of one variable share a home on the stack, and a value is only stored
where the home is not known to hold it already.

Why no result changes: a store is left out, or a value read back, only where the home holds that very value
on every path from the function's start. A loop that makes the value anew cannot confuse it with its last
round's, since on the path of the first round the home does not hold it. Only regions reach a home, and lanes
that leave the vector land in its margins.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from esimd_lower._cpu.semantics.builder import CACHE_LINE
from esimd_lower._ir import Block, Function, Instruction, Value, types
from esimd_lower._ir.syntax import substitute

_Contents = dict[Value, Value]
"""What each variable's home is known to hold."""


@dataclass(frozen=True)
class Reach:
    """Of a region."""

    is_variable: bool
    margin: int
    """The bytes that it may touch on either side of its parent."""


@dataclass(frozen=True)
class _Need:
    """Before `place`, the home of `variable` must hold `value`. After it, it holds `left`."""

    place: Instruction
    variable: Value
    value: Value
    left: Value


def give_homes(function: Function, regions: Mapping[Instruction, Reach]) -> dict[Instruction, Value]:
    """For the regions of each vector that has a variable one, a pointer to memory that holds their parent."""
    variables = _Variables(function, regions)
    indexed = {variables.of_region(region) for region, reach in regions.items() if reach.is_variable}
    regions = {region: reach for region, reach in regions.items() if variables.of_region(region) in indexed}
    variables = _Variables(function, regions)
    margins: dict[Value, int] = defaultdict(int)
    for region, reach in regions.items():
        variable = variables.of_region(region)
        margins[variable] = max(margins[variable], -(-reach.margin // CACHE_LINE) * CACHE_LINE)
    homes = {variable: Value("ptr", function.fresh("home")) for variable in margins}
    home_of = {region: homes[variables.of_region(region)] for region in regions}

    needs = _needs(function, regions, variables)
    on_entry = _contents_on_entry(function, needs, variables)
    for block in function.blocks:
        _store_and_load(function, block, needs[block.label], on_entry.get(block.label, {}), variables, homes)

    lines = []
    for variable, home in homes.items():
        room, size = function.fresh("room"), types.store_size(variable.type, {}) + 2 * margins[variable]
        lines.append(f"{room} = alloca [{size} x i8], align {CACHE_LINE}")
        lines.append(f"{home.text} = getelementptr i8, ptr {room}, i64 {margins[variable]}")
    function.prepend(*lines)
    return home_of


def _store_and_load(
    function: Function,
    block: Block,
    needs: list[_Need],
    on_entry: _Contents,
    variables: "_Variables",
    homes: Mapping[Value, Value],
) -> None:
    """Whoever takes a whole vector loads it from its home, so that the loops before need not carry it."""
    contents, pending = dict(on_entry), deque(needs)
    for item in block.instructions:
        for operand in dict.fromkeys(item.operands if item.opcode not in ("phi", "bitcast") else ()):
            source = variables.source(operand)
            if source in variables.made_at_home and contents.get(variables.of(source)) == source:
                whole = function.fresh("whole")
                item.insert_before(f"{whole} = load {operand.type}, {homes[variables.of(source)]}, align 1")
                item.set_text(substitute(item.text, {operand.text: whole}))
        while pending and pending[0].place is item:
            need = pending.popleft()
            if contents.get(need.variable) != need.value:
                item.insert_before(f"store {need.value}, {homes[need.variable]}, align 1")
            contents[need.variable] = need.left


def _writes(region: Instruction) -> bool:
    return "wrregion" in str(region.callee)


class _Variables:
    """Groups the values that regions and phis make of each other. One of them names the group."""

    def __init__(self, function: Function, regions: Mapping[Instruction, Reach]) -> None:
        self.definitions = function.definitions()
        self._leaders: dict[Value, Value] = {}
        self.phis: set[Instruction] = set()
        pending = [self.source(region.operands[0]) for region in regions]
        for region in filter(_writes, regions):
            self._unite(region.value, self.source(region.operands[0]))
        for value in pending:
            phi = self.definitions.get(value.text)
            if phi and phi.opcode == "phi" and phi not in self.phis:
                self.phis.add(phi)
                for incoming in map(self.source, phi.operands):
                    self._unite(value, incoming)
                    pending.append(incoming)
        self.made_at_home = {item.value for item in (*self.phis, *filter(_writes, regions))}

    def source(self, value: Value) -> Value:
        """Looks through casts between vectors of whole bytes, which leave the same bytes in memory."""
        while (cast := self.definitions.get(value.text)) and cast.opcode == "bitcast":
            if types.element_bits(cast.operands[0].type) % 8:
                break
            value = cast.operands[0]
        return value

    def of(self, value: Value) -> Value:
        while (leader := self._leaders.get(value, value)) != value:
            self._leaders[value] = self._leaders.get(leader, leader)
            value = leader
        return value

    def of_region(self, region: Instruction) -> Value:
        return self.of(region.value if _writes(region) else self.source(region.operands[0]))

    def _unite(self, value: Value, other: Value) -> None:
        if other.is_local:  # one constant may start many variables
            self._leaders[self.of(value)] = self.of(other)


def _needs(
    function: Function, regions: Mapping[Instruction, Reach], variables: _Variables
) -> dict[str, list[_Need]]:
    """For each block, in order."""
    changing = set(map(variables.of, variables.made_at_home))
    # A vector that never changes is stored where it is made, which is outside the loops that read it.
    unchanging = [
        value for value in dict.fromkeys(map(variables.of_region, regions)) if value not in changing
    ]
    made = {value.text: value for value in unchanging if value.text in variables.definitions}
    waiting = [value for value in unchanging if value.text not in made]
    on_edges = defaultdict(list)
    for block in function.blocks:
        for phi in filter(variables.phis.__contains__, block.instructions):
            for label, value in _incoming(phi, variables):
                on_edges[label].append((variables.of(phi.value), value))

    needs: dict[str, list[_Need]] = defaultdict(list)
    for block in function.blocks:
        found, instructions = needs[block.label], block.instructions
        for item in instructions:
            found += (_Need(item, value, value, value) for value in waiting)
            waiting = [made[item.result]] if item.result in made else []
            if item in regions:
                parent = variables.source(item.operands[0])
                found.append(
                    _Need(item, variables.of_region(item), parent, item.value if _writes(item) else parent)
                )
        found += (
            _Need(instructions[-1], variable, value, value) for variable, value in on_edges[block.label]
        )
    return needs


def _incoming(phi: Instruction, variables: _Variables) -> Iterator[tuple[str, Value]]:
    return zip(phi.labels, map(variables.source, phi.operands), strict=True)


def _contents_on_entry(
    function: Function, needs: Mapping[str, list[_Need]], variables: _Variables
) -> dict[str, _Contents]:
    """What holds on every path to each reachable block."""
    left = {label: {need.variable: need.left for need in found} for label, found in needs.items()}

    def arrived_phis(block: Block) -> Iterator[tuple[Value, Value]]:
        for phi in filter(variables.phis.__contains__, block.instructions):
            variable = variables.of(phi.value)
            if all(left[label][variable] == value for label, value in _incoming(phi, variables)):
                yield variable, phi.value

    arrived = {block.label: dict(arrived_phis(block)) for block in function.blocks}
    successors = {block.label: block.successors for block in function.blocks}
    on_entry: dict[str, _Contents] = {function.blocks[0].label: {}}
    pending = list(on_entry)
    while pending:
        label = pending.pop()
        for successor in successors[label]:
            offered = on_entry[label] | left[label] | arrived[successor]
            agreed = dict(offered.items() & on_entry.get(successor, offered).items())
            if agreed != on_entry.get(successor):
                on_entry[successor] = agreed
                pending.append(successor)
    return on_entry
