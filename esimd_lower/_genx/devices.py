"""The GPUs that can be named, and what each can do.

The facts are from Intel's back end (GenX.td) and driver. Tests compare them with ocloc and with the driver.
"""

import enum
from typing import Any, NamedTuple

REGISTERS_PER_BLOCK = 8
"""The most that one block message carries."""


class Feature(enum.Enum):
    LSC = "load/store cache (LSC) messages"
    LSC_32_LANES = "LSC messages of 32 lanes"
    LEGACY_PORTS = "the legacy data ports"
    RAW_SENDS = "raw sends with 32-bit descriptors"
    SEND_OFFSETS = "offsets in the extended descriptor"
    DPAS = "DPAS"
    DPASW = "dpasw"
    SHORT_SUMS = "16-bit sums in DPAS"
    MIXED_INTEGERS = "DPAS of 2-bit integers, or of integers of two widths"
    BLOCK_2D = "2D block messages"
    NAMED_BARRIERS = "named barriers"
    DOUBLE = "double precision"
    LEGACY_FLOAT_ADD = "atomic float addition outside LSC"
    SLM_ATOMICS_64 = "64-bit atomics on SLM"
    TF32 = "tf32"
    STOCHASTIC_ROUNDING = "stochastic rounding"
    INTEGERS_64 = "64-bit integer arithmetic that is not emulated"
    ROTATE_64 = "64-bit rotation"
    FP8 = "conversion of 8-bit floats"
    MICROSCALING = "8-bit and 4-bit floats in DPAS, block scaling and 4-bit conversion"


class Device(NamedTuple):
    name: str
    aliases: str
    """Those of icpx, ocloc and the shops, and further IP versions. SYCL knows it by the first."""
    steppings: str
    """Earlier ones, by name and by IP version, for which ocloc builds other binaries."""
    ip: str
    """The version from which SYCL derives the architecture."""
    pci_id: int
    eus: int
    """Of the largest part, or of one stack of pvc. Those of parts that are not on sale are estimates."""
    slm_bytes: int
    """The most that one work-group can have. For dg2, ocloc accepts more than the driver offers."""
    register_bytes: int
    esimd_group_sizes: tuple[int, int]
    """The largest, with 128 and with 256 registers. Up to arl-h this assumes 16 EUs in a sub-slice."""
    ordinary_group_size: int
    """From bmg on, the driver without hardware states 2048, and then holds each kernel to this."""
    features: frozenset[Feature]

    @property
    def target(self) -> str:
        """As in `-fsycl-targets`."""
        return f"intel_gpu_{self.aliases.split()[0].replace('-', '_')}"

    @property
    def family(self) -> str:
        """Its name without a stepping."""
        return next(device.name for device in DEVICES.values() if device.pci_id == self.pci_id)

    @property
    def has_images(self) -> bool:
        return self.family not in ("pvc", "pvc-vg", "cri")

    @property
    def ip_version(self) -> int:
        architecture, release, revision = map(int, self.ip.split("."))
        return architecture << 22 | release << 14 | revision

    @property
    def eus_per_sub_slice(self) -> int:
        return 16 if self.register_bytes == 32 else 8

    @property
    def threads_per_eu(self) -> int:
        """The most, with the fewest registers."""
        if Feature.LSC not in self.features:
            return 7
        return 10 if Feature.FP8 in self.features and self.name != "cri" else 8

    @property
    def named_barriers(self) -> int:
        return 32 if Feature.NAMED_BARRIERS in self.features else 0

    @property
    def dpas_columns(self) -> int:
        """A row of the result fills one register."""
        return self.register_bytes // 4 if Feature.DPAS in self.features else 0

    @property
    def sub_group_sizes(self) -> tuple[int, ...]:
        return (8, 16, 32) if self.register_bytes == 32 else (16, 32)

    def slm_problem(self, size: int) -> str | None:
        if size <= self.slm_bytes:
            return None
        return f"{size} bytes of SLM are requested, but {self.name} has {self.slm_bytes} per work-group"


def _features(names: str) -> frozenset[Feature]:
    return frozenset(Feature[name] for name in names.split())


def _part(name: str, aliases: str, steppings: str, ip: str, pci_id: int, eus: int, *facts: Any) -> Device:
    slm_kib, *others = facts
    return Device(name, aliases, steppings, ip, pci_id, eus, slm_kib << 10, *others)


_LPG = _features("LSC RAW_SENDS LEGACY_PORTS LEGACY_FLOAT_ADD DOUBLE")
_DPAS = _features("DPAS MIXED_INTEGERS")
_WIDE = _features("LSC BLOCK_2D NAMED_BARRIERS DOUBLE TF32 STOCHASTIC_ROUNDING")
_WIDE |= _features("INTEGERS_64 ROTATE_64 SLM_ATOMICS_64 RAW_SENDS LSC_32_LANES")
_HPC = _WIDE | _DPAS | {Feature.SHORT_SUMS}
_XE2 = _HPC | {Feature.SEND_OFFSETS}
_XE3P = _XE2 - _features("MIXED_INTEGERS RAW_SENDS") | _features("FP8 MICROSCALING")

# SLM in KiB, a register's bytes, the largest ESIMD groups, the largest ordinary group, and features.
_TGLLP = (64, 32, (112, 112), 512, _features("RAW_SENDS LEGACY_PORTS"))
_DG2 = (64, 32, (128, 64), 1024, _LPG - {Feature.DOUBLE} | _DPAS | {Feature.DPASW})
_MTL = (64, 32, (128, 64), 1024, _LPG)
_ARL = (64, 32, (128, 64), 1024, _LPG | _DPAS | {Feature.DPASW})
_PVC = (128, 64, (128, 64), 1024, _HPC | _LPG)
_PVC_VG = (128, 64, (128, 64), 1024, _WIDE | _LPG)
_BMG = (128, 64, (64, 64), 1024, _XE2)
_PTL = (128, 64, (64, 32), 1024, _XE2 | {Feature.FP8})

# fmt: off
DEVICES = {device.name: device for device in (
    _part("tgllp", "tgllp tgl", "", "12.0.0", 0x9A49, 96, *_TGLLP),
    _part("rkl", "rkl", "", "12.1.0", 0x4C8A, 32, *_TGLLP),
    _part("adl-s", "adl-s rpl-s", "", "12.2.0", 0x4680, 32, *_TGLLP),
    _part("adl-p", "adl-p rpl-p", "", "12.3.0", 0x46A6, 96, *_TGLLP),
    _part("adl-n", "adl-n", "", "12.4.0", 0x46D0, 32, *_TGLLP),
    _part("dg1", "dg1", "", "12.10.0", 0x4905, 96, *_TGLLP),
    _part("dg2", "acm-g10 dg2-g10 dg2-g10-c0 ats-m150 a770 a750 a580 a770m a730m a550m flex170",
          "dg2-g10-a0 dg2-g10-a1 dg2-g10-b0 12.55.0 12.55.1 12.55.4", "12.55.8", 0x56A0, 512, *_DG2),
    _part("acm-g11", "acm-g11 dg2-g11 dg2-g11-b1 ats-m75 a380 a310 a370m a350m a40 a50 flex140",
          "dg2-g11-a0 dg2-g11-b0 12.56.0 12.56.4", "12.56.5", 0x56A5, 128, *_DG2),
    _part("acm-g12", "acm-g12 dg2-g12 dg2-g12-a0 a570m a530m a60", "", "12.57.0", 0x5696, 256, *_DG2),
    _part("pvc", "pvc pvc-xt-c0 max1100 max1550",
          "pvc-xl-a0 pvc-sdv pvc-xl-a0p pvc-xt-a0 pvc-xt-b0 pvc-xt-b1 "
          "12.60.0 12.60.1 12.60.3 12.60.5 12.60.6", "12.60.7", 0x0BD5, 512, *_PVC),
    _part("pvc-vg", "pvc-vg pvc-xt-c0-vg", "", "12.61.7", 0x0BD4, 512, *_PVC_VG),
    _part("mtl", "mtl-u mtl-m mtl-s mtl-u-b0 arl-u arl-s", "mtl-u-a0 12.70.0", "12.70.4", 0x7D45, 64, *_MTL),
    _part("mtl-h", "mtl-h mtl-p mtl-h-b0", "mtl-h-a0 12.71.0", "12.71.4", 0x7D55, 128, *_MTL),
    _part("arl-h", "arl-h arl-h-b0 arl 130t 140t", "arl-h-a0 12.74.0", "12.74.4", 0x7D51, 128, *_ARL),
    _part("bmg", "bmg-g21 bmg-g21-a0 bmg-g21-a1 bmg-g21-b0 b580 b570 b50 b60 20.1.0 20.1.1", "",
          "20.1.4", 0xE20B, 160, *_BMG),
    _part("bmg-g31", "bmg-g31 bmg-g31-a0 b65 b70", "", "20.2.0", 0xE223, 256, *_BMG),
    _part("lnl", "lnl-m lnl-b0 130v 140v", "lnl-a0 lnl-a1 20.4.0 20.4.1", "20.4.4", 0x64A0, 64, *_BMG),
    _part("ptl", "ptl-h ptl-h-b0 b370 b390", "ptl-h-a0 30.0.0", "30.0.4", 0xB080, 96, *_PTL),
    _part("ptl-u", "ptl-u ptl-u-a0 30.1.0", "", "30.1.1", 0xB090, 32, *_PTL),
    _part("wcl", "wcl wcl-a1 30.3.1", "wcl-a0", "30.3.0", 0xFD80, 16, *_PTL),
    _part("nvl-s", "nvl-s nvl-hx nvl-ul nvl-s-b0", "nvl-s-a0 30.4.0", "30.4.4", 0xD740, 16, *_PTL),
    _part("nvl-u", "nvl-u nvl-h nvl-u-b0", "nvl-u-a0 nvl-u-a1 30.5.0 30.5.1", "30.5.4", 0xD741, 32, *_PTL),
    _part("nvl-p", "nvl-p nvl-p-b0", "nvl-p-a0 35.10.0", "35.10.4", 0xD750, 96,
          192, 64, (64, 32), 1024, _XE3P),
    _part("cri", "cri cri-a0", "", "35.11.0", 0x674C, 256, 384, 64, (64, 64), 1024, _XE3P),
)}
# fmt: on
DEFAULT_DEVICE = "dg2"
"""What the CPU answers as when no device is named."""
EMULATING_DOUBLE = "+fp64"
"""After a name, if the driver is told to emulate doubles."""


def _plain(name: str) -> str:
    words = name.lower().replace("_", " ").replace("-", " ").replace(".", " ").split()
    kept = [word for word in words if word not in ("intel", "gpu", "arc", "pro")]
    return ".".join(kept) if all(map(str.isdecimal, kept)) else "".join(kept)


_BY_NAME = {
    _plain(name): device._replace(name=name) if name in device.steppings.split() else device
    for device in DEVICES.values()
    for name in (device.name, device.ip, *device.aliases.split(), *device.steppings.split())
}


def find_device(name: str) -> Device | None:
    """By any of its names, in any letter case: `acm-g10`, `intel_gpu_acm_g10`, `Arc A770` or `12.55.8`."""
    device = _BY_NAME.get(_plain(name.removesuffix(EMULATING_DOUBLE)))
    if device and name.endswith(EMULATING_DOUBLE):
        return device._replace(features=device.features | {Feature.DOUBLE})
    return device


def device_named(name: str) -> Device:
    if device := find_device(name):
        return device
    raise ValueError(f"unknown device {name!r}: choose from {', '.join(DEVICES)}, or another of their names")
