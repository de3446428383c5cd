"""The environment in which a program's OpenCL calls go through the layer to the CPU runtime."""

import contextlib
import functools
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from esimd_lower._cpu.libraries import search_path
from esimd_lower._cpu.options import Options
from esimd_lower._genx.devices import DEFAULT_DEVICE, Feature, device_named
from esimd_lower._native.abi import Mode
from esimd_lower._tools import cache, toolchain
from esimd_lower._tools.files import plain_path

TRANSLATIONS = "translations"
"""Their kind in the cache."""


@functools.cache
def translator_identity() -> str:
    """Changes with whatever could change a translation, the kind of processor included."""
    tools = map(toolchain.identity, (toolchain.dpcpp_tool("llvm-spirv"), toolchain.cpu_runtime()))
    return cache.key(cache.source_identity(), *tools, cache.processor())[:24]


_RUNTIME_SLM_BYTES = 256 << 10
"""What the CPU runtime gives an ordinary kernel, unless it is told otherwise."""


def cache_prefix(options: Options) -> str:
    """The folder and the start of each entry's name; empty if nothing is to be cached."""
    identity = translator_identity()
    if options.mode is not Mode.IR:
        identity = cache.key(identity, toolchain.back_end_identity())[: len(identity)]
    with contextlib.suppress(OSError):  # a cache that cannot be used only costs time
        return "" if options.is_watched else f"{cache.folder(TRANSLATIONS)}/{identity}-"
    return ""


def environment(
    command: Sequence[str], layer: Path, findings: Path, options: Options, seed: int | None = None
) -> dict[str, str]:
    """`dispatch.c` reads the variables whose names start with `ESIMD_RUN_`."""
    runtime = os.fspath(toolchain.cpu_runtime())
    gpu = device_named(options.device or DEFAULT_DEVICE)
    sizes = (gpu.sub_group_sizes[0], *gpu.esimd_group_sizes, gpu.ordinary_group_size)
    has = (int(feature in gpu.features) for feature in (Feature.DOUBLE, Feature.DPAS))
    units = (gpu.eus, gpu.eus_per_sub_slice, gpu.threads_per_eu)
    facts = (gpu.name, gpu.ip_version, gpu.pci_id, gpu.slm_bytes, *has, *units, *sizes)

    def listing_layer(variable: str, is_wanted: bool = True) -> str:
        """An esimd-run inside another replaces the outer one's layer."""
        others = [path for path in os.environ.get(variable, "").split(":") if Path(path).name != layer.name]
        return ":".join(filter(None, [*others, *[f"{plain_path(layer.parent)}/{layer.name}"] * is_wanted]))

    preloading = {  # see checks/preloaded.c
        "LD_PRELOAD": listing_layer("LD_PRELOAD", bool(options.check)),
        "ASAN_OPTIONS": f"verify_asan_link_order=0:{os.environ.get('ASAN_OPTIONS', '')}",
    }
    inherited = os.environ | (preloading if options.check or "LD_PRELOAD" in os.environ else {})
    if options.device and gpu.slm_bytes > _RUNTIME_SLM_BYTES:
        inherited["CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE"] = f"{gpu.slm_bytes >> 10}KB"
    return inherited | {
        "ESIMD_RUN_CACHE": cache_prefix(options),
        "ESIMD_RUN_CHECK": str(int(options.check)),
        "ESIMD_RUN_DEBUG": "1" * options.debug,
        "ESIMD_RUN_DEVICE": options.device or "",
        "ESIMD_RUN_FINDINGS": os.fspath(findings),
        "ESIMD_RUN_GPU": " ".join(map(str, facts)),
        "ESIMD_RUN_MODE": str(int(options.mode)),
        "ESIMD_RUN_OPTIONS": options.encode(),
        "ESIMD_RUN_PYTHON": sys.executable,
        "ESIMD_RUN_SEED": "" if seed is None else str(seed),
        "ESIMD_RUN_STANDBY": "",
        "OPENCL_LAYERS": listing_layer("OPENCL_LAYERS"),
        # The CPU runtime alone, even beside a real GPU. The two OpenCL loaders each have their variable.
        "OCL_ICD_VENDORS": runtime,
        "OCL_ICD_FILENAMES": runtime,
        "ONEAPI_DEVICE_SELECTOR": "opencl:*",
        # SYCL would store and reload machine code without the description that the layer needs with it.
        "SYCL_CACHE_PERSISTENT": "0",
        "LD_LIBRARY_PATH": search_path(command),
    }
