"""The user's line behind something that the host did. The C knows only the addresses on its stack."""

import contextlib
import functools
import json
import os
from typing import Any

from esimd_lower._errors import LoweringError
from esimd_lower._tools import process, toolchain

_NOWHERE: dict[str, Any] = {"location": None, "file": None, "line": None, "callers": [], "inlined": []}


def resolved(site: dict[str, Any]) -> dict[str, Any]:
    if "frames" not in site:
        return _NOWHERE | site
    lines = (line for library, offset in site["frames"] if (line := _users_line(library, offset)))
    return _NOWHERE | next(lines, {})


@functools.cache
def _users_line(library: str, offset: int) -> dict[str, Any] | None:
    from esimd_lower._ir.source import is_library  # which loads LLVM

    with contextlib.suppress(LoweringError):  # the program may be gone by now
        tool = toolchain.dpcpp_tool("llvm-symbolizer")
        flags = ["--no-debuginfod", "--output-style=JSON", f"--obj={library}", hex(offset)]
        for frame in json.loads(process.run([tool, *flags]))[0].get("Symbol", []):
            file, line = os.path.normpath(frame["FileName"]), frame["Line"]
            if line and os.path.isabs(file) and not is_library("", file):
                return {"location": f"{os.path.basename(file)}:{line}", "file": file, "line": line}
    return None
