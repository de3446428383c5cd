"""Installing DPC++, ocloc and the GPU driver for one user, without root and without touching the system.

Each part is put together in a staging folder and then renamed into place, so it is either whole or absent.
"""

import os
import platform
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools import install_debian, install_dpcpp, toolchain
from esimd_lower._tools.files import locked
from esimd_lower._tools.survey import survey

Progress = Callable[[str], None]

_DRIVER = "GPU driver"
_PARTS = (
    ("DPC++", toolchain.icpx, install_dpcpp.install),
    ("ocloc", toolchain.ocloc, install_debian.install_ocloc),
    (_DRIVER, toolchain.gpu_driver, install_debian.install_driver),
)


def _print_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def install_toolchain(progress: Progress = _print_progress) -> None:
    """Install the parts that are neither on PATH nor installed already."""
    for name, find, install in _PARTS:
        if toolchain.found(find) is None:
            try:
                _install_part(name, find, install, progress)
            except OSError as error:
                where = os.fspath(error.filename or toolchain.install_folder())
                raise LoweringError(f"cannot install {name}: {error.strerror}", file=where) from None
            except LoweringError as error:
                if name != _DRIVER:
                    raise
                progress(f"{name}: left out, as only this project's tests need it: {error.message}")
                continue
        progress(f"{name}: {find()}")
    for part in survey():
        if part.version and part.note:
            progress(f"{part.name}: this is version {part.version}, but {part.note}")


def _install_part(
    name: str, find: Callable[[], Path], install: Callable[[Path, Path, Progress], None], progress: Progress
) -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise LoweringError(f"{name} can be installed only on x86-64 Linux")
    folder = toolchain.install_folder()
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, on_wait=lambda: progress(f"{name}: waiting for another installer to finish")):
        if toolchain.found(find) is not None:
            return
        progress(f"{name}: installing into {folder}")
        staging = folder / ".staging"  # outlives an interruption, so that finished downloads are kept
        staging.mkdir(exist_ok=True)
        install(folder, staging, lambda step: progress(f"{name}: {step}"))
        shutil.rmtree(staging)
