"""Defect: from Xe2 on, the back end moves a constant of an offset into the message, and takes `C - x` for `x
- C` (`applyLscAddrFolding` in GenXLscAddrCalcFolding.cpp).

Trigger: an offset into SLM or a surface that is computed from a negated variable. Whether the rest is
constant cannot be told: unrolling makes constants, and so does the back end of a local accessor's address.

Why the rewrite is right: it adds zero to the offset. The back end may then form `(zero - x) + C`, but no
longer a difference with a constant on its left.
"""

from collections.abc import Iterator

from esimd_lower._genx.decode import decode_as
from esimd_lower._genx.devices import Feature
from esimd_lower._genx.operations import MemoryOp, Space
from esimd_lower._ir import Emitter, Instruction, Value, editing, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import BINARY, CASTS
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_CARRIERS = {*BINARY, *CASTS, "getelementptr", "phi", "select", "freeze", "extractelement"}
_COPIES = {"insertelement", "shufflevector", "rdregioni", "wrregioni"}  # if they keep the number of lanes


@workaround(lambda device: Feature.LEGACY_PORTS not in device.features)
def subtracted_offset(body: Body, devices: Devices) -> Cures:
    negated = _computed_from(body, list(_negations(body)))
    for access, op in body.accesses.items() if negated else ():
        if (op.place in negated or op.base in negated) and _is_by_offset(body, op):
            yield access, Rewrite(_at_unknown_sum)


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


def _computed_from(body: Body, sources: list[Value]) -> set[Value]:
    found = set(sources)
    for value in sources:
        for user in body.users.get(value.text, ()):
            carries = user.operation in _CARRIERS or (
                user.operation in _COPIES and user.value.lanes == value.lanes
            )
            if carries and user.value not in found:
                found.add(user.value)
                sources.append(user.value)
    return found


def _is_by_offset(body: Body, op: MemoryOp) -> bool:
    if op.space is not Space.GLOBAL or types.address_space(op.place.element) != types.GENERIC:
        return op.space is not Space.GLOBAL
    return any(types.address_space(root.element) == types.LOCAL for root in body.roots(op.place))


def _at_unknown_sum(emit: Emitter, access: Instruction, proceed: Proceed) -> Value:
    op = decode_as(MemoryOp, access)[0]
    offset = next(item for item in (op.place, op.base) if item and item.is_local)
    editing.replace_value(access, offset, opaque_copy(emit, offset))
    return proceed(access)
