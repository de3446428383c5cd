"""What the passes of a translation work on."""

import json
import os
from dataclasses import dataclass, field

from esimd_lower._cpu.description import Description
from esimd_lower._cpu.request import Request
from esimd_lower._ir import Function, Instruction, Listing, Module, Value
from esimd_lower._ir.source import frames, user_frame


@dataclass
class Translation:
    module: Module
    request: Request
    description: Description = field(default_factory=Description)
    private_globals: list[str] = field(default_factory=list)
    """The variables of which each work-item has its own."""
    state_machines: set[str] = field(default_factory=set)
    """The kernels that have barriers."""

    @property
    def listing(self) -> Listing:
        return self.module.listing

    def kernels(self) -> list[Function]:
        """The ESIMD kernels that are not refused."""
        described = self.description.kernels.values()
        return [self.listing.functions[kernel.symbol] for kernel in described if not kernel.refusal]

    def functions(self) -> list[Function]:
        """Those kernels and all that they may call. The ordinary side of a mixed image is left out."""
        listing = self.listing
        reached = set(listing.reachable(kernel.name for kernel in self.kernels()))
        return [function for function in listing.definitions() if function.name in reached]

    def add_site(self, instruction: Instruction, **fields: object) -> Value:
        """Number a place in the source, for a finding to name. `fields` reach `Finding.site`."""
        chain = frames(self.listing.metadata, instruction.debug)
        frame = user_frame(chain)
        inlined = chain[: chain.index(frame)] if frame else []
        above = chain[chain.index(frame) + 1 :] if frame else []
        site = {
            "location": str(frame) if frame else None,
            "file": os.path.normpath(os.path.join(frame.directory, frame.file)) if frame else None,
            "line": frame.line if frame else None,
            "callers": [{"location": str(item)} for item in above if item.line and not item.in_library],
            "inlined": [{"function": item.function, "location": str(item)} for item in reversed(inlined)],
        }
        self.description.sites.append(json.dumps(site | fields))
        return Value("i32", str(len(self.description.sites) - 1))
