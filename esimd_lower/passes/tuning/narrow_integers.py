"""No GPU has a 64-bit multiplier or comparison: the back end takes 7 or 8 instructions for one."""

from collections.abc import Mapping

from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Instruction, Value, editing, loops, types
from esimd_lower._ir.values import i32
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.workarounds.opaque import opaque_constant

_LINEAR = ("add", "sub", "mul", "shl", "or")
_MOST_EXTENSIONS = 3


def narrow_products(kernel: Kernel) -> bool:
    """Multiply 32 bits by 32 bits. Why no result changes: both factors fit, and so does their product."""
    products = [item for item in kernel.function.having("mul") if item.type == types.I64]
    products = [item for item in products if abs(item.operands[1].integer or 3).bit_count() > 1]
    if not products:
        return False
    integers, ids, changed = kernel.sums().integers, _ids_that_fit(kernel), False
    for item in products:
        for stem, signed in (("ssmul", True), ("uumul", False)):
            if all(value in ids or integers.of(value).fits(32, signed=signed) for value in item.operands):
                emit, changed = Emitter(before=item), True
                item.replace_with(
                    GENX[stem].call(emit, types.I64, *(emit.resize(value, 32) for value in item.operands))
                )
                break
    return changed


def _ids_that_fit(kernel: Kernel) -> set[Value]:
    """The front end assumes that ids fit an `int`, unless told not to. What is left of that is in flags."""
    found = set()
    for block in kernel.function.blocks:
        loaded = {
            item.value
            for item in block.instructions
            if item.opcode == "load" and "@__spirv_BuiltIn" in item.text
        }
        cuts = (
            item
            for item in block.instructions
            if item.opcode == "trunc" and {"nuw", "nsw"} <= set(item.flags)
        )
        found |= loaded & {item.operands[0] for item in cuts if item.value.bits <= 32}
    return found


def narrow_counters(kernel: Kernel) -> bool:
    """The back end widens a counter from which an address is made. Here that comes from a copy.

    Why no result changes: the copy adds zero.
    """
    found = loops.simple_loops(kernel.function)
    definitions, users = kernel.function.definitions(), kernel.function.users()
    changed = False
    for loop in (loop for loop in found if loop.trip_count(definitions) is None):
        for phi, _, following in loop.carried():
            step = definitions.get(following.text)
            if phi.type != types.I32 or not step or step.opcode != "add" or phi.value not in step.operands:
                continue
            counters = {phi.value, following}
            if not any(user.opcode == "icmp" for value in counters for user in users.get(value.text, ())):
                continue
            leading = {
                (value, user): extensions
                for value in sorted(counters)
                for user in users.get(value.text, ())
                if user is not step and (extensions := _extensions(user, users))
            }
            if 0 < len(set().union(*leading.values())) <= _MOST_EXTENSIONS:
                for value, user in leading:
                    emit, changed = Emitter(before=user), True
                    editing.replace_value(user, value, emit.xor(value, opaque_constant(emit, i32(0))))
    return changed


def _extensions(item: Instruction, users: Mapping[str, list[Instruction]]) -> set[Instruction]:
    """Those to 64 bits that it leads to."""
    if item.opcode in ("sext", "zext"):
        return {item} if item.type == types.I64 else set()
    following = users.get(item.result or "", ()) if item.opcode in _LINEAR else ()
    return {found for user in following for found in _extensions(user, users)}
