"""The back end moves an indexed vector of an array one element at a time. As a region, it moves whole.

Why no result changes: nothing but loads and stores sees the array's address, and each becomes a region of the
same bytes.
"""

from collections.abc import Mapping

from esimd_lower._ir import Emitter, Instruction, Value, flow, types
from esimd_lower._ir.integers import lowest_bit
from esimd_lower._ir.sums import Sum, Sums
from esimd_lower.passes.tuning import regions
from esimd_lower.passes.tuning.accesses import drop_dead_code
from esimd_lower.passes.tuning.kernel import Kernel


def keep_arrays_in_registers(kernel: Kernel) -> bool:
    """Each becomes a variable that is loaded and stored whole, for SROA."""
    function = kernel.function
    if not (variables := [item for item in function.having("alloca") if not item.operands]):
        return False
    sums, users, room = kernel.sums(), function.users(), kernel.register_bytes // 2
    for variable in variables:
        size = types.allocation_size(variable.stated_type, function.listing.types)
        offsets = _offsets(variable, size, users, sums) if size <= room else None
        if offsets and any(
            offset.terms and types.lanes(item.stated_type) > 1 for item, offset in offsets.items()
        ):
            _rewrite(offsets, size)
            room -= size
    if is_changed := room < kernel.register_bytes // 2:
        drop_dead_code(function)
    return is_changed


def _offsets(
    variable: Instruction, size: int, users: Mapping[str, list[Instruction]], sums: Sums
) -> dict[Instruction, Sum] | None:
    """Of all its accesses, unless one is no region."""
    pointers, found = [variable.value], {}
    for pointer in pointers:
        for user in users.get(pointer.text, ()):
            if user.opcode in flow.ADDRESS_STEPS and not types.is_vector(user.type):
                pointers.append(user.value)
                continue
            if user.opcode not in ("load", "store") or user.flags or not types.is_numeric(user.stated_type):
                return None
            offset, unit = (
                sums.of(pointer, 16).minus(Sum.of(variable.value)),
                types.element_bits(user.stated_type) // 8,
            )
            if (
                offset.pointers
                or min(sums.alignment(offset.terms), lowest_bit(offset.constant), lowest_bit(size)) < unit
            ):
                return None
            if not offset.terms and not 0 <= offset.constant <= size - types.store_size(user.stated_type):
                return None
            found[user] = offset
    return found


def _rewrite(offsets: Mapping[Instruction, Sum], size: int) -> None:
    first = next(iter(offsets))
    element = types.element(first.stated_type)
    type = types.vector(size // types.store_size(element), element)
    place = Emitter(before=first).variable(type)
    for item, offset in offsets.items():
        emit = Emitter(before=item)
        whole, start = emit.load(type, place), offset.emit(emit, 16)
        if item.opcode == "load":
            item.replace_with(regions.bytes_as(emit, whole, start, item.type))
        else:
            data: Value = emit.as_vector(item.operands[0])
            emit.store(
                emit.bitcast(regions.write(emit, emit.view(whole, data.element), data, start), type), place
            )
            item.erase()
