"""A function that is being instrumented, and what is known about it."""

from esimd_lower._checks import abi
from esimd_lower._checks.extents import Extent, Extents
from esimd_lower._checks.guard import Tags
from esimd_lower._checks.origins import Origins
from esimd_lower._checks.wrapping import Offsets
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, Value, types
from esimd_lower._ir.source import Frame, frames

_LOW_HALF, _WHOLE = Value("i64", str(2**32 - 1)), Value("i64", "-1")
_NO_BITS = abi.i32(0)
_MOST_BORROWED = 32


class Subject:
    def __init__(self, translation: Translation, function: Function) -> None:
        self.listing, self.function, self._translation = translation.listing, function, translation
        self.origins = Origins(self.listing, function)
        self.extents = Extents(self.listing, function, self.origins)
        self.offsets = Offsets(function, self.origins)

    def frames(self, instruction: Instruction) -> list[Frame]:
        return frames(self.listing.metadata, instruction.debug)

    def site_of(self, access: Instruction) -> Value:
        """An access that the optimiser has merged from several lines has none, so it borrows an operand's."""
        candidates = [access]
        for item in candidates if access.debug else ():
            own = next((frame for frame in self.frames(item) if not frame.in_library), None)
            if own and own.line:
                return self._translation.add_site(item)
            if len(candidates) < _MOST_BORROWED:
                candidates += filter(
                    None, (self.origins.definitions.get(v.text) for v in item.operands[::-1])
                )
        return self._translation.add_site(access)

    def tags(
        self,
        access: Instruction,
        extent: Extent,
        true_offset: Value,
        *,
        acquires: bool,
        variables: Value = abi.NULL,
        dropped_bits: Value = _NO_BITS,
    ) -> Tags[Value]:
        start, readable, writable = self.extents.read_limits(access, extent)
        return Tags(
            site=self.site_of(access),
            acquires=abi.i32(abi.ACQUIRES * acquires),
            extent=extent.pointer,
            start=start,
            readable=readable,
            writable=writable,
            address_mask=_LOW_HALF if extent.is_in_slm else _WHOLE,
            dropped_bits=dropped_bits,
            variables=variables,
            true_offset=true_offset,
        )

    def tags_for_address(
        self, access: Instruction, address: Value, *, writes: bool, acquires: bool
    ) -> Tags[Value]:
        """`address` may be one or more pointers or 64-bit integers, or the descriptor of a 2D block."""
        is_descriptor = types.element(address.type) == "i32"
        true_offset = Value("i64", "0") if is_descriptor else self.offsets.of_address(access, address)
        if types.address_space(types.element(address.type)) == types.LOCAL:
            return self.tags(access, self.extents.of_slm(address), true_offset, acquires=acquires)
        extent = self.extents.of_address(address, writes=writes)
        variables = self.extents.variables_for(address)
        return self.tags(access, extent, true_offset, acquires=acquires, variables=variables)
