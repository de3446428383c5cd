"""From Xe-HP on, the operands of a float instruction must start at the same place in their registers.

So for `v.select<15, 1>(1) += w.select<15, 1>(0)` the back end copies in and out around each of the
pieces of 8, 4, 2 and 1 lanes. Moving `w` into place once, and adding under a mask, is shorter.
"""

from collections.abc import Mapping
from typing import NamedTuple

from esimd_lower._intrinsics.genx import identify
from esimd_lower._ir import Function, Instruction, Module, Value, call_text, types
from esimd_lower._options import Options

_OPERATIONS = ("fadd", "fsub", "fmul")
_FLOATS_PER_REGISTER = 8  # on dg2, which has the shortest
_FLOAT_BYTES = 4


class _Region(NamedTuple):
    vector: Value
    first: int


def widen_region_updates(module: Module, options: Options) -> None:
    """Update nearly all lanes of a float vector by one masked operation on all of them."""
    if options.device == "tgllp":  # it has no such rule, and would pay an instruction for the mask
        return
    listing = module.listing
    writes = {name for name, item in listing.functions.items() if _writes_nearly_all(item)}
    found: dict[Function, list[Instruction]] = {}
    for function, write in listing.calls(writes):
        found.setdefault(function, []).append(write)
    for function, calls in found.items():
        definitions, users = function.definitions(), function.users()
        plans = [(write, _operands(write, definitions, users)) for write in calls]
        for write, plan in plans:
            if plan:
                _rewrite(function, write, *plan)


def _writes_nearly_all(function: Function) -> bool:
    intrinsic = identify(function.name)
    if not intrinsic or intrinsic.stem != "wrregionf" or len(function.parameters) != len(intrinsic.operands):
        return False
    vector, values = (parameter.type for parameter in function.parameters[:2])
    whole, part = types.lanes(vector), types.lanes(values)
    return (
        types.element(vector) == "float"
        and whole >= 16
        and whole.bit_count() == 1
        and 7 * whole // 8 <= part < whole
    )


def _region(call: Instruction | None, stem: str) -> _Region | None:
    """Of a read or write of consecutive lanes, all enabled, at a known place inside the vector."""
    intrinsic = identify(call.callee or "") if call else None
    if not call or not intrinsic or intrinsic.stem != stem or len(call.operands) != len(intrinsic.operands):
        return None
    known = intrinsic.arguments(call)
    lanes = types.lanes(known["values"].type if "values" in known else call.type)
    if known["width"].integer != lanes or known["stride"].integer != 1 or known["offset"].integer is None:
        return None
    if "mask" in known and not all(known["mask"].integers or [0]):
        return None
    first, rest = divmod(known["offset"].integer, _FLOAT_BYTES)
    is_inside = not rest and 0 <= first <= types.lanes(known["vector"].type) - lanes
    return _Region(known["vector"], first) if is_inside else None


def _operands(
    write: Instruction, definitions: Mapping[str, Instruction], users: Mapping[str, list[Instruction]]
) -> tuple[Instruction, _Region, int] | None:
    """The operation, the region that it updates, and the position of its other operand."""
    target = _region(write, "wrregionf") if write.result else None
    operation = target and definitions.get(write.operands[1].text)
    if not target or not operation or operation.opcode not in _OPERATIONS:
        return None
    regions = [_region(definitions.get(operand.text), "rdregionf") for operand in operation.operands]
    if target not in regions or len(users[operation.value.text]) > 1:
        return None
    position = 1 - regions.index(target)
    other = regions[position]
    is_shifted = other and (other.first - target.first) % _FLOATS_PER_REGISTER
    return (operation, target, position) if is_shifted else None


def _rewrite(
    function: Function, write: Instruction, operation: Instruction, target: _Region, position: int
) -> None:
    whole, other = target.vector, operation.operands[position]
    moved, updated = function.fresh("moved"), function.fresh("updated")
    arguments = [Value(whole.type, "undef"), other, *write.operands[2:]]
    left, right = (whole.text, moved) if position else (moved, whole.text)
    lanes = range(target.first, target.first + types.lanes(other.type))
    mask = Value.of_integers("i1", (int(lane in lanes) for lane in range(types.lanes(whole.type))))
    write.replace(
        call_text(
            moved, whole.type, write.callee or "", arguments, "spir_func" * ("spir_func" in write.flags)
        ),
        f"{updated} = {' '.join([operation.opcode, *operation.flags])} {whole.type} {left}, {right}",
        f"{write.result} = select {mask}, {whole.type} {updated}, {whole}",
    )
