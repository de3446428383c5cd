"""Loading the OpenCL CPU runtime into this process."""

import ctypes
import functools
import os
import tempfile
from pathlib import Path

import pyopencl

from esimd_lower._errors import LoweringError
from esimd_lower._tools import toolchain

_CXX_LIBRARY, _CXX_ALIAS = "libstdc++.so.6", "libstdc++.so.E"  # of one length
_TBB = "libtbb.so.12"


@functools.cache
def load_runtime() -> ctypes.CDLL:
    try:
        return _load(toolchain.cpu_runtime())
    except OSError as error:
        note = f"start Python with LD_LIBRARY_PATH={toolchain.dpcpp_root() / 'lib'}"
        raise LoweringError(f"cannot load the OpenCL CPU runtime: {error}", note=note) from None


@functools.cache
def cpu_device() -> pyopencl.Device:
    """The device of DPC++'s CPU runtime, whether or not the OpenCL loader knows of that runtime."""
    runtime = load_runtime()
    runtime.clGetExtensionFunctionAddress.restype = ctypes.c_void_p
    prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.c_void_p, ctypes.c_void_p)
    list_platforms = prototype(runtime.clGetExtensionFunctionAddress(b"clIcdGetPlatformIDsKHR"))
    platform = ctypes.c_void_p()
    if list_platforms(1, ctypes.byref(platform), None) != 0 or not platform.value:
        raise LoweringError(f"the OpenCL CPU runtime {toolchain.cpu_runtime()} offers no platform")
    return pyopencl.Platform.from_int_ptr(platform.value).get_devices()[0]


def _load(runtime: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(os.fspath(runtime))
    except OSError as error:
        if _CXX_LIBRARY not in str(error):
            raise
    _load_tbb_with_its_own_cxx_library(toolchain.dpcpp_root() / "lib")
    return ctypes.CDLL(os.fspath(runtime))


def _load_tbb_with_its_own_cxx_library(libraries: Path) -> None:
    """The runtime's TBB may need a newer libstdc++ than the system's, which NumPy has loaded by now.
    A process has one library of each name, so load a copy of TBB that asks for DPC++'s by another."""
    with tempfile.TemporaryDirectory(prefix="esimd-tbb-") as folder:
        Path(folder, _CXX_ALIAS).symlink_to(libraries / _CXX_LIBRARY)
        copy, original = Path(folder, _TBB), (libraries / _TBB).read_bytes()
        copy.write_bytes(original.replace(f"{_CXX_LIBRARY}\0".encode(), f"{_CXX_ALIAS}\0".encode()))
        ctypes.CDLL(os.fspath(copy))  # its search path is its own folder
