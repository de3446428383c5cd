"""Stands in for `llvm-foreach`, so that each image's `llvm-spirv` and ocloc are looked up in the cache."""

import os
import tempfile
from pathlib import Path

from esimd_lower._driver.cached_tool import run_cached
from esimd_lower._driver.plan import Command
from esimd_lower._tools import parallel, streams

_KNOWN = (
    "--in-file-list=",
    "--in-replace=",
    "--out-file-list=",
    "--out-replace=",
    "--out-ext=",
    "--out-dir=",
    "--jobs=",
)


def for_each(command: Command) -> None:
    own, inner = Command(command[: command.index("--")]), Command(command[command.index("--") + 1 :])
    is_simple = all(word.startswith(_KNOWN) for word in own[1:]) and len(own.values("--in-file-list=")) == 1
    if not is_simple or inner.tool not in ("llvm-spirv", "ocloc") or not own.value("--out-replace="):
        os.execv(command[0], command)
    listed = Path(own.value("--out-file-list="))
    folder = own.value("--out-dir=") or listed.parent
    sources = os.fsdecode(Path(own.value("--in-file-list=")).read_bytes()).splitlines()

    def run(source: str) -> tuple[str, bytes]:
        descriptor, output = tempfile.mkstemp(f".{own.value('--out-ext=')}", f"{listed.stem}-", folder)
        os.close(descriptor)
        names = {own.value("--in-replace="): source, own.value("--out-replace="): output}
        return output, run_cached(inner.tool, [names.get(word, word) for word in inner[1:]])

    results = parallel.map_in_threads(run, sources)
    listed.write_bytes(b"".join(os.fsencode(output) + b"\n" for output, _ in results))
    streams.write_errors(b"".join(printed for _, printed in results))
