"""Hardware threads run side by side, but here a group's work-items take turns. One that spins until another
sets a flag must therefore let the others have theirs."""

from esimd_lower._cpu.abi import declared_call, host_call
from esimd_lower._cpu.passes.count_barriers import WAIT
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Block, Function, Instruction, Listing, Value, flow
from esimd_lower._ir.editing import split_after

_NO_SITE, _NO_BARRIER = Value("i32", "0"), Value("i32", "-1")  # `RUNNING` in barriers.c


def pause_spin_loops(translation: Translation) -> None:
    for kernel in translation.kernels():
        if not kernel.mentions("atomic", "Atomic", "volatile"):
            continue
        users = kernel.users()
        for header, blocks in flow.loops(kernel).items():
            if _polls(blocks, users):
                _pause_at(translation.listing, kernel, header)
                translation.state_machines.add(kernel.name)


def _polls(blocks: set[Block], users: dict[str, list[Instruction]]) -> bool:
    """Whether leaving the loop depends on what it reads atomically."""
    labels = {block.label for block in blocks}
    inside = {item for block in blocks for item in block.instructions}
    dependent = set(filter(_is_poll, inside))
    pending = list(dependent)
    while pending:
        found = inside.intersection(users.get(pending.pop().result or "", ())) - dependent
        dependent |= found
        pending += found
    return any(item.opcode in ("br", "switch") and not labels.issuperset(item.labels) for item in dependent)


def _is_poll(item: Instruction) -> bool:
    if item.opcode == "load":
        return "volatile" in item.flags or "atomic" in item.flags
    return "atomic" in (item.callee or "").lower()


def _pause_at(listing: Listing, kernel: Function, header: Block) -> None:
    """Only now and then: if every turn of a compare-and-swap loop paused, most of its swaps would fail."""
    first = next(item for item in header.instructions if item.opcode != "phi")
    answer, is_due = Value("i32", kernel.fresh("answer")), kernel.fresh("is_due")
    test = Instruction(f"{is_due} = icmp ne {answer}, 0")
    wait = Instruction(declared_call(listing, WAIT, [_NO_SITE, _NO_BARRIER]))
    first.before += [Instruction(host_call(listing, "has_spun_long", result=answer)), test, wait]
    _, pause = split_after(kernel, test)
    _, rest = split_after(kernel, wait)
    header.instructions[-1].set_text(f"br i1 {is_due}, label {pause.label}, label {rest.label}")
