"""The options `--device` and `--list-devices`, which `esimd-lower` and `esimd-run` share."""

import argparse
import re
from collections.abc import Callable

from esimd_lower._genx.devices import DEVICES, Device, Feature, device_named


def device_argument(name: str) -> str:
    try:
        return device_named(name).name
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}; --list-devices shows them all") from None


def _has(feature: Feature) -> Callable[[Device], str]:
    return lambda device: "yes" if feature in device.features else "no"


def _other_names(device: Device) -> str:
    """Without those that only add a stepping, such as `-b0`, and IP versions."""
    names = (name for name in device.aliases.split() if not re.search(r"-[abc]\d\b|\.", name))
    return ", ".join(name for name in names if name != device.name)


_COLUMNS: dict[str, Callable[[Device], object]] = {
    "Device": lambda device: device.name,
    "Register bytes": lambda device: device.register_bytes,
    "SLM KiB": lambda device: device.slm_bytes >> 10,
    "Largest group": lambda device: "{} / {}".format(*device.esimd_group_sizes),
    "DPAS columns": lambda device: device.dpas_columns or "none",
    "LSC": _has(Feature.LSC),
    "2D blocks": _has(Feature.BLOCK_2D),
    "Named barriers": lambda device: device.named_barriers,
    "fp64": _has(Feature.DOUBLE),
    "Other names": _other_names,
}


def device_table() -> str:
    """In Markdown, as docs/devices.md has it."""
    rows = [
        list(_COLUMNS),
        *([str(cell(device)) for cell in _COLUMNS.values()] for device in DEVICES.values()),
    ]
    widths = [*(max(map(len, column)) for column in list(zip(*rows, strict=True))[:-1]), 3]
    rows.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)
