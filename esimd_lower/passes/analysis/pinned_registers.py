"""`ESIMD_REGISTER(n)` pins a variable to byte n of the registers. The back end does so even where a kernel's
arguments arrive, and then computes with whichever was written last."""

from collections.abc import Iterator

from esimd_lower._errors import LoweringError
from esimd_lower._genx.devices import Device, Feature
from esimd_lower._ir import Function, Parameter, Variable, types
from esimd_lower._ir.names import readable
from esimd_lower._ir.source import error_at, frames

OFFSET = "genx_byte_offset"
_OFFSET_IN_SPIRV = "VCByteOffset"

_SIZES, _ADDRESS, _OFFSET_IN_SLM = (12, 4), (8, 8), (4, 4)  # bytes, and alignment
_HIDDEN_ARGUMENTS = (
    (_SIZES, ("BuiltInNumWorkgroups", "BuiltInGlobalSize")),
    (_SIZES, ("WorkgroupSize", "BuiltInGlobal")),
    (_ADDRESS, ("printf",)),
)
"""Those that the back end adds if the kernel uses a name with one of these parts."""


def overlaps(kernel: Function, device: Device) -> Iterator[LoweringError]:
    """An error for each pinned variable of this kernel that lies on its arguments."""
    listing = kernel.listing
    pinned = {item.name: offset for item in listing.variables.values() if (offset := _offset(item))}
    names = listing.reachable([kernel.name]) if pinned else []
    for name in (name for name in names if name in pinned):
        if pinned[name] < (end := arguments_end(kernel, device)):
            message = (
                f"'{readable(name)}' is pinned to byte {pinned[name]} of the registers, "
                f"but on {device.name} the kernel's arguments reach to byte {end}"
            )
            note = f"give ESIMD_REGISTER at least {types.round_up(end, device.register_bytes)}"
            error = error_at(listing, kernel, None, message, note)
            declared = listing.metadata.fields(listing.variables[name].attachment("dbg")).get("var")
            error.location = next(map(str, frames(listing.metadata, declared)), error.location)
            yield error


def _offset(variable: Variable) -> int:
    text = variable.attribute(OFFSET) or variable.attribute(_OFFSET_IN_SPIRV) or ""
    return int(text) if text.isdecimal() else 0


def arguments_end(kernel: Function, device: Device) -> int:
    """The first byte of the registers behind them. They are laid out as in CMKernelArgOffset.cpp."""
    register, used = device.register_bytes, " ".join(kernel.listing.reachable([kernel.name]))
    hidden = [shape for shape, parts in _HIDDEN_ARGUMENTS if any(part in used for part in parts)]
    end = register * (3 if Feature.MICROSCALING in device.features else 2)  # the thread's header and its ids
    stated = (_shape(kernel, parameter) for parameter in kernel.parameters)
    for size, alignment in (*hidden, _ADDRESS, *stated):  # the address is that of private memory
        end = types.round_up(end, alignment)
        if end % register + size > register:
            end = types.round_up(end, register)
        end += size
    return end


def _shape(kernel: Function, parameter: Parameter) -> tuple[int, int]:
    if parameter.byval:
        size = types.allocation_size(parameter.byval, kernel.listing.types)
        return size, max(size, 1)
    if not types.is_numeric(parameter.type):
        return _OFFSET_IN_SLM if types.address_space(parameter.type) == types.LOCAL else _ADDRESS
    return parameter.value.size, parameter.value.bits // 8
