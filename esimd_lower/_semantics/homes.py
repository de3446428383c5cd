"""Keeps a vector in memory if regions with variable offsets work on it, or if it is long and used in parts.

x86 can only index memory. Storing the whole vector for each region would make a loop over its elements
quadratic. And as a value, a long vector makes each region a shuffle of all its lanes, on which LLVM is slow.
So the successive values of one variable share a home on the stack, and a value is only stored where the home
is not known to hold it already.

Why no result changes: a store is left out, or a value read back, only where the home holds that very value
on every path from the function's start. A loop that makes the value anew cannot confuse it with its last
round's, since on the path of the first round the home does not hold it. Only regions reach a home, and lanes
that leave the vector land in its margins.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from esimd_lower._genx.decode import blaming, decode_all, decode_as
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Block, Emitter, Function, Instruction, Value, types
from esimd_lower._ir.editing import replace_value
from esimd_lower._ir.emitter import CACHE_LINE
from esimd_lower._ir.values import constant, zero
from esimd_lower._semantics.regions import in_memory, span_bytes

_FITS_IN_REGISTERS = 256  # bytes
_LONGEST_VALUE = 1024  # bytes
_MOST_SHUFFLED_LANES = 1 << 14  # in all the constant regions of one variable

_Contents = dict[Value, Value]
"""What each variable's home is known to hold."""


@dataclass(frozen=True)
class _Need:
    """Before `place`, the home of `variable` must hold `value`. After it, it holds `left`."""

    place: Instruction
    variable: Value
    value: Value
    left: Value


def give_homes(function: Function) -> None:
    """Lower the regions of each vector that gets a home."""
    regions = {item: region for item, (region,) in decode_all(Region, function).items() if _gains(region)}
    variables = _Variables(function, regions)
    costs = Counter[Value]()
    for item, region in regions.items():
        is_sure = isinstance(region.offset, Value) or region.vector.size > _LONGEST_VALUE
        costs[variables.of_region(item)] += _MOST_SHUFFLED_LANES + 1 if is_sure else region.vector.lanes
    regions = {
        i: region for i, region in regions.items() if costs[variables.of_region(i)] > _MOST_SHUFFLED_LANES
    }
    if not regions:
        return
    variables, margins = _Variables(function, regions), defaultdict[Value, int](int)
    for item, region in regions.items():
        variable = variables.of_region(item)
        margins[variable] = max(margins[variable], types.round_up(span_bytes(region), CACHE_LINE))
    needs = _needs(function, regions, variables)
    on_entry = _contents_on_entry(function, needs, variables)
    blocks, emit = {block: block.instructions for block in function.blocks}, Emitter.at_start(function)
    homes = {item: emit.offset(emit.scratch(item.size + 2 * room), room) for item, room in margins.items()}
    for home in homes.values():  # or LLVM would make it a value again
        emit.store(zero(types.I8), home, volatile=True)
    for block, instructions in blocks.items():
        _store_and_load(instructions, needs[block.label], on_entry.get(block.label, {}), variables, homes)
    for item, home in [(item, homes[variables.of_region(item)]) for item in regions]:
        with blaming(item):
            emit, (region,) = Emitter(before=item), decode_as(Region, item)
            if not isinstance(region.offset, Value):  # so that regions of one shape share their helper
                region = region._replace(offset=constant(types.I16, region.offset[0]))
            result = emit.call_helper(in_memory, region, home)
            item.replace_with(emit.bitcast(result, item.type))


def _gains(region: Region) -> bool:
    """Whether it needs its vector in memory, or is cheaper if the vector is there already."""
    if isinstance(region.offset, Value):
        return True
    size = region.vector.size
    return len(region.offset) == 1 and size > _FITS_IN_REGISTERS and 2 * span_bytes(region) <= size


def _store_and_load(
    instructions: list[Instruction],
    needs: list[_Need],
    on_entry: _Contents,
    variables: "_Variables",
    homes: Mapping[Value, Value],
) -> None:
    """Whoever takes a whole vector loads it from its home, so that the loops before need not carry it."""
    contents, pending = dict(on_entry), deque(needs)
    for item in instructions:
        for operand in dict.fromkeys(item.operands if item.opcode not in ("phi", "bitcast") else ()):
            source = variables.source(operand)
            if source in variables.made_at_home and contents.get(variables.of(source)) == source:
                replace_value(
                    item, operand, Emitter(before=item).read(homes[variables.of(source)], operand.type)
                )
        while pending and pending[0].place is item:
            need = pending.popleft()
            if contents.get(need.variable) != need.value:
                Emitter(before=item).write(homes[need.variable], need.value)
            contents[need.variable] = need.left


class _Variables:
    """Groups the values that regions and phis make of each other. One of them names the group."""

    def __init__(self, function: Function, regions: Mapping[Instruction, Region]) -> None:
        self.definitions = function.definitions()
        self._leaders: dict[Value, Value] = {}
        self.phis: set[Instruction] = set()
        self.parents = {item: self.source(region.vector) for item, region in regions.items()}
        self.writes = {item for item, region in regions.items() if region.values}
        pending = list(self.parents.values())
        for item in filter(self.writes.__contains__, regions):
            self._unite(item.value, self.parents[item])
        for value in pending:
            phi = self.definitions.get(value.text)
            if phi and phi.opcode == "phi" and phi not in self.phis:
                self.phis.add(phi)
                for incoming in map(self.source, phi.operands):
                    self._unite(value, incoming)
                    pending.append(incoming)
        self.made_at_home = {item.value for item in self.phis | self.writes}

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
        return self.of(region.value if region in self.writes else self.parents[region])

    def _unite(self, value: Value, other: Value) -> None:
        if other.is_local:  # one constant may start many variables
            self._leaders[self.of(value)] = self.of(other)


def _needs(
    function: Function, regions: Mapping[Instruction, Region], variables: _Variables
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
        for item in (item for item in instructions if not item.is_fixed_alloca):
            found += (_Need(item, value, value, value) for value in waiting)
            waiting = [made[item.result]] if item.result in made else []
            if item in regions:
                parent = variables.parents[item]
                left = item.value if item in variables.writes else parent
                found.append(_Need(item, variables.of_region(item), parent, left))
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
