"""Defect: the back end folds a sign extension or a negation into the instruction that reads it
(`operandCanBeBaled` in GenXBaling.cpp). If that one is for unsigned numbers, it gets a negative number where
a large one belongs. The bytes of a factor of `dp4a` get signs, or after a zero extension lose them.
On every device.

Trigger: an unsigned minimum, maximum, shift, division, comparison, carry or conversion to floats, or a
`dp4a`, with an operand that may become such a value once copies and neutral operands are gone.

Why the rewrite is right: it adds zero to the operand. A sum is folded into nothing.
"""

from esimd_lower._genx.intrinsics import signed_variants
from esimd_lower._ir import Instruction, Value
from esimd_lower._ir.detours import Rewrite
from esimd_lower.passes.workarounds.opaque import with_opaque_operand
from esimd_lower.passes.workarounds.workaround import COPIES, WITH_CARRY, Body, Cures, Devices, workaround

UNSIGNED = ("umin", "umax", "llvm.umin", "llvm.umax", "llvm.uadd.sat", "llvm.usub.sat", "udiv", "urem")
UNSIGNED_FIRST = ("uitofp", "uushl", "uushl.sat")
_OF_BYTES = (*signed_variants("dp4a").split(), *signed_variants("dp4a.sat").split())
_CHOICES = ("select", "wrregioni")
_HAVE_NEUTRAL_OPERAND = ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")


@workaround()
def signed_operand(body: Body, devices: Devices) -> Cures:
    def carries(user: Instruction, value: Value) -> bool:
        if user.opcode in _HAVE_NEUTRAL_OPERAND:
            if user.value.lanes > 1 and not _clears_sign(user):  # the back end may do it in narrower lanes
                return True
            return any(item != value and item.is_local and not body.varies(item) for item in user.operands)
        is_copy = user.operation in COPIES or user.opcode in ("bitcast", "trunc")
        return is_copy and (user.value.element == value.element or user.opcode == "trunc")

    extensions = (step.value for step in body.having("sext", "ashr") if _extends(step))
    negations = (step.value for step in body.having("sub", "mul") if _negates(body, step))
    extended, negated = (body.reached_from(sources, carries) for sources in (extensions, negations))
    products = body.having(*_OF_BYTES)
    narrow = body.reached_from(
        (step.value for step in body.having("zext", "lshr", "and") if products), carries
    )
    for step in (*products, *body.having(*WITH_CARRY)):
        also = negated if step.operation in WITH_CARRY else narrow
        for position, operand in enumerate(step.operands):
            if position and (operand in extended or operand in also):
                yield step, Rewrite(with_opaque_operand, (position,))
    for step in body.having(*UNSIGNED, *UNSIGNED_FIRST, "icmp") if extended or negated else ():
        if step.opcode == "icmp" and not any(word.startswith("u") for word in step.flags):
            continue
        if step.opcode in ("udiv", "urem") and step.value.bits == 64:  # a routine, on every device
            continue
        for position, operand in enumerate(step.operands[: 1 if step.operation in UNSIGNED_FIRST else 2]):
            # A comparison leaves an extension alone, unless it becomes a minimum or a maximum.
            if operand in negated or (
                operand in extended and (step.opcode != "icmp" or _is_chosen(body, operand))
            ):
                yield step, Rewrite(with_opaque_operand, (position,))


def _extends(step: Instruction) -> bool:
    """A shift by whole bytes becomes an extension of those that are left."""
    if step.opcode == "sext":
        return step.operands[0].bits > 1
    return not any(count % 8 for count in step.operands[1].integers or [1])


def _clears_sign(step: Instruction) -> bool:
    least = min(step.operands[1].integers or [-1])
    return (step.opcode == "and" and least >= 0) or (step.opcode == "lshr" and least > 0)


def _negates(body: Body, step: Instruction) -> bool:
    left, right = step.operands
    if step.opcode == "mul":
        return set(right.integers or ()) == {-1}
    return right.is_local and (left.is_zero or (left.is_local and not body.varies(left)))


def _is_chosen(body: Body, value: Value) -> bool:
    return any(user.operation in _CHOICES for user in body.users[value.text])
