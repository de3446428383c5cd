"""Defect: from Xe2 on, the back end moves a constant of an offset into the message, and takes `C - x` for `x
- C` (`applyLscAddrFolding` in GenXLscAddrCalcFolding.cpp).

Trigger: an offset into SLM or a surface that is computed from a negated variable. Whether the rest is
constant cannot be told: unrolling makes constants, and so does the back end of a local accessor's address. On
Xe3P, where a message also takes a base, so is an address in global memory that is computed from such a
difference.

Why the rewrite is right: it adds zero to the offset. The back end may then form `(zero - x) + C`, but no
longer a difference with a constant on its left.
"""

from collections.abc import Iterator

from esimd_lower._genx.decode import decode_as
from esimd_lower._genx.devices import Feature
from esimd_lower._genx.operations import MemoryOp, Space
from esimd_lower._ir import Emitter, Instruction, Value, editing, flow, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import CASTS
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_ARITHMETIC = ("add", "sub", "mul", "shl", "lshr", "ashr", "or", "getelementptr")
_CARRIERS = {*CASTS, *_ARITHMETIC, "phi", "select", "freeze", "extractelement"}
_COPIES = {"insertelement", "shufflevector", "rdregioni", "wrregioni"}  # if they keep the number of lanes


@workaround(lambda device: Feature.LEGACY_PORTS not in device.features)
def subtracted_offset(body: Body, devices: Devices) -> Cures:
    negations = list(_negations(body))
    negated = body.reached_from(negations, _carries)
    has_bases = any(Feature.MICROSCALING in device.features for device in devices)
    in_global_memory = body.reached_from(
        (item for item in negations if has_bases and _may_be_of_constant(body, item)), _carries
    )
    for access, op in body.accesses.items() if negated else ():
        suspects = negated if _is_by_offset(body, op) else in_global_memory
        if (op.place in suspects or op.base in suspects) and not op.block and not _is_private(body, op):
            yield access, Rewrite(_at_unknown_sum)


def _may_be_of_constant(body: Body, negation: Value) -> bool:
    """Whether it can become `C - x` by itself, and not only together with a constant that is added later."""
    step = body.definitions[negation.text]
    return step.opcode == "sub" and not body.varies(step.operands[0])


def _is_private(body: Body, op: MemoryOp) -> bool:
    """The back end keeps a private array in registers only while it can read the indices."""
    return any(
        types.address_space(root.element) == types.PRIVATE for root in flow.roots(op.place, body.definitions)
    )


def _negations(body: Body) -> Iterator[Value]:
    for step in body.having("sub", "mul", "xor"):
        left, right = (set(operand.integers or ()) for operand in step.operands)
        if step.opcode == "sub":
            negates = not right and len(left) <= 1
        else:  # LLVM knows that `x ^ 7` is `7 - x` if `x` is below 8
            negates = len(right) == 1 and (min(right) < 0 or (step.opcode == "xor" and _is_low_mask(*right)))
        if negates and step.value.bits > 1:
            yield step.value


def _is_low_mask(number: int) -> bool:
    return not number & (number + 1)


def _carries(user: Instruction, value: Value) -> bool:
    if user.opcode == "and":  # a constant mask may prove needless
        return not user.operands[1].is_local
    return user.operation in _CARRIERS or (user.operation in _COPIES and user.value.lanes == value.lanes)


def _is_by_offset(body: Body, op: MemoryOp) -> bool:
    if op.space is not Space.GLOBAL or types.address_space(op.place.element) != types.GENERIC:
        return op.space is not Space.GLOBAL
    return any(
        types.address_space(root.element) == types.LOCAL for root in flow.roots(op.place, body.definitions)
    )


def _at_unknown_sum(emit: Emitter, access: Instruction, proceed: Proceed) -> Value:
    op = decode_as(MemoryOp, access)[0]
    offset = next(item for item in (op.place, op.base) if item and item.is_local)
    editing.replace_value(access, offset, opaque_copy(emit, offset))
    return proceed(access)
