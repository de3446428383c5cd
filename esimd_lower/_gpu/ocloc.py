"""Intel's GPU back end, and what can be read from the binaries that it builds."""

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esimd_lower._errors import LoweringError
from esimd_lower._gpu import spirv_words
from esimd_lower._tools import toolchain
from esimd_lower._tools.files import decode_output
from esimd_lower._tools.process import CrashError, run

VECTOR_OPTIONS = "-vc-codegen -disable-finalizer-msg"
# Without these, the back end cannot build an image in which scalar code calls vector code.
_MIXED_ENVIRONMENT = {"IGC_VCSaveStackCallLinkage": "1", "IGC_VCDirectCallsOnly": "1"}
# Not instructions: labels, comments, and the padding after a kernel's end.
INSTRUCTION = re.compile(r"^(?!\w+:|\s*(?://|illegal|$)).+", re.MULTILINE)


@dataclass(frozen=True)
class CompiledKernel:
    ze_info: dict[str, Any]
    """Its entry in the binary's `.ze_info` section."""
    assembly: str
    spill_bytes: int

    @property
    def instructions(self) -> int:
        return len(INSTRUCTION.findall(self.assembly))


def build(spirv: bytes, device: str, vector_kernels: bool = True) -> bytes:
    """One run builds either a module's ESIMD kernels or its ordinary ones."""
    return build_with(spirv, device, VECTOR_OPTIONS if vector_kernels else "")


def build_in(folder: str, spirv: bytes, device: str, options: str, variables: Mapping[str, str]) -> str:
    """Returns what the back end printed."""

    def build_part(part: bytes) -> None:
        with tempfile.TemporaryDirectory(prefix="esimd-") as other:
            _compile(other, part, device, options, variables)

    with explaining_crashes(spirv, build_part):
        return _compile(folder, spirv, device, options, variables)


@contextlib.contextmanager
def explaining_crashes(spirv: bytes, build_part: Callable[[bytes], object]) -> Iterator[None]:
    """If ocloc crashes on this module, the error names the kernel and says what to try."""
    try:
        yield
    except LoweringError as error:
        from esimd_lower._gpu import crashes  # which loads LLVM

        if crashes.is_crash(error):
            crashes.explain(error, spirv, build_part)
        raise


def _compile(folder: str, spirv: bytes, device: str, options: str, variables: Mapping[str, str]) -> str:
    Path(folder, "in.spv").write_bytes(spirv)
    command = [str(toolchain.ocloc()), "compile", "-q", "-spirv_input", "-file", "in.spv", "-device", device]
    command += ["-output", "out", "-output_no_suffix", *(["-options", options] * bool(options))]
    try:
        return decode_output(run(command, cwd=folder, env=variables, with_errors=True))
    except CrashError:  # ocloc 26.27 can crash as it exits, whatever the input
        return decode_output(run(command, cwd=folder, env=variables, with_errors=True))


def environment_for(spirv: bytes) -> dict[str, str]:
    return os.environ | (_MIXED_ENVIRONMENT if spirv_words.INVOKE_SIMD_NAME in spirv else {})


def build_with(spirv: bytes, device: str, options: str) -> bytes:
    """With the options that a program gives the driver."""
    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        build_in(folder, spirv, device, options, environment_for(spirv))
        return next(Path(folder).glob("out*")).read_bytes()


def disassemble(binary: bytes, device: str) -> dict[str, CompiledKernel]:
    from esimd_lower._xe.zebin import Zebin  # whose libraries take long to load

    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        Path(folder, "in.bin").write_bytes(binary)
        run([toolchain.ocloc(), "disasm", "-file", "in.bin", "-device", device, "-dump", "."], cwd=folder)
        return {
            name: CompiledKernel(
                kernel.description, Path(folder, f".text.{name}.asm").read_text(), kernel.spill_bytes
            )
            for name, kernel in Zebin(binary).kernels.items()
        }
