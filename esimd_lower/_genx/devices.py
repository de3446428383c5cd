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
    family: str
    """The names that icpx and ocloc give to its members. The CPU answers as the first."""
    ip_version: int
    """SYCL derives the architecture from it."""
    pci_id: int
    slm_bytes: int
    """The most that one work-group can have. For dg2, ocloc accepts more than the driver offers."""
    named_barriers: int
    register_bytes: int
    features: frozenset[Feature]

    @property
    def target(self) -> str:
        """As in `-fsycl-targets`."""
        return f"intel_gpu_{self.family.split()[0]}"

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
_DG2 = _XE_HPG | {Feature.DPASW, Feature.LEGACY_FLOAT_ADD}
_TGLLP_FAMILY = "tgllp tgl rkl adl_s adl_p adl_n rpl_s dg1"
_DG2_FAMILY = "acm_g10 acm_g11 acm_g12 dg2 dg2_g10 dg2_g11 dg2_g12 ats_m150 ats_m75"

DEVICES = {
    device.name: device
    for device in (
        Device("tgllp", _TGLLP_FAMILY, 0x03000000, 0x9A49, 64 << 10, 0, 32, frozenset()),
        Device("dg2", _DG2_FAMILY, 0x030DC008, 0x56A0, 64 << 10, 0, 32, _DG2),
        Device("pvc", "pvc", 0x030F0007, 0x0BD5, 128 << 10, 32, 64, _XE_HPC | {Feature.LEGACY_FLOAT_ADD}),
        Device("bmg", "bmg_g21 bmg_g31 bmg", 0x05004004, 0xE20B, 128 << 10, 32, 64, _XE_HPC),
    )
}
DEFAULT_DEVICE = "dg2"
"""What the CPU answers as when no device is named."""
