"""The place in the source behind a record's site. For what the host did, the C knows only its stack."""

import contextlib
import functools
import itertools
import json
import linecache
import os
from typing import Any

from esimd_lower._errors import LoweringError

Site = dict[str, Any]

_NOWHERE: Site = {"location": None, "file": None, "line": None, "callers": [], "inlined": []}
_SYSTEM = (
    "libc.so",
    "libstdc++.so",
    "libsycl.so",
    "libsycl-preview.so",
    "libur_",
    "libOpenCL.so",
    "libesimd-layer",
)
_MOST_FRAMES, _MOST_LINES = 8, 6


def site_of(text: str) -> Site:
    if text.startswith("{"):
        return _NOWHERE | dict(json.loads(text))
    frames, library = [], ""
    for row in text.split("\n")[:-1]:
        offset, _, file = row.partition(" ")
        if (library := file or library) and not os.path.basename(library).startswith(_SYSTEM):
            frames.append((library, offset))
    return _NOWHERE | next(filter(None, itertools.starmap(_users_line, frames[:_MOST_FRAMES])), {})


def statement_at(site: Site) -> str:
    """Its text, if the source is still there."""
    first = site["line"] or 0
    lines = (linecache.getline(site["file"] or "", first + n).partition("//")[0] for n in range(_MOST_LINES))
    own = next(lines)
    return own if ";" in own else own + "".join(lines).partition(";")[0]


@functools.cache
def _users_line(library: str, offset: str) -> Site | None:
    from esimd_lower._ir.source import is_library  # which loads LLVM
    from esimd_lower._tools import process, toolchain

    with contextlib.suppress(LoweringError):  # the program may be gone by now
        tool = toolchain.dpcpp_tool("llvm-symbolizer")
        flags = ["--no-debuginfod", "--output-style=JSON", f"--obj={library}", f"0x{offset}"]
        for frame in json.loads(process.run([tool, *flags]))[0].get("Symbol", []):
            file, line = os.path.normpath(frame["FileName"]), frame["Line"]
            if line and os.path.isabs(file) and not is_library("", file):
                return {"location": f"{os.path.basename(file)}:{line}", "file": file, "line": line}
    return None
