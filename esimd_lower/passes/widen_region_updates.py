"""From Xe-HP on, the operands of a float instruction must start at the same place in their registers.

So for `v.select<15, 1>(1) += w.select<15, 1>(0)` the back end copies in and out around each of the
pieces of 8, 4, 2 and 1 lanes. Moving `w` into place once, and adding under a mask, is shorter.
"""

from collections.abc import Mapping

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.devices import Feature, device_named
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Module, Value, types
from esimd_lower._ir.values import integers, undefined
from esimd_lower.passes.options import Options

_OPERATIONS = ("fadd", "fsub", "fmul")
_FLOATS_PER_REGISTER = 8  # on dg2, which has the shortest


def widen_region_updates(module: Module, options: Options) -> None:
    """Update nearly all lanes of a float vector by one masked operation on all of them."""
    if options.device and Feature.LSC not in device_named(options.device).features:
        return  # before Xe-HP there is no such rule, and the mask would cost an instruction
    for function in module.listing.definitions():
        if writes := list(filter(_writes_nearly_all, function.having("wrregionf"))):
            definitions, users = function.definitions(), function.users()
            for write, plan in [(write, _plan(write, definitions, users)) for write in writes]:
                if plan:
                    _rewrite(write, *plan)


def _writes_nearly_all(write: Instruction) -> bool:
    region, whole = decode_if_sound(Region, write), types.lanes(write.type)
    is_suited = write.result and write.value.element == types.F32 and whole >= 16 and whole.bit_count() == 1
    return bool(is_suited and region and 7 * whole // 8 <= region.lanes < whole)


def _place(call: Instruction | None, stem: str) -> tuple[Value, int] | None:
    """The vector and first element of a region of consecutive lanes."""
    region = decode_if_sound(Region, call) if call and call.stem == stem else None
    first = region.consecutive_from if region else None
    return (region.vector, first) if region and first is not None else None


def _plan(
    write: Instruction, definitions: Mapping[str, Instruction], users: Mapping[str, list[Instruction]]
) -> tuple[Instruction, int, int] | None:
    """The operation, the position of its operand that is moved, and the first lane that is updated."""
    target, operation = _place(write, "wrregionf"), definitions.get(write.operands[1].text)
    if not target or not operation or operation.opcode not in _OPERATIONS:
        return None
    places = [_place(definitions.get(operand.text), "rdregionf") for operand in operation.operands]
    if target not in places or len(users[operation.value.text]) > 1:
        return None
    position = 1 - places.index(target)
    other = places[position]
    is_shifted = other and (other[1] - target[1]) % _FLOATS_PER_REGISTER
    return (operation, position, target[1]) if is_shifted else None


def _rewrite(write: Instruction, operation: Instruction, position: int, first: int) -> None:
    emit, (whole, _, *region), other = Emitter(before=write), write.operands, operation.operands[position]
    moved = emit.call(str(write.callee), whole.type, undefined(whole.type), other, *region)
    left, right = (whole, moved) if position else (moved, whole)
    mask = integers(types.I1, (int(first <= lane < first + other.lanes) for lane in range(whole.lanes)))
    write.replace_with(emit.select(mask, emit.binary(operation.opcode, left, right, operation.flags), whole))
