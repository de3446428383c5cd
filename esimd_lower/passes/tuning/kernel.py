"""What the rewrites know of the kernel that they work on."""

from collections.abc import Callable, Collection

from esimd_lower._ir import Function, Value
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.sums import Sums
from esimd_lower.passes.tuning.guards import Guard

_REGISTERS = 128


class Kernel:
    def __init__(self, function: Function, register_sizes: Collection[int], is_on: Callable[[str], bool]) -> None:
        self.function = function
        """The twin."""
        self.register_sizes = register_sizes
        """In bytes, of the GPUs for which it may be built."""
        self.register_bytes = _REGISTERS * min(register_sizes)
        """Of all the registers that a thread surely has."""
        self.is_on = is_on
        self.guard: Guard | None = None
        """Of the parameters. Unless it holds, the first body runs."""
        self.aligned: dict[Value, int] = {}
        """What guards have shown values to be multiples of."""
        self.apart: set[frozenset[Value]] = set()
        """Pairs of stepping pointers that reach no common byte within one round."""

    def sums(self) -> Sums:
        """For the code as it is now."""
        return Sums(Integers(self.function.definitions(), self.aligned))
