"""The one way to memory. A subclass sees each access before it happens, and can switch lanes off."""

from collections.abc import Sequence

from esimd_lower import _ir
from esimd_lower._cpu.semantics import rows, transfers, updates
from esimd_lower._cpu.semantics.access import Access, Region, Window
from esimd_lower._cpu.semantics.builder import GENERIC, GLOBAL, I32, I64, LOCAL, Value
from esimd_lower._cpu.semantics.rules import Operation

# Declared only. The translation replaces them once it knows each kernel's arguments.
SURFACE_BASE = "__esimd_cpu_surface_base"
SURFACE_SIZE = "__esimd_cpu_surface_size"
SLM_BASE = "__esimd_cpu_slm_base"
SLM_SIZE = "__esimd_cpu_slm_size"


class Memory:
    """Follows the hardware: outside a surface or SLM, reads give zero and writes are dropped.

    Data is in register order: the first element of every lane, then the second of every lane, and so on.
    """

    # For subclasses

    def tags(self, function: _ir.Function, call: _ir.Instruction, stem: str) -> Sequence[_ir.Value]:
        """Extra operands for one call site, which its body finds in `Operation.tags`."""
        return ()

    def admit(self, op: Operation, access: Access) -> Value:
        """The lanes that go ahead. Called once for each access."""
        return access.mask

    def inspect_region(self, op: Operation, region: Region) -> None:
        """Called for each region that is not known to stay inside its vector. Leaving it does no harm."""

    # For semantics

    def window(self, op: Operation, access: Access) -> Window | None:
        """None if the access goes by address."""
        if access.surface is None:
            return None
        in_slm = access.in_slm(op)
        base = op.choose(
            in_slm,
            lambda: op.addrspacecast(op.call_external(SLM_BASE, LOCAL), GENERIC),
            lambda: op.addrspacecast(op.call_external(SURFACE_BASE, GLOBAL, access.surface), GENERIC),
        )
        size = op.choose(
            in_slm,
            lambda: op.zext(op.call_external(SLM_SIZE, I32), I64),
            lambda: op.call_external(SURFACE_SIZE, I64, access.surface),
        )
        return Window(base, size)

    def load(self, op: Operation, access: Access) -> Value:
        """Lanes that are off read zero."""
        return transfers.load(op, access, self.admit(op, access), self.window(op, access))

    def store(self, op: Operation, access: Access, data: Value) -> None:
        transfers.store(op, access, self.admit(op, access), self.window(op, access), data)

    def prefetch(self, op: Operation, access: Access) -> None:
        self.admit(op, access)

    def update(self, op: Operation, access: Access, operands: Sequence[Value]) -> Value:
        """Apply `access.atomic` lane by lane, and return the old values."""
        return updates.update(op, access, self.admit(op, access), self.window(op, access), operands)

    def load_2d(self, op: Operation, access: Access, layout: Sequence[int]) -> Value:
        """`layout` gives each result lane's place in the block, counted row by row; one past it is zero."""
        return rows.load(op, access, self.admit(op, access), layout)

    def store_2d(self, op: Operation, access: Access, data: Value) -> None:
        """`data` holds the block row by row."""
        rows.store(op, access, self.admit(op, access), data)
