"""Tells the race detector of fences, and of the atomics through which a work-item may learn of another's.

Barriers need nothing here: the layer counts them and passes them on.
"""

from esimd_lower._checks import abi
from esimd_lower._checks.abi import Reach
from esimd_lower._checks.origins import operation
from esimd_lower._checks.subject import Subject
from esimd_lower._cpu.abi import host_call
from esimd_lower._ir import Instruction

_LSC_FENCE_OF_SLM = 3
_RELEASING_ORDERS = (" release", " acq_rel", " seq_cst")
_SPIRV_RELEASE_BITS = 0x4 | 0x8 | 0x10  # Release, AcquireRelease, SequentiallyConsistent


def is_atomic(instruction: Instruction) -> bool:
    name = operation(instruction)
    return "atomic" in name.lower() or name == "cmpxchg" or "atomic" in instruction.flags


def is_named_barrier(instruction: Instruction) -> bool:
    return operation(instruction).startswith(("nbarrier", "raw.send"))


def reads_flag(subject: Subject, instruction: Instruction) -> bool:
    """An atomic whose result is dropped, as in a histogram, cannot be waiting for anything."""
    return instruction.result in subject.origins.users and is_atomic(instruction)


def fence_reach(instruction: Instruction) -> Reach | None:
    """None unless the instruction is a fence, or an atomic that includes one."""
    name, operands = operation(instruction), instruction.operands
    if name == "lsc.fence":
        return Reach.SLM if operands[1].integer == _LSC_FENCE_OF_SLM else Reach.ALL
    if name in ("fence", "__spirv_MemoryBarrier", "__spirv_ControlBarrier"):
        return Reach.ALL
    if name.startswith("__spirv_Atomic"):
        order = operands[2].integer
        return Reach.ALL if order is None or order & _SPIRV_RELEASE_BITS else None
    is_ordered = instruction.opcode in ("atomicrmw", "cmpxchg", "store") and is_atomic(instruction)
    return Reach.ALL if is_ordered and any(order in instruction.text for order in _RELEASING_ORDERS) else None


def announce_hand_over(subject: Subject, instruction: Instruction) -> None:
    """Call this before the instruction's guard is inserted: that is where an atomic releases."""
    listing = subject.listing
    if (reach := fence_reach(instruction)) is not None:
        instruction.insert_before(host_call(listing, "fence", [abi.i32(reach)]))
    if reads_flag(subject, instruction):
        instruction.insert_after(host_call(listing, "acquire"))
