"""The runtime has one barrier, which all work-items must reach at one place. ESIMD's barriers are freer.

So a kernel that has any becomes a loop around that one barrier. At a wait, a work-item saves its live values
and goes back to the loop; once the layer says that its barrier is complete, it resumes behind the wait.
"""

from esimd_lower._cpu.abi import declared_call, host_call
from esimd_lower._cpu.passes.count_barriers import WAIT
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Block, Function, Instruction, Listing, Value
from esimd_lower._ir.editing import split_after

_LEAVE, _START = -2, 0  # `enum step` in barriers.c
_RUNTIME_BARRIER = "_Z22__spirv_ControlBarrieriii"
_WORK_GROUP, _ORDER_ALL_MEMORY = Value("i32", "2"), Value("i32", str(0x310))


def build_state_machines(translation: Translation) -> None:
    if not translation.state_machines:
        return
    translation.module.run("sroa", "instruction_combine", "simplify_cfg")
    for name in translation.state_machines:
        kernel = translation.listing.functions[name]
        for wait in kernel.calls({WAIT}):
            split_after(kernel, wait)
    # With every value that leaves its block in a stack slot, any block can be jumped to.
    translation.module.run("register_to_memory", "instruction_namer")
    for name in sorted(translation.state_machines):
        _build(translation.listing, translation.listing.functions[name])


def pin(variable: str, scratch: str) -> list[str]:
    """Keeps a variable on the stack, where the runtime gives each work-item its own across a barrier."""
    return [f"{scratch} = alloca ptr", f"store volatile ptr {variable}, ptr {scratch}"]


def _block(label: str, *lines: str) -> Block:
    return Block(label, instructions=map(Instruction, lines))


def _build(listing: Listing, kernel: Function) -> None:
    start = kernel.blocks[0]
    variables = [item for item in start.instructions if item.opcode == "alloca"]
    start.instructions = [item for item in start.instructions if item.opcode != "alloca"]
    for call in kernel.calls({name for name in listing.functions if name.startswith("llvm.lifetime.")}):
        call.erase()
    slots = _slots(kernel, variables)
    live = _live_slots(kernel, slots)
    entry, dispatch, pause, leave, step = map(kernel.fresh, ("entry", "dispatch", "pause", "leave", "step"))

    saved: dict[str, str] = {}
    targets = {_LEAVE: leave, _START: start.label}
    for block in list(kernel.blocks):
        *body, last = block.instructions
        wait = next((item for item in body if item.callee == WAIT), None)
        if last.opcode == "ret":
            last.replace(host_call(listing, "end_item"), f"br label {pause}")
        elif wait:
            point, successor = len(targets) - 1, last.labels[0]
            kept = {slot: saved.setdefault(slot, f"{slot}.saved") for slot in sorted(live[successor])}
            wait.replace(host_call(listing, "wait", [*wait.operands, Value("i32", str(point))]))
            saves = [line for slot in kept for line in _copy(kernel, slots[slot], slot, kept[slot])]
            last.replace(*saves, f"br label {pause}")
            restores = [line for slot in kept for line in _copy(kernel, slots[slot], kept[slot], slot)]
            targets[point] = kernel.fresh("resume")
            kernel.blocks.append(_block(targets[point], *restores, f"br label {successor}"))

    pinned = [*saved.values(), *(item.value.text for item in variables if item.result not in slots)]
    cases = "".join(f"    i32 {number}, label {label}\n" for number, label in targets.items())
    listing.declare(_RUNTIME_BARRIER, "void", ["i32"] * 3, "convergent nounwind")
    barrier = declared_call(listing, _RUNTIME_BARRIER, [_WORK_GROUP, _WORK_GROUP, _ORDER_ALL_MEMORY])
    kernel.blocks[:0] = [
        _block(
            entry,
            *(item.text for item in variables),
            *(f"{copy} = alloca {slots[slot]}" for slot, copy in saved.items()),
            *(line for variable in pinned for line in pin(variable, kernel.fresh("pin"))),
            host_call(listing, "join_group"),
            f"br label {dispatch}",
        ),
        _block(
            dispatch,
            host_call(listing, "next_step", result=Value("i32", step)),
            f"switch i32 {step}, label {pause} [\n{cases}  ]",
        ),
        _block(pause, barrier, f"br label {dispatch}"),
        _block(leave, "ret void"),
    ]


def _copy(kernel: Function, type: str, source: str, target: str) -> list[str]:
    value = kernel.fresh("kept")
    return [f"{value} = load {type}, ptr {source}", f"store {type} {value}, ptr {target}"]


def _slots(kernel: Function, variables: list[Instruction]) -> dict[str, str]:
    """The type of each variable that is only ever loaded and stored whole."""
    users = kernel.users()

    def is_whole_access(user: Instruction, variable: Instruction) -> bool:
        is_access = user.opcode == "load" or (user.opcode == "store" and user.operands[0] != variable.value)
        return is_access and user.stated_type == variable.stated_type

    return {
        variable.value.text: variable.stated_type
        for variable in variables
        if all(is_whole_access(user, variable) for user in users.get(variable.value.text, ()))
    }


def _live_slots(kernel: Function, slots: dict[str, str]) -> dict[str, set[str]]:
    """For each block, the slots that may be read from its start on before they are written."""
    live: dict[str, set[str]] = {block.label: set() for block in kernel.blocks}
    written: dict[str, set[str]] = {block.label: set() for block in kernel.blocks}
    for block in kernel.blocks:
        for item in block.instructions:
            slot = item.operands[-1].text if item.opcode in ("load", "store") else ""
            if slot in slots and slot not in written[block.label]:
                (live if item.opcode == "load" else written)[block.label].add(slot)
    edges = [(block.label, successor) for block in reversed(kernel.blocks) for successor in block.successors]
    changed = True
    while changed:
        changed = False
        for label, successor in edges:
            if added := live[successor] - written[label] - live[label]:
                live[label] |= added
                changed = True
    return live
