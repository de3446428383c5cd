"""Bind and launch SYCL kernels from Python."""

from esimd_lower import LoweringError
from esimd_lower._for_runtime import KernelError
from esimd_runtime._binder import Argument, bind
from esimd_runtime._header import KernelInfo, Parameter, read_header
from esimd_runtime._program import Kernel, Program, build
from esimd_runtime._values import Accessor, ArgumentError, Local, NdRange

__all__ = [
    "Accessor",
    "Argument",
    "ArgumentError",
    "Kernel",
    "KernelError",
    "KernelInfo",
    "Local",
    "LoweringError",
    "NdRange",
    "Parameter",
    "Program",
    "bind",
    "build",
    "read_header",
]
