"""Which lanes of a value anything uses. It follows only what moves lanes, or computes each on its own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Instruction, Value

_ALL = -1
_LANEWISE = {"phi", "select", "freeze", "icmp", "fcmp", "fneg", "fadd", "fsub", "fmul", "fdiv"}
_LANEWISE |= {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "llvm.fma", "llvm.fmuladd"}
_LANEWISE |= {"zext", "sext", "trunc", "fpext", "fptrunc", "sitofp", "uitofp", "fptosi", "fptoui"}
_MOVES = {"bitcast", "shufflevector", "extractelement", "insertelement"}
_REGIONS = {"rdregioni", "rdregionf", "wrregioni", "wrregionf"}
_FOLLOWED = _LANEWISE | _MOVES | _REGIONS


def live_lanes(instructions: Sequence[Instruction]) -> defaultdict[str, int]:
    """A bit for each lane, by the value's name. It is quickest if each value comes before its uses."""
    live = defaultdict[str, int](int)
    definitions = {item.result: item for item in instructions if item.operation in _FOLLOWED}
    pending = dict.fromkeys(item for item in instructions if item.opcode[0] != "#")
    while pending:
        item = pending.popitem()[0]
        is_followed = item.result in definitions
        if is_followed and not live[item.value.text]:
            continue
        needs = (
            _needs(item, live[item.value.text]) if is_followed else ((value, _ALL) for value in item.operands)
        )
        for value, lanes in needs:
            if value.is_local and (lanes := lanes & (1 << value.lanes) - 1) & ~live[value.text]:
                live[value.text] |= lanes
                if value.text in definitions:
                    pending.setdefault(definitions[value.text])
    return live


def _needs(item: Instruction, used: int) -> Iterator[tuple[Value, int]]:
    operands, lanes = item.operands, item.value.lanes
    is_region, moved = item.operation in _REGIONS, 0
    if item.operation in _LANEWISE or (item.opcode == "bitcast" and operands[0].lanes == lanes):
        yield from ((value, used if value.lanes == lanes else _ALL) for value in operands)
        return
    region = decode_if_sound(Region, item) if is_region else None
    if item.opcode == "bitcast":
        count = operands[0].lanes
        spans = (
            range(n * count // lanes, -(-(n + 1) * count // lanes)) for n in range(lanes) if used >> n & 1
        )
        yield operands[0], sum(1 << n for n in {n for span in spans for n in span})
        moved = 1
    elif item.opcode == "shufflevector":
        taken = _taken([lane.integer or 0 for lane in operands[2].elements or ()] or [0] * lanes, used)
        yield from ((operands[0], taken), (operands[1], taken >> operands[0].lanes))
        moved = 2
    elif (
        region
        and (places := region.known_indices())
        and 0 <= min(places) <= max(places) < region.vector.lanes
    ):
        if region.values is None:
            yield region.vector, _taken(places, used)
        else:
            yield region.vector, used if region.mask else used & ~_taken(places, _ALL)
            yield region.values, sum(1 << lane for lane, place in enumerate(places) if used >> place & 1)
        moved = 1 if region.values is None else 2
    elif item.opcode.endswith("element") and (index := operands[-1].integer) in range(operands[0].lanes):
        assert index is not None
        yield operands[0], 1 << index if len(operands) == 2 else used & ~(1 << index)
        yield operands[1], used >> index & 1
        moved = 2
    yield from ((value, _ALL) for value in operands[moved:])


def _taken(places: Sequence[int], used: int) -> int:
    return sum(1 << place for place in {place for lane, place in enumerate(places) if used >> lane & 1})
