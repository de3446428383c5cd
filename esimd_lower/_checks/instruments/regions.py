from esimd_lower._checks.instrument import Instrument
from esimd_lower._checks.subject import Step
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Value
from esimd_lower._native import abi
from esimd_lower._semantics import regions, state


class Regions(Instrument):
    """A region must stay inside its vector. Most plainly do, and need no code."""

    def before_region(self, step: Step, region: Region) -> None:
        known = region.known_indices()
        if known is None or not 0 <= min(known) <= max(known) < region.vector.lanes:
            step.emit.call_helper(_check, region, step.site)


def _check(emit: Emitter, region: Region, site: Value) -> None:
    indices, vector = regions.indices(emit, region), region.vector
    outside = emit.and_(regions.enabled_lanes(emit, region), emit.compare(indices, ">=", vector.lanes))
    with emit.only_if(emit.any(outside), is_likely=False):
        kind = abi.AccessKind.WRITE if region.values else abi.AccessKind.READ
        numbers = int(kind), region.lanes, vector.bits // 8, vector.lanes
        state.call_layer(emit, abi.REPORT_REGION, site, *numbers, emit.spill(indices), emit.spill(outside))
