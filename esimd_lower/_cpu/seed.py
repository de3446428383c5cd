"""What every run needs from the cache, whatever its kernels: the C library and the stubs.

The installer keeps those entries beside the toolchain, and an empty cache starts as a copy of them. They have
their usual keys and checksums, so outdated or damaged ones are ignored.
"""

import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools import cache, toolchain
from esimd_lower._tools.files import write_atomically

_FILL = """
import pyopencl
from esimd_lower._cpu.launch import CpuProgram, cpu_device
CpuProgram(pyopencl.Context([cpu_device()]), b"")
"""


def _seed() -> Path:
    return toolchain.install_folder() / "seed"


def install_seed() -> None:
    from esimd_lower._tools import process

    with tempfile.TemporaryDirectory(prefix=".seed-", dir=toolchain.install_folder()) as folder:
        process.run([sys.executable, "-P", "-c", _FILL], env=os.environ | {"XDG_CACHE_HOME": folder})
        shutil.rmtree(_seed(), ignore_errors=True)
        Path(folder, cache.root().name).rename(_seed())


def seed_empty_cache() -> None:
    with contextlib.suppress(OSError, LoweringError):  # a cache that cannot be written only costs time
        if not (cache.root() / "layer").exists():
            for entry in _seed().glob("*/*"):
                write_atomically(cache.folder(entry.parent.name) / entry.name, entry.read_bytes(), mode=0o600)
