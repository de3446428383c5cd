"""A chain of dependent arithmetic leaves a core idle for most of each operation's latency. A GPU fills that
time with other threads. Here a small kernel gets a second body, which runs four work-items in step.

Why no result changes: a kernel qualifies if all four take the same branches, and it has no barrier, fence,
atomic, SLM or stack variable. Nothing then orders their accesses, so any interleaving is one that a GPU may
choose. What does not depend on the id is done once for all four: it could differ between them only if one
read what another writes, which is a data race.
"""

from esimd_lower._cpu.abi import ID_VARIABLE, ITEM_IDS, builtin_call, builtin_name
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Block, Function, Instruction, Listing, types
from esimd_lower._ir.syntax import substitute

_COPIES = 4
_MOST_INSTRUCTIONS = 400
_WIDEST_BYTES = 128  # four copies of a few such values still fit in the registers
_MOST_CARRIED_BYTES = 256  # a loop with more sums than that keeps the core busy by itself
_SHORTEST_CHAIN = 24  # the core overlaps shorter ones by itself
_VARYING_IDS = ("GlobalInvocationId", "LocalInvocationId")
_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "mul", "call")
_UNSUITED = ("alloca", "fence", "atomicrmw", "cmpxchg")


def interleave_work_items(translation: Translation) -> None:
    names = [kernel.name for kernel in translation.kernels() if _is_suited(kernel)]
    if names:
        translation.module.run("instruction_namer")
    for name in names:
        _interleave(translation.listing, translation.listing.functions[name])


def _is_varying_id(item: Instruction) -> bool:
    return builtin_name(item.callee) in _VARYING_IDS and item.operands[0].integer == 0


def _varying(kernel: Function) -> set[Instruction]:
    """What differs between neighbouring work-items."""
    users = kernel.users()
    found = set(filter(_is_varying_id, kernel.instructions()))
    pending = list(found)
    while pending:
        new = set(users.get(pending.pop().result or "", ())) - found
        found |= new
        pending += new
    return found


def _is_suited(kernel: Function) -> bool:
    instructions = kernel.instructions()
    if (
        kernel.mentions(ID_VARIABLE)
        or len(instructions) > _MOST_INSTRUCTIONS
        or not all(map(_can_be_copied, instructions))
    ):
        return False
    varying = _varying(kernel)
    if any(item.opcode in ("br", "switch") for item in varying):
        return False
    for block in kernel.blocks:
        phis = (item for item in block.instructions if item.opcode == "phi" and types.is_vector(item.type))
        if sum(types.store_size(phi.type, {}) for phi in phis) > _MOST_CARRIED_BYTES:
            return False
    return _has_long_chain([item for item in instructions if item in varying and types.is_vector(item.type)])


def _can_be_copied(item: Instruction) -> bool:
    if item.opcode in _UNSUITED or "volatile" in item.flags or "atomic" in item.flags:
        return False
    if item.opcode == "call" and not (item.callee or "").startswith("llvm."):
        return builtin_name(item.callee) in ITEM_IDS and item.operands[0].integer is not None
    is_data = types.is_vector(item.type) and (types.is_float(item.type) or item.opcode in _ARITHMETIC)
    return not is_data or types.store_size(item.type, {}) <= _WIDEST_BYTES


def _has_long_chain(vectors: list[Instruction]) -> bool:
    """Either written out, or a loop that carries a value through its arithmetic."""
    depths: dict[str, int] = {}
    for item in vectors:
        longest = max((depths.get(operand.text, 0) for operand in item.operands), default=0)
        depths[item.value.text] = longest + (item.opcode in _ARITHMETIC)
    carried = (
        depths.get(operand.text, 0) - depths[phi.value.text]
        for phi in vectors
        if phi.opcode == "phi"
        for operand in phi.operands
    )
    return max(depths.values(), default=0) >= _SHORTEST_CHAIN or max(carried, default=0) > 0


def _interleave(listing: Listing, kernel: Function) -> None:
    varying, blocks = _varying(kernel), list(kernel.blocks)
    shared = {name: f"{name}.shared" for name in [*kernel.definitions(), *(block.label for block in blocks)]}
    renamings = [
        shared | {item.result: f"{item.result}.copy{copy}" for item in varying if item.result}
        for copy in range(_COPIES)
    ]
    for block in blocks:
        lines = []
        for item in block.instructions:
            if _is_varying_id(item):
                name = item.value.text
                lines.append(substitute(item.text, shared))
                lines += (f"{new[name]} = add i64 {shared[name]}, {n}" for n, new in enumerate(renamings))
            else:
                lines += (substitute(item.text, new) for new in (renamings if item in varying else [shared]))
        kernel.blocks.append(Block(shared[block.label], instructions=map(Instruction, lines)))
    kernel.blocks[:0] = _choice(listing, alone=blocks[0].label, together=shared[blocks[0].label])


def _choice(listing: Listing, *, alone: str, together: str) -> list[Block]:
    """The first of each four runs them all. Those that are left over at the end of a group run alone."""
    texts = {
        "%turn.start": [
            builtin_call(listing, "%turn.id", "LocalInvocationId", 0),
            builtin_call(listing, "%turn.size", "WorkgroupSize", 0),
            f"%turn.last = or i64 %turn.id, {_COPIES - 1}",
            "%turn.is_full = icmp ult i64 %turn.last, %turn.size",
            f"br i1 %turn.is_full, label %turn.full, label {alone}",
        ],
        "%turn.full": [
            f"%turn.place = and i64 %turn.id, {_COPIES - 1}",
            "%turn.is_first = icmp eq i64 %turn.place, 0",
            f"br i1 %turn.is_first, label {together}, label %turn.done",
        ],
        "%turn.done": ["ret void"],
    }
    return [Block(label, instructions=map(Instruction, lines)) for label, lines in texts.items()]
