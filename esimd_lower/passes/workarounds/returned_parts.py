"""Defect: a function that `invoke_simd` calls computes its result in the return register, part by part. If
the parts are joined under two types, some go to another variable and are never copied. On every device.

Trigger: such a function returns a vector. The regions of its operands may split even a short one.

Why the rewrite is right: it adds zero to the result. All parts of that sum have one type.
"""

from esimd_lower._ir import Emitter, Instruction, Value, editing, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround


@workaround()
def returned_parts(body: Body, devices: Devices) -> Cures:
    for end in body.having("ret") if body.function.attribute("VCStackCall") is not None else ():
        for result in end.operands:
            if result.is_local and result.lanes > 1 and result.element in types.NUMBERS:
                emit = Emitter(before=end)
                copy = emit.reserve(result.type)
                emit.fulfil(copy, result)
                editing.replace_value(end, result, copy)
                yield emit.emitted[-1], Rewrite(_as_sum)


def _as_sum(emit: Emitter, copy: Instruction, _: Proceed) -> Value:
    return opaque_copy(emit, copy.operands[0])
