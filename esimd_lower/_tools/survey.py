"""What there is of the toolchain on this machine, with the remedy for what is missing."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools import process, toolchain
from esimd_lower._tools.files import decode_output

_OCLOC_VERSION = "26.27"


@dataclass(frozen=True)
class Part:
    name: str
    path: Path | None = None
    version: str | None = None
    problem: str | None = None
    """Why it cannot be used."""
    note: str | None = None
    """The remedy, or a caution."""


def survey() -> list[Part]:
    return [
        _examine("DPC++", toolchain.icpx, _reported_version, tested=toolchain.DPCPP_VERSION),
        _examine("CPU runtime", toolchain.cpu_runtime, _library_version),
        _examine("ocloc", toolchain.ocloc, _reported_version, tested=_OCLOC_VERSION),
        _examine("host g++", _host_compiler, _reported_version),
    ]


def toolchain_report() -> tuple[str, bool]:
    """A table of the parts, and whether all that the commands need can be used."""
    parts, driver = survey(), _examine("GPU driver", toolchain.gpu_driver, _library_version)
    lines = []
    for part in (*parts, driver):
        lines.append(f"{part.name:<12} {part.problem or f'{part.version:<14} {part.path}'}")
        if part.note:
            lines.append(f"{'':<12} note: {part.note}")
    return "\n".join(lines), not any(part.problem for part in parts)


def _examine(
    name: str, find: Callable[[], Path], version_of: Callable[[Path], str], tested: str = ""
) -> Part:
    try:
        path = find()
    except LoweringError as error:
        return Part(name, problem=f"missing: {error.message}", note=error.note)
    try:
        version = version_of(path)
    except LoweringError as error:
        remedy = "remove it, then run 'esimd-lower --install-toolchain'"
        return Part(name, path, problem=f"{path} does not run: {error.message}", note=remedy)
    caution = None if version.startswith(tested) else f"this project is tested with version {tested}"
    return Part(name, path, version, note=caution)


def _host_compiler() -> Path:
    if path := shutil.which("g++"):
        return Path(path)
    raise LoweringError(
        "cannot find g++", note="DPC++ uses its C++ library; install your system's g++ package"
    )


def _reported_version(program: Path) -> str:
    return _first_version(decode_output(process.run([program, "--version"])))


def _library_version(library: Path) -> str:
    return _first_version(os.path.basename(library.resolve()))


def _first_version(text: str) -> str:
    match = re.search(r"\d+(\.\d+)+", text)
    return match[0] if match else "unknown"
