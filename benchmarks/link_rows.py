"""Linking a library of 60 images with debug information, and again after one kernel has been edited."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from esimd_lower._tools import toolchain
from first_run_rows import LIBRARY, LIBRARY_FLAGS, seconds_of
from measuring import Row
from support.building import command, run

_EDIT = (
    "block_load<half, Span>(x + column);",
    "block_load<half, Span>(x + column) * (Bits * Span * Rows == 128 ? 2 : 1);",
)


def links() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, icpx = Path(name), [toolchain.icpx(), "-fsycl"]
        shutil.copytree(LIBRARY.parent, folder, dirs_exist_ok=True)
        options = {"cwd": folder, "env": os.environ | {"XDG_CACHE_HOME": name}}

        def seconds_to_link(*driver: object) -> float:
            return seconds_of(lambda: run(*driver, *LIBRARY_FLAGS, "library.o", **options))

        for row, limit in (("link of 60 images", 1.25), ("relink after an edit", 0.8)):
            run(*icpx, *LIBRARY_FLAGS, "-c", LIBRARY.name, **options)
            yield Row(row, seconds_to_link(command("esimd-c++")), seconds_to_link(*icpx), "s", limit)
            (folder / "gemv.hpp").write_text((folder / "gemv.hpp").read_text().replace(*_EDIT))
