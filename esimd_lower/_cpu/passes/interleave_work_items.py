"""A chain of dependent arithmetic leaves a core idle for most of each operation's latency. A GPU fills that
time with other threads. Here a small kernel gets a second body, which runs several work-items in step.

Why no result changes: a kernel qualifies if they all take the same branches, and it has no barrier, fence,
atomic, SLM or stack variable. Nothing then orders their accesses, so any interleaving is one that a GPU may
choose. What does not depend on the id is done once for all: it could differ between them only if one
read what another writes, which is a data race.
"""

from esimd_lower._cpu.passes import ids
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Block, Emitter, Function, Instruction, flow, types
from esimd_lower._native.abi import Trait
from esimd_lower._semantics import state
from esimd_lower._semantics.math_library import VECTOR_PREFIX

TOGETHER = "esimd.together"
"""The second body. It takes the kernel's arguments, and then the ids of each work-item."""

_MOST_INSTRUCTIONS = 400
_WIDEST_BYTES = 128  # four copies of a few such values still fit in the registers
_NARROW_BYTES = 32  # eight copies of these do, and two FMA units need eight chains
_MOST_CARRIED_BYTES = 256  # a loop with more sums than that keeps the core busy by itself
_SHORTEST_CHAIN = 24  # the core overlaps shorter ones by itself
_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "mul", "call")
_UNSUITED = ("alloca", "fence", "atomicrmw", "cmpxchg")


def interleave_work_items(translation: Translation) -> None:
    """A speed-up: a small kernel with a long chain of arithmetic runs 4 or 8 work-items in step."""
    is_alone = not (translation.traits & (Trait.WAITS | Trait.USES_SLM) or translation.options.check)
    instructions = translation.kernel.instructions()
    sizes = (item.value.size for item in instructions if item.result and types.is_numeric(item.type))
    if (
        is_alone
        and len(instructions) <= 2 * _MOST_INSTRUCTIONS
        and max(sizes, default=0) <= 2 * _WIDEST_BYTES
    ):
        simplifying = ["sroa", "instruction_combine", "simplify_cfg"] * 2
        translation.module.run("strip_symbols", "always_inliner", *simplifying, "instruction_namer")
        if _is_suited(translation.kernel):
            _interleave(translation.kernel)


def copies_in(together: Function, kernel: Function) -> int:
    return 1 + (len(together.parameters) - len(kernel.parameters)) // len(ids.OF_ITEM)


def _varying(kernel: Function) -> set[Instruction]:
    """What differs between neighbouring work-items."""
    users = kernel.users()
    own = kernel.parameters[-len(ids.OF_ITEM) :]
    return flow.dependents((user for id in own for user in users.get(id.name, ())), users)


def _is_suited(kernel: Function) -> bool:
    instructions = kernel.instructions()
    if len(instructions) > _MOST_INSTRUCTIONS or not all(map(_can_be_copied, instructions)):
        return False
    varying = _varying(kernel)
    if any(item.opcode in ("br", "switch") for item in varying) or any(
        item.byval for item in kernel.parameters if not _is_only_read(kernel, item.name)
    ):
        return False
    for block in kernel.blocks:
        phis = (item for item in block.instructions if item.opcode == "phi" and types.is_vector(item.type))
        if sum(phi.value.size for phi in phis) > _MOST_CARRIED_BYTES:
            return False
    return _has_long_chain([item for item in instructions if item in varying and types.is_vector(item.type)])


def _is_only_read(kernel: Function, pointer: str) -> bool:
    """A struct that is passed by value is a variable too, if the kernel changes it."""
    users = kernel.users().get(pointer, ())
    return all(
        user.opcode == "load"
        or (user.opcode in flow.ADDRESS_STEPS and _is_only_read(kernel, user.value.text))
        for user in users
    )


def _can_be_copied(item: Instruction) -> bool:
    if item.opcode in _UNSUITED or "volatile" in item.flags or "atomic" in item.flags:
        return False
    callee = item.callee or ""
    if item.opcode == "call" and not callee.startswith(("llvm.", VECTOR_PREFIX, state.LAUNCH)):
        return item.stem in ids.STEMS and (item.stem not in ids.OF_ITEM or item.operands[0].integer in (1, 2))
    is_data = types.is_vector(item.type) and (types.is_float(item.type) or item.opcode in _ARITHMETIC)
    return not is_data or item.value.size <= _WIDEST_BYTES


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


def _interleave(kernel: Function) -> None:
    varying, count = _varying(kernel), len(ids.OF_ITEM)
    arguments, own = kernel.parameters[:-count], kernel.parameters[-count:]
    is_narrow = all(item.value.size <= _NARROW_BYTES for item in varying if types.is_numeric(item.type))
    copies = 8 if is_narrow else 4
    together = kernel.listing.define(TOGETHER, types.VOID, [*arguments, *own * copies])
    parameters = iter(together.parameters)
    shared = {old.name: next(parameters).name for old in arguments}
    renamings = [
        shared
        | {old.name: next(parameters).name for old in own}
        | {item.result: f"{item.result}.copy{copy}" for item in varying if item.result}
        for copy in range(copies)
    ]
    together.blocks[:] = [Block(together, block.label) for block in kernel.blocks]
    for block, copied in zip(kernel.blocks, together.blocks, strict=True):
        emit = Emitter(at_end=copied)
        for item in block.instructions:
            for names in renamings if item in varying else [shared]:
                emit.copy(item, names)
