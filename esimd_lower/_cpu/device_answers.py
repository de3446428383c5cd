"""What the CPU answers as an Intel GPU. Without `--device` nothing is refused, so its limits stay its own."""

import re
import struct

from esimd_lower._cpu.options import Options
from esimd_lower._genx.devices import DEFAULT_DEVICE, Feature, device_named
from esimd_lower._native.abi import SLM_WINDOW
from esimd_lower._tools import cache

# OpenCL's `CL_DEVICE_...` and `CL_DRIVER_VERSION`
_TYPE, _COMPUTE_UNITS, _GROUP_SIZE, _ITEM_SIZES, _LOCAL_MEMORY = 0x1000, 0x1002, 0x1004, 0x1005, 0x1023
_NAME, _DRIVER, _DOUBLE, _UNIFIED_MEMORY = 0x102B, 0x102D, 0x1032, 0x1035
_SUB_GROUP_SIZES, _SYSTEM_ALLOCATIONS = 0x4108, 0x4194
_IP_VERSION, _ID, _SLICES, _SUB_SLICES, _EUS, _THREADS, _FEATURES = range(0x4250, 0x4257)
_GPU, _DP4A, _DPAS = 4, 1, 2
_DRIVER_VERSION = b"26.27.39122"  # SYCL drops a GPU whose version is not written as the GPU drivers' are


def _uint(number: int) -> bytes:
    return struct.pack("I", number)


def _longs(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}Q", *numbers)


def device_answers(options: Options) -> dict[int, bytes]:
    gpu = device_named(options.device or DEFAULT_DEVICE)
    processor = b"".join(re.findall(rb"model name\s*: (.*)", cache.processor()))
    answers = {
        _TYPE: _longs(_GPU),
        _NAME: b"CPU standing in for %s (%s)\0" % (gpu.name.encode(), processor),
        _DRIVER: _DRIVER_VERSION + b"\0",
        _IP_VERSION: _uint(gpu.ip_version),
        _ID: _uint(gpu.pci_id),
        _SYSTEM_ALLOCATIONS: _longs(0),
        # Libraries that generate their own machine code shape it by these.
        _COMPUTE_UNITS: _uint(gpu.eus),
        _SLICES: _uint(1),
        _SUB_SLICES: _uint(gpu.eus // gpu.eus_per_sub_slice),
        _EUS: _uint(gpu.eus_per_sub_slice),
        _THREADS: _uint(gpu.threads_per_eu),
        _FEATURES: _longs(_DP4A | _DPAS * (Feature.DPAS in gpu.features)),
    }
    if options.check:  # or SYCL would run buffers in the host's arrays, which lack a GPU's alignment
        answers[_UNIFIED_MEMORY] = _uint(False)
    if options.device:
        answers[_LOCAL_MEMORY] = _longs(gpu.slm_bytes)
        answers[_GROUP_SIZE] = _longs(gpu.ordinary_group_size)
        answers[_ITEM_SIZES] = _longs(*[gpu.ordinary_group_size] * 3)
        answers[_SUB_GROUP_SIZES] = _longs(*gpu.sub_group_sizes)
    if options.device and Feature.DOUBLE not in gpu.features:
        answers[_DOUBLE] = _longs(0)
    return answers


def limits(options: Options) -> dict[str, int]:
    """Members of `abi.KERNEL_FACTS`, for an ordinary kernel."""
    if not options.device:
        return {"largest_group": 0, "slm_limit": SLM_WINDOW}
    gpu = device_named(options.device)
    return {"largest_group": gpu.ordinary_group_size, "slm_limit": gpu.slm_bytes}
