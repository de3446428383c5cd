"""One module for each check. Each has its C in `_native/checks/`."""

from esimd_lower._checks.instrument import Instrument
from esimd_lower._checks.instruments.alignment import Alignment
from esimd_lower._checks.instruments.bounds import Bounds
from esimd_lower._checks.instruments.footprints import Footprints
from esimd_lower._checks.instruments.named_barriers import NamedBarriers
from esimd_lower._checks.instruments.numbers import Numbers
from esimd_lower._checks.instruments.races import Races
from esimd_lower._checks.instruments.regions import Regions
from esimd_lower._checks.instruments.surfaces_2d import Surfaces2D
from esimd_lower._checks.instruments.undefined import Undefined
from esimd_lower._checks.instruments.wrapping import Wrapping
from esimd_lower._native.abi import Check

INSTRUMENTS: dict[type[Instrument], Check] = {
    Surfaces2D: Check.MEMORY,
    Wrapping: Check.MEMORY,
    Bounds: Check.MEMORY,
    Alignment: Check.MEMORY,
    Regions: Check.MEMORY,
    NamedBarriers: Check.MEMORY,
    Races: Check.RACES,
    Footprints: Check.RACES,
    Undefined: Check.UNINIT,
    Numbers: Check.NAN,
}
"""With the option that turns each on. A lane that one of them withholds is not shown to the later ones."""
