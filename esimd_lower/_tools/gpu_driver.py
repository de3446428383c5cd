"""Intel's real GPU driver, in its mode without hardware.

It builds SPIR-V, binds arguments, and accepts or rejects launches as on a GPU. No kernel executes.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from esimd_lower._tools import toolchain
from esimd_lower._tools.toolchain import LIBRARIES, loader

FAMILIES = ("tgllp", "dg2", "pvc", "mtl-h", "arl-h", "bmg", "lnl-m", "ptl-h")

_SETTINGS = {
    "NEOReadDebugKeys": "1",
    "SetCommandStreamReceiver": "5",  # never 2 or 4, which connect to a simulator over the network
    "UseAubStream": "0",
    "UseExternalAllocatorForSshAndDsh": "0",
    "UseBindlessMode": "0",
    "NEO_CACHE_PERSISTENT": "0",
    "EnableLocalMemory": "0",  # or buffers hang on bmg
}


def on_driver(
    command: Sequence[str | Path], family: str, interface: Literal["opencl", "level_zero"]
) -> tuple[list[str | Path], dict[str, str]]:
    """The command line and the environment in which a program finds that GPU, and no other device."""
    root = toolchain.gpu_driver().parents[len(Path(LIBRARIES).parts)]
    variables = {
        "ProductFamilyOverride": family,
        "HardwareInfoOverride": "1x6x16" if family == "tgllp" else "1x4x16",  # slices, sub-slices and EUs
        "OCL_ICD_VENDORS": os.fspath(root / "vendors"),
        "ZE_ENABLE_ALT_DRIVERS": os.fspath(toolchain.gpu_driver()),
        "SYCL_UR_USE_LEVEL_ZERO_V2": "0",  # the newer adapter needs hardware
        "ONEAPI_DEVICE_SELECTOR": f"{interface}:gpu",
    }
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("OCL_ICD_FILENAMES", "OPENCL_LAYERS")
    }
    return [*loader(root, toolchain.dpcpp_root() / "lib"), *command], inherited | _SETTINGS | variables
