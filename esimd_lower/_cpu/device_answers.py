"""What the CPU answers as an Intel GPU. Without `--device` nothing is refused, so its limits stay its own.

test/gpu/test_driver.py holds these to the answers of Intel's driver.
"""

import os
import re
import struct

from esimd_lower._cpu.extensions import extensions_of
from esimd_lower._cpu.options import Options
from esimd_lower._genx.devices import DEFAULT_DEVICE, Device, Feature, device_named
from esimd_lower._genx.products import product_of
from esimd_lower._native.abi import SLM_WINDOW
from esimd_lower._tools import cache

_PARAMETER_BYTES = 2048
_STATEFUL_BYTES = (4 << 30) - (8 << 10)  # the most that a surface can hold
_IEEE, _ROUNDED_DIVISION = 63, 128  # CL_FP_...
_USM_ACCESS, _USM_ATOMICS = 1, 2
_GPU, _DP4A, _DPAS = 4, 1, 2
_UNIFIED_MEMORY = 0x1035

# The keys of all answers are OpenCL's `CL_DEVICE_...`.
Answers = dict[int, bytes]


def _uint(number: int) -> bytes:
    return struct.pack("I", number)


def _longs(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}Q", *numbers)


def _identity(gpu: Device) -> Answers:
    processor = b"".join(re.findall(rb"model name\s*: (.*)", cache.processor()))
    extensions = [name.encode() for name in extensions_of(gpu)]
    return {
        0x1000: _longs(_GPU),
        0x102B: b"CPU standing in for %s (%s)\0" % (gpu.name.encode(), processor),
        0x102D: b"26.27.039122\0",  # SYCL drops a GPU whose driver's version is not written like this
        0x102F: b"OpenCL 3.0 NEO \0",
        0x103D: b"OpenCL C 1.2 \0",
        0x1030: b" ".join(extensions) + b" \0",
        0x1060: b"".join(struct.pack("I64s", 1 << 22, name) for name in extensions),  # each as version 1.0
        0x106A: struct.pack("HH12x", 0x8086, gpu.pci_id),  # UUID
        0x4250: _uint(gpu.ip_version),
        0x4251: _uint(gpu.pci_id),
    }


def _shape(gpu: Device) -> Answers:
    """Libraries size their launches by these, and some their own machine code."""
    is_wide, has_double = gpu.register_bytes == 64, Feature.DOUBLE in gpu.features
    widths = [_uint(width) for width in (16, 8, 4, 1, 1, has_double, 8)]  # from char to double, and half
    answers = {
        **dict(zip((*range(0x1006, 0x100C), 0x1034), widths, strict=True)),  # preferred vectors
        **dict(zip(range(0x1036, 0x103D), widths, strict=True)),  # native ones
        0x1002: _uint(gpu.eus),
        0x4252: _uint(1),  # slices
        0x4253: _uint(gpu.eus // gpu.eus_per_sub_slice),
        0x4254: _uint(gpu.eus_per_sub_slice),
        0x4255: _uint(gpu.threads_per_eu),
        0x4256: _longs(_DP4A | _DPAS * (Feature.DPAS in gpu.features)),
        0x101B: _longs(_IEEE | _ROUNDED_DIVISION * (Feature.LSC in gpu.features)),  # float
        0x1032: _longs(_IEEE * has_double),
        0x1033: _longs(_IEEE),  # half
        0x101D: _uint(256 if Feature.SEND_OFFSETS in gpu.features else 64),  # a cache line
        0x1022: _uint(1),  # local memory is a memory of its own
        0x105A: _uint(64),  # the alignment of atomics in it
        0x105D: _uint(is_wide),  # sub-groups progress independently
        0x1067: _longs(32 if is_wide else 64),  # the preferred multiple of a group's size
        0x1049: _longs(4 << 20),  # printf's buffer
        0x4194: _longs(0),  # no kernel may use memory from `malloc`
    }
    if product := product_of(gpu):
        answers |= {0x100C: _uint(product.megahertz), 0x101E: _longs(product.cache_kib << 10)}
    return answers


def _memory_bytes(gpu: Device) -> int:
    product = product_of(gpu)
    return (product and product.memory_gib << 30) or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")


def _allocation_bytes(gpu: Device) -> int:
    return _memory_bytes(gpu) if gpu.register_bytes == 64 else min(_memory_bytes(gpu), _STATEFUL_BYTES)


def _stated_limits(gpu: Device) -> Answers:
    product, group = product_of(gpu), gpu.ordinary_group_size
    is_discrete = bool(product.memory_gib) if product else not gpu.has_images
    has_double, usm = Feature.DOUBLE in gpu.features, _USM_ACCESS | _USM_ATOMICS
    return {
        0x1004: _longs(group),
        0x1005: _longs(group, group, group),
        0x4108: _longs(*gpu.sub_group_sizes),
        0x105C: _uint(group // gpu.sub_group_sizes[0] * (2 if Feature.SEND_OFFSETS in gpu.features else 1)),
        0x1023: _longs(gpu.slm_bytes),
        0x101F: _longs(_memory_bytes(gpu)),
        **dict.fromkeys((0x1010, 0x1020, 0x1054), _longs(_allocation_bytes(gpu))),  # global and constant
        0x1017: _longs(_PARAMETER_BYTES),
        0x1021: _uint(8),  # constant arguments
        _UNIFIED_MEMORY: _uint(not is_discrete),
        0x4190: _longs(_USM_ACCESS if is_discrete and gpu.ip < "20" else usm),  # host USM
        0x4191: _longs(usm),
        0x4192: _longs(usm),
        0x4193: _longs(usm * (Feature.LSC in gpu.features)),  # shared among devices
        0x4232: _longs(0x70007 * has_double),  # atomic loads, sums and extremes of doubles
        0x4233: _longs(0x50005),  # and of halves, which have no sums
        0x1053: _longs(1),  # SVM is coarse-grained
        0x1029: _longs(1),  # no native kernels
        0x1048: _uint(1),  # the user synchronizes with other APIs
        # No sub-devices, queues on the device or pipes.
        **dict.fromkeys((0x1043, *range(0x104F, 0x1053), *range(0x1055, 0x1058), 0x1071), _uint(0)),
        **dict.fromkeys((0x1044, 0x1046, 0x104E, 0x1070), _longs(0)),
    }


def _image_limits(gpu: Device) -> Answers:
    is_old = Feature.LSC not in gpu.features
    side = 2048 if is_old else 16384
    counts = {0x1016: 1, 0x100E: 128, 0x100F: 128, 0x104C: 128, 0x1018: 16, 0x104B: 4}
    counts[0x104A] = 64 if is_old else 4  # the alignment of a pitch
    sizes = {0x1011: 16384, 0x1012: 16384, 0x1013: side, 0x1014: side, 0x1015: 2048, 0x1041: 2048}
    sizes[0x1040] = _allocation_bytes(gpu) // 16  # pixels of a buffer
    return {
        question: pack(number * gpu.has_images)
        for numbers, pack in ((counts, _uint), (sizes, _longs))
        for question, number in numbers.items()
    }


def device_answers(options: Options) -> Answers:
    gpu = device_named(options.device or DEFAULT_DEVICE)
    if options.device:
        answers = _identity(gpu) | _shape(gpu) | _stated_limits(gpu) | _image_limits(gpu)
    else:
        gpu = gpu._replace(features=gpu.features | {Feature.DOUBLE})
        answers = _identity(gpu) | _shape(gpu)
    if options.check:  # or SYCL would run buffers in the host's arrays, which lack a GPU's alignment
        answers[_UNIFIED_MEMORY] = _uint(False)
    return answers


def limits(options: Options) -> dict[str, int]:
    """Members of `abi.KERNEL_FACTS`, for an ordinary kernel."""
    if not options.device:
        return {"largest_group": 0, "slm_limit": SLM_WINDOW}
    gpu = device_named(options.device)
    return {"largest_group": gpu.ordinary_group_size, "slm_limit": gpu.slm_bytes}


def device_settings(options: Options) -> dict[str, int]:
    """Members of `abi.SETTINGS`. A limit of zero is none."""
    if not options.device:
        return {"allocation_limit": 0, "parameter_limit": 0, "eu_width": 8}
    gpu = device_named(options.device)
    return {
        "allocation_limit": _allocation_bytes(gpu),
        # With 64-byte registers, the driver builds and launches more than it states.
        "parameter_limit": _PARAMETER_BYTES * (gpu.register_bytes == 32),
        "eu_width": gpu.register_bytes // 4,
    }
