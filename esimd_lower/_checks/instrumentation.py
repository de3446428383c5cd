"""Puts a check in front of every access of a module's kernels."""

from esimd_lower._checks import ordering
from esimd_lower._checks.abi import Trait
from esimd_lower._checks.messages import CheckedMemory
from esimd_lower._checks.plain import PlainGuards
from esimd_lower._checks.subject import Subject
from esimd_lower._cpu.semantics import apply_semantics
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Instruction, Value
from esimd_lower._ir.predication import run_only_if


def apply_checked_semantics(translation: Translation) -> None:
    """Takes the place of `apply_semantics`. The module should be inlined and in SSA form, but not optimised
    further, as that merges accesses and loses their lines."""
    module = translation.module
    module.run("sccp", "instruction_namer")  # surfaces' indices become constants
    listing = module.listing
    memory, guards = CheckedMemory(), PlainGuards()
    subjects = {item.name: Subject(translation, item) for item in translation.functions()}
    groups = [
        [subjects[name] for name in listing.reachable([kernel.name]) if name in subjects]
        for kernel in translation.kernels()
    ]
    traits = {group[0]: _traits(group) for group in groups}
    handing_over = {subject for group in groups if _hands_over(group) for subject in group}
    for subject in subjects.values():
        _instrument(subject, memory, guards, hands_over=subject in handing_over)
        subject.extents.finish(traits.get(subject, Trait(0)))
    apply_semantics(module, memory)
    guards.definitions.inline_into(module)


def _hands_over(group: list[Subject]) -> bool:
    """`group` is a kernel and the functions that it calls."""
    steps = [(subject, item) for subject in group for item in subject.function.instructions()]
    has_fence = any(ordering.fence_reach(item) is not None for _, item in steps)
    return has_fence and any(ordering.reads_flag(*step) for step in steps)


def _traits(group: list[Subject]) -> Trait:
    instructions = (item for subject in group for item in subject.function.instructions())
    orders_pairs = any(map(ordering.is_named_barrier, instructions)) or _hands_over(group)
    return Trait(Trait.ORDERS_PAIRS * orders_pairs | Trait.WRITES_ANYWHERE * (len(group) > 1))


def _instrument(subject: Subject, memory: CheckedMemory, guards: PlainGuards, *, hands_over: bool) -> None:
    # With an argument's alignment promised, the optimiser would drop the checks that rest on it.
    for parameter in subject.function.parameters:
        if not parameter.byval:
            parameter.attributes = [word for word in parameter.attributes if not word.startswith("align ")]
    conditions: dict[Instruction, Value] = {}
    for instruction in subject.function.instructions():
        if hands_over:
            ordering.announce_hand_over(subject, instruction)
        memory.prepare(subject, instruction)
        if condition := guards.insert(subject, instruction):
            conditions[instruction] = condition
    run_only_if(subject.function, conditions)
