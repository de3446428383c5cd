"""The runtime unrolls a loop only if very little code results. The GPU back end goes further, and ESIMD code
counts on that: a counter's conversions and coefficients then become constants."""

from collections.abc import Mapping

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Instruction, flow
from esimd_lower._ir.editing import add_loop_property

_LONGEST_BODY = 64  # instructions; in a longer one, the loop's own cost no longer matters
_MOST_ADDED = 4096  # instructions in one function, which bounds the time to compile it


def unroll_short_loops(translation: Translation) -> None:
    metadata = translation.listing.metadata
    for function in translation.functions():
        loops, definitions, room = flow.loops(function), function.definitions(), _MOST_ADDED
        back_branches = flow.back_branches(function)
        for header, blocks in loops.items():
            if len(blocks & loops.keys()) > 1:  # it has an inner loop
                continue
            body = [item for block in function.blocks if block in blocks for item in block.instructions]
            if len(body) > _LONGEST_BODY or not all(map(_is_plain, body)):
                continue
            turns = [count for item in body if (count := _turns(item, header.instructions, definitions))]
            if turns and max(turns) * len(body) <= room:
                room -= max(turns) * len(body)
                unrolled = metadata.add('!{!"llvm.loop.unroll.full"}')
                add_loop_property(metadata, back_branches[header.label], unrolled)


def _is_plain(item: Instruction) -> bool:
    """A loop that reaches memory or calls out gains too little."""
    if item.opcode == "call":
        return (item.callee or "").startswith("llvm.") and "llvm.masked." not in item.text
    return item.opcode not in ("load", "store", "atomicrmw", "cmpxchg", "switch")


def _turns(
    branch: Instruction, header: list[Instruction], definitions: Mapping[str, Instruction]
) -> int | None:
    """About how often the loop runs, if this branch compares its counter with a constant."""
    test = definitions.get(branch.operands[0].text) if branch.opcode == "br" and branch.operands else None
    if not test or test.opcode != "icmp" or (bound := test.operands[1].integer) is None:
        return None
    for phi in (item for item in header if item.opcode == "phi" and len(item.operands) == 2):
        for first, following in (phi.operands, reversed(phi.operands)):
            step = definitions.get(following.text)
            if first.integer is None or not step or step.opcode != "add" or step.operands[0] != phi.value:
                continue
            if (stride := step.operands[1].integer) and test.operands[0] in (phi.value, following):
                turns = (bound - first.integer) // stride
                return turns + 1 if turns > 0 else None
    return None
