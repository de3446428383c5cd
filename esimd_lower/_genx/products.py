"""Intel's published figures for one product of each device. Those of other devices are not public."""

from typing import NamedTuple

from esimd_lower._genx.devices import Device


class Product(NamedTuple):
    name: str
    megahertz: int
    gigabytes_per_second: int
    """Of its memory. For an integrated GPU, of the fastest that its processor takes."""
    cache_kib: int
    memory_gib: int = 0
    """Zero if it shares the host's."""


_PRODUCTS = {
    "tgllp": Product("Iris Xe of a Core i7-1185G7", 1350, 68, 3840),
    "adl-p": Product("Iris Xe of a Core i7-1280P", 1450, 83, 3840),
    "dg1": Product("Iris Xe MAX", 1650, 68, 16 << 10, 4),
    "dg2": Product("Arc A770", 2100, 560, 16 << 10, 16),
    "acm-g11": Product("Arc A380", 2000, 186, 4 << 10, 6),
    "acm-g12": Product("Arc Pro A60", 2050, 384, 8 << 10, 12),
    "pvc": Product("stack of a Data Center GPU Max 1550", 1600, 1638, 204 << 10, 64),
    "mtl": Product("Graphics of a Core Ultra 7 165U", 2000, 120, 4 << 10),
    "mtl-h": Product("Arc of a Core Ultra 9 185H", 2350, 120, 4 << 10),
    "arl-h": Product("Arc 140T", 2350, 134, 8 << 10),
    "bmg": Product("Arc B580", 2670, 456, 18 << 10, 12),
    "bmg-g31": Product("Arc Pro B70", 2800, 608, 24 << 10, 32),
    "lnl": Product("Arc 140V", 2050, 137, 8 << 10),
    "ptl": Product("Arc B390", 2500, 154, 16 << 10),
}


def product_of(device: Device) -> Product | None:
    return _PRODUCTS.get(device.family)
