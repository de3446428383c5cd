"""Where a program finds its SYCL runtime. One that icpx has built has no path to it."""

import contextlib
import os
import re
import shutil
from collections.abc import Sequence

from esimd_lower._errors import LoweringError
from esimd_lower._tools import process, toolchain

_RUNTIME = re.compile(rb"^\tlibsycl[-\w]*\.so\S* => (/.*)/[^/]* \(0x", re.MULTILINE)


def search_path(command: Sequence[str]) -> str:
    """For `LD_LIBRARY_PATH`. That overrides a program's run path, so its own runtime goes before ours."""
    programs = filter(None, (shutil.which(word) for word in command if word in command[:1] or "/" in word))
    folders = [
        os.environ.get("LD_LIBRARY_PATH"),
        *map(_own_runtime, programs),
        toolchain.dpcpp_root() / "lib",
    ]
    return ":".join(dict.fromkeys(os.fspath(folder) for folder in folders if folder))


def _own_runtime(program: str) -> str | None:
    with contextlib.suppress(LoweringError):  # a script, or a static program
        if found := _RUNTIME.search(process.run(["ldd", os.path.abspath(program)])):
            return os.fsdecode(found[1])
    return None
