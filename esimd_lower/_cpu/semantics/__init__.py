"""What each GenX intrinsic means on a CPU, as plain LLVM IR. Importing a family adds it to the table."""

from esimd_lower._cpu.semantics import (
    atomics,
    bitwise,
    blocks,
    blocks_2d,
    conversions,
    dpas,
    floats,
    gathers,
    integers,
    lsc,
    regions,
    rgba,
    work_items,
)
from esimd_lower._cpu.semantics.access import Access, Geometry, Kind, Region, Window
from esimd_lower._cpu.semantics.apply import apply_semantics
from esimd_lower._cpu.semantics.memory import Memory
from esimd_lower._cpu.semantics.refusals import REFUSED, refusal
from esimd_lower._cpu.semantics.rules import RULES, Operation
from esimd_lower._cpu.semantics.simt import LANE_ID, loop_over_lanes

FAMILIES = (
    regions,
    integers,
    bitwise,
    floats,
    conversions,
    dpas,
    blocks,
    gathers,
    rgba,
    lsc,
    blocks_2d,
    atomics,
    work_items,
)
SUPPORTED = frozenset({*RULES, LANE_ID})

__all__ = [
    "REFUSED",
    "SUPPORTED",
    "Access",
    "Geometry",
    "Kind",
    "Memory",
    "Operation",
    "Region",
    "Window",
    "apply_semantics",
    "loop_over_lanes",
    "refusal",
]
