"""Defect: if a loop runs `i & 3` times, LLVM's IndVarSimplify gives the loop around it a counter of two
bits. The back end has no registers for such a type (`setAlignmentFromValue` in GenXLiveness.cpp), and the
kernel does not build. On every device.

Trigger: some low bits of a loop's counter, from which another loop's start or end is computed.

Why the rewrite is right: it adds zero to the constant that picks the bits, so LLVM cannot count them.
"""

from esimd_lower._ir import Emitter, Instruction, Value, flow, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import constant
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_LINEAR = ("add", "sub", "mul", "shl", "or", "zext", "sext", "trunc", "freeze", "getelementptr")
_BOUNDS = (*_LINEAR, "lshr", "udiv", "select", "llvm.umin", "llvm.umax", "llvm.smin", "llvm.smax")
_LEGAL_BITS = (1, 8, 16, 32, 64)


@workaround()
def narrow_counter(body: Body, devices: Devices) -> Cures:
    picks = [step for step in body.having("and", "urem") if _bits_picked(step) not in _LEGAL_BITS]
    if not picks or len(loops := flow.loops(body.function)) < 2:
        return
    counters = {
        phi.value: body.reached_from([phi.value], lambda user, _: user.opcode in _LINEAR)
        for header in loops
        for phi in header.instructions
        if phi.opcode == "phi" and not types.is_vector(phi.type)
    }
    counters = {
        phi: counted
        for phi, counted in counters.items()
        if counted.intersection(body.definitions[phi.text].operands)
    }
    tests = [
        test for block in set().union(*loops.values()) for test in _tests_of(body, block.instructions[-1])
    ]
    for step in picks:
        if any(step.operands[0] in counted for counted in counters.values()):
            bounds = body.reached_from([step.value], lambda user, _: user.operation in _BOUNDS)
            starts = (body.definitions[phi.text] for phi in counters)
            if any(bounds.intersection(user.operands) for user in (*tests, *starts)):
                yield step, Rewrite(_by_unknown_mask)


def _bits_picked(step: Instruction) -> int:
    """One if it does not pick a run of bits from a scalar."""
    number = 0 if types.is_vector(step.type) else _mask_of(step)
    run = number // (number & -number) if number > 0 else 1
    is_run = not run & (run + 1) and (step.opcode == "and" or run == number)
    return run.bit_length() if is_run else 1


def _mask_of(step: Instruction) -> int:
    return (step.operands[1].integer or 0) - (step.opcode == "urem")


def _tests_of(body: Body, branch: Instruction) -> list[Instruction]:
    """The comparisons of two variables that decide it."""
    steps = [branch]
    for step in steps:
        if step is branch or step.opcode in ("and", "or", "xor", "select"):
            conditions = (item for item in step.operands if item.type == types.I1)
            steps += filter(None, (body.definitions.get(item.text) for item in conditions))
    return [step for step in steps if step.opcode == "icmp" and all(item.is_local for item in step.operands)]


def _by_unknown_mask(emit: Emitter, step: Instruction, _: Proceed) -> Value:
    return emit.and_(step.operands[0], opaque_copy(emit, constant(step.type, _mask_of(step))))
