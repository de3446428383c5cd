"""The environment in which a program's OpenCL calls go through the layer to the CPU runtime."""

import functools
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from esimd_lower._cpu.libraries import search_path
from esimd_lower._cpu.options import Options
from esimd_lower._genx.devices import DEFAULT_DEVICE, device_named
from esimd_lower._tools import toolchain
from esimd_lower._tools.files import plain_path

_RUNTIME_SLM_BYTES = 256 << 10
"""What the CPU runtime gives an ordinary kernel, unless it is told otherwise."""


@functools.cache
def _selector(given: str) -> str:
    """The user's, with the one device that there is in the place of Level Zero's and of the CPU."""
    chosen = re.sub(r"(?i)(^|;)\s*level_zero:", r"\1opencl:", given)
    chosen = re.sub(r"(?i)((?:^|;)[^!;]*[:,])cpu\b", r"\1gpu", chosen)
    if chosen != given:
        lack = "Level Zero, only OpenCL" if "level_zero" in given.lower() else "CPU device, only a GPU"
        print(f"esimd-run: there is no {lack}: ONEAPI_DEVICE_SELECTOR is now '{chosen}'", file=sys.stderr)
    return chosen or "opencl:*"


def environment(
    command: Sequence[str],
    layer: Path,
    server: str,
    findings: Path,
    options: Options,
    seed: int | None = None,
) -> dict[str, str]:
    """`dispatch.c` reads the variables whose names start with `ESIMD_RUN_`."""
    runtime = os.fspath(toolchain.cpu_runtime())
    gpu = device_named(options.device or DEFAULT_DEVICE)

    def listing_layer(variable: str, is_wanted: bool = True) -> str:
        """An esimd-run inside another replaces the outer one's layer."""
        others = [path for path in os.environ.get(variable, "").split(":") if Path(path).name != layer.name]
        return ":".join(filter(None, [*others, *[f"{plain_path(layer.parent)}/{layer.name}"] * is_wanted]))

    is_preloaded = bool(options.check or options.device)  # see checks/host/preloaded.c and opencl/device.c
    preloading = {
        "LD_PRELOAD": listing_layer("LD_PRELOAD", is_preloaded),
        "ASAN_OPTIONS": f"verify_asan_link_order=0:{os.environ.get('ASAN_OPTIONS', '')}",
    }
    inherited = os.environ | (preloading if is_preloaded or "LD_PRELOAD" in os.environ else {})
    if options.device and gpu.slm_bytes > _RUNTIME_SLM_BYTES:
        inherited["CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE"] = f"{gpu.slm_bytes >> 10}KB"
    return inherited | {
        "ESIMD_RUN_FINDINGS": os.fspath(findings),
        "ESIMD_RUN_OPTIONS": options.encode(),
        "ESIMD_RUN_SEED": "" if seed is None else str(seed),
        "ESIMD_RUN_SERVER": server,
        "OPENCL_LAYERS": listing_layer("OPENCL_LAYERS"),
        # The CPU runtime alone, even beside a real GPU. The two OpenCL loaders each have their variable.
        "OCL_ICD_VENDORS": runtime,
        "OCL_ICD_FILENAMES": runtime,
        "ONEAPI_DEVICE_SELECTOR": _selector(os.environ.get("ONEAPI_DEVICE_SELECTOR", "")),
        "ZE_ENABLE_ALT_DRIVERS": os.devnull,  # or `*:gpu` could find a real GPU
        # SYCL would store and reload machine code without the description that the layer needs with it.
        "SYCL_CACHE_PERSISTENT": "0",
        "LD_LIBRARY_PATH": search_path(command),
    }
