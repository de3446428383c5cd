"""What the passes of a translation work on: one kernel, and all that it calls."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from esimd_lower._checks.extents import Root
from esimd_lower._checks.sites import Sites
from esimd_lower._cpu import image
from esimd_lower._cpu.options import Options
from esimd_lower._cpu.sub_group_size import COMMON, LARGEST
from esimd_lower._genx.decoders.groups import STEP, SUB_GROUP
from esimd_lower._ir import Emitter, Function, Instruction, Listing, Module
from esimd_lower._ir.emitter import is_helper
from esimd_lower._native.abi import Check, Trait, Way

_OF_SUB_GROUPS = ("__spirv_Subgroup", "__spirv_BuiltInSubgroup", "NumSubgroups", "llvm.experimental.matrix")


@dataclass
class Translation:
    module: Module
    symbol: str
    options: Options
    traits: Trait = field(default_factory=lambda: Trait(0))
    slm_bytes: int = 0
    """Without local accessors."""
    sites: Sites = field(default_factory=Sites)
    roots: list[Root] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    """The shared ones that it uses, in the order of `launch.variables`."""
    way: Way = Way.IR
    obstacle: str = ""
    """Why `--compare` leaves it alone."""
    group_variables: dict[str, int] = field(default_factory=dict)
    """Their offsets in SLM."""
    ask_compiler: Callable[[], int] = lambda: COMMON
    """For the size of its sub-groups."""

    @functools.cached_property
    def sub_group_size(self) -> int:
        """The GPU's compiler takes long, so it is asked only if the answer can show."""
        if required := image.sub_group_size(self.kernel):
            return required
        names = [
            name for name in self.listing.functions if STEP not in name or self.options.check & Check.RACES
        ]
        calls = (
            call
            for function in self.listing.definitions()
            for call in function.calls(
                {name for name in names if "__spirv_Group" in name or "ControlBarrier" in name}
            )
        )
        shows = any(word in name for name in names for word in _OF_SUB_GROUPS) or any(
            call.operands[0].integer == SUB_GROUP for call in calls
        )
        return self.ask_compiler() if shows else LARGEST

    @property
    def listing(self) -> Listing:
        return self.module.listing

    @property
    def has_fixed_slm(self) -> bool:
        return not self.traits & Trait.SIZES_SLM

    @property
    def kernel(self) -> Function:
        return self.listing.functions[self.symbol]

    def functions(self) -> list[Function]:
        """The program's own, as opposed to the helpers that passes have emitted."""
        return [function for function in self.listing.definitions() if not is_helper(function)]

    def having(self, *operations: str) -> Iterator[tuple[Emitter, Instruction]]:
        """Their instructions with these opcodes or stems, each with an emitter in front of it."""
        for function in self.functions():
            yield from ((Emitter(before=item), item) for item in function.having(*operations))
