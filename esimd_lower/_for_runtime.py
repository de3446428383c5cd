"""What `esimd_runtime` needs besides the public API. It may import no other private module."""

import importlib
from typing import TYPE_CHECKING

from esimd_lower._commands.entry import run_command as run_command
from esimd_lower._driver.dependencies import read_rule as read_rule
from esimd_lower._driver.properties import Properties as Properties
from esimd_lower._findings.finding import Finding as Finding
from esimd_lower._findings.finding import KernelError as KernelError
from esimd_lower._findings.kinds import KINDS as KINDS
from esimd_lower._findings.outcome import Outcome as Outcome
from esimd_lower._findings.outcome import is_withheld as is_withheld
from esimd_lower._findings.report import summary as summary
from esimd_lower._findings.suppressions import Suppression as Suppression
from esimd_lower._findings.suppressions import from_tables as from_tables
from esimd_lower._findings.suppressions import read_suppressions as read_suppressions
from esimd_lower._genx.devices import device_named as device_named
from esimd_lower._gpu import registers as registers
from esimd_lower._gpu.spirv_words import with_language as with_language
from esimd_lower._native.abi import Check as Check
from esimd_lower._native.abi import Mode as Mode
from esimd_lower._tools.cache import cached as cached
from esimd_lower._tools.cache import key as key
from esimd_lower._tools.files import decode_text as decode_text
from esimd_lower._tools.files import locked as locked
from esimd_lower._tools.files import read_bytes as read_bytes
from esimd_lower._tools.files import write_if_changed as write_if_changed
from esimd_lower._tools.process import run as run
from esimd_lower._tools.slots import cores as cores
from esimd_lower._tools.toolchain import dpcpp_root as dpcpp_root
from esimd_lower._tools.toolchain import icpx as icpx
from esimd_lower._tools.toolchain import identity as identity

# These load LLVM or OpenCL, which reading an integration header does not need, so they load on first use.
_ON_FIRST_USE = {
    "_cpu.in_process": ("Layer", "outer_run"),
    "_cpu.launch": ("CpuProgram", "cpu_device"),
    "_cpu.namesakes": ("clashes",),
    "_driver.command_key": ("command_key", "file_key"),
    "_driver.device_only": ("Compiled", "Image", "compile_source"),
    "_ir.names": ("readable",),
}

if TYPE_CHECKING:
    from esimd_lower._cpu.in_process import Layer as Layer
    from esimd_lower._cpu.in_process import outer_run as outer_run
    from esimd_lower._cpu.launch import CpuProgram as CpuProgram
    from esimd_lower._cpu.launch import cpu_device as cpu_device
    from esimd_lower._cpu.namesakes import clashes as clashes
    from esimd_lower._driver.command_key import command_key as command_key
    from esimd_lower._driver.command_key import file_key as file_key
    from esimd_lower._driver.declarations import CppType as CppType
    from esimd_lower._driver.declarations import Declaration as Declaration
    from esimd_lower._driver.device_only import Compiled as Compiled
    from esimd_lower._driver.device_only import Image as Image
    from esimd_lower._driver.device_only import compile_source as compile_source
    from esimd_lower._ir.names import readable as readable
else:

    def __getattr__(name: str) -> object:
        for module, names in _ON_FIRST_USE.items():
            if name in names:
                return getattr(importlib.import_module(f"esimd_lower.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
