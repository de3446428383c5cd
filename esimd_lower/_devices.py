"""The GPUs that can be named, and what each can do."""

import enum
from typing import NamedTuple


class Feature(enum.Enum):
    LSC = "load/store cache (LSC) messages"
    DPAS = "DPAS"
    DPASW = "dpasw"
    BLOCK_2D = "2D block messages"
    NAMED_BARRIERS = "named barriers"
    DOUBLE = "double precision"
    LEGACY_FLOAT_ADD = "atomic float addition outside LSC"
    TF32 = "tf32 conversion"
    STOCHASTIC_ROUNDING = "stochastic rounding"
    ROTATE_64 = "64-bit rotation"


class Device(NamedTuple):
    name: str
    slm_bytes: int
    """The most that one work-group can have. For dg2, ocloc accepts more than the driver offers."""
    named_barriers: int
    features: frozenset[Feature]

    def slm_problem(self, size: int) -> str | None:
        if size <= self.slm_bytes:
            return None
        return f"{size} bytes of SLM are requested, but {self.name} has {self.slm_bytes} per work-group"


_XE_HPG = frozenset({Feature.LSC, Feature.DPAS})
_XE_HPC = _XE_HPG | {
    Feature.BLOCK_2D,
    Feature.NAMED_BARRIERS,
    Feature.DOUBLE,
    Feature.TF32,
    Feature.ROTATE_64,
    Feature.STOCHASTIC_ROUNDING,
}

DEVICES = {
    device.name: device
    for device in (
        Device("tgllp", 64 << 10, 0, frozenset()),
        Device("dg2", 64 << 10, 0, _XE_HPG | {Feature.DPASW, Feature.LEGACY_FLOAT_ADD}),
        Device("pvc", 128 << 10, 32, _XE_HPC | {Feature.LEGACY_FLOAT_ADD}),
        Device("bmg", 128 << 10, 32, _XE_HPC),
    )
}
