"""An instruction's operands, by the names that the table of intrinsics gives them."""

from collections.abc import Callable, Sequence

from esimd_lower._errors import LoweringError, require
from esimd_lower._genx.intrinsics import SLM_SURFACE, identify
from esimd_lower._genx.operations import Effect, MemoryOp, Operation, Space
from esimd_lower._ir import Instruction, Value, types


class Call:
    def __init__(self, instruction: Instruction) -> None:
        self.instruction, self.operands = instruction, instruction.operands
        intrinsic = identify(instruction.callee or "")
        self.named = intrinsic.arguments(instruction) if intrinsic else {}
        fits = not intrinsic or len(intrinsic.operands) == len(self.operands)
        require(fits, f"it cannot take {len(self.operands)} operands")

    def __getitem__(self, name: str) -> Value:
        return self.named[name]

    def number(self, name: str) -> int:
        if (number := self[name].integer) is None:
            raise LoweringError(f"its {name.replace('_', ' ')} must be a constant")
        return number

    @property
    def register(self) -> str:
        """The type of the data that is stored, or else of the result."""
        return self["values"].type if "values" in self.named else self.instruction.type

    def element(self, size: int) -> str:
        """The type of an element of `size` bytes: that of the register's lanes if they are as wide."""
        is_as_wide = self.register != types.VOID and types.element_bits(self.register) == 8 * size
        return types.element(self.register) if is_as_wide else types.integer(8 * size)

    def message(self, effect: Effect, element: str, count: int = 1) -> MemoryOp:
        """The usual one: elements fill their slots, and each lane is aligned to its element."""
        named, size = self.named, types.store_size(element)
        surface = named.get("surface")
        space = (
            Space.GLOBAL if not surface else Space.SLM if surface.integer == SLM_SURFACE else Space.SURFACE
        )
        return MemoryOp(
            effect,
            space,
            next(named[name] for name in ("offset", "offsets", "address", "descriptor") if name in named),
            element,
            count,
            needed_alignment=size,
            surface=surface,
            base=named.get("base"),
            mask=named.get("mask"),
            data=tuple(named[name] for name in ("values", "a", "b") if name in named),
            old=named.get("old"),
            slot_bytes=size,
        )


Decoder = Callable[[Call], Sequence[Operation]]
