"""Runs the back end so that it dumps its figures, and reads those."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from esimd_lower._errors import require
from esimd_lower._gpu import ocloc
from esimd_lower._inspect.assembly import read_steps
from esimd_lower._inspect.figures import Step
from esimd_lower._tools.files import decode_output
from esimd_lower._xe import zebin

# The back end runs in the folder. It would mangle or cut a path to it that is long or not plain ASCII.
_DUMPING = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": "./"}
_PRESSURE = re.compile(r"^\[(\d+)\].*\$(\d+):", re.MULTILINE)


class Dump(NamedTuple):
    stats: dict[str, Any]
    kernel: zebin.Kernel
    steps: list[Step]


def _build(spirv: bytes, device: str, options: str, folder: str) -> str:
    return ocloc.build_in(folder, spirv, device, f"{ocloc.VECTOR_OPTIONS} {options}", os.environ | _DUMPING)


def scalar_steps(spirv: bytes, device: str, options: str) -> dict[str, list[Step]]:
    """By kernel. Each has its innermost line, which may be in a header of SYCL's."""
    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        ocloc.build_in(folder, spirv, device, options, ocloc.environment_for(spirv) | _DUMPING)
        texts = [decode_output(path.read_bytes()) for path in sorted(Path(folder).glob("OCL*.asm"))]
    return {found[1]: read_steps(text) for text in texts if (found := re.search(r"//\.kernel (\S+)", text))}


def dumps(spirv: bytes, device: str, options: str) -> dict[str, Dump]:
    """By kernel. Their names must suit a file."""
    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        _build(spirv, device, f"{options} -Xfinalizer '-dumpVISAJsonStatsVerbose'", folder)

        def read(ending: str) -> str:
            paths = list(Path(folder).glob(f"*{ending}"))
            require(paths, f"the GPU back end wrote no *{ending}")
            return decode_output(paths[0].read_bytes())

        return {
            name: Dump(json.loads(read(f"_{name}.stats.json"))[0], kernel, read_steps(read(f"_{name}.asm")))
            for name, kernel in zebin.kernels_in(zebin.read_ze_info(read(".zeinfo"))).items()
        }


def pressures(spirv: bytes, device: str, options: str) -> dict[str, dict[int, int]]:
    """The live registers at each vISA instruction of each kernel.

    Only the global allocator counts them, and small kernels never get to it. So this is a build of its own.
    """
    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        printed = _build(spirv, device, f"{options} -Xfinalizer '-nolocalra -dumpRPE'", folder)
        texts = [printed, *(decode_output(path.read_bytes()) for path in Path(folder).glob("*.rpe"))]
    found: dict[str, dict[int, int]] = {}
    for table in "\n".join(texts).split("BB 0: "):
        if (name := re.search(r"(\w+)_BB_0:", table)) and name[1] not in found:  # the first precedes spilling
            live = sorted((int(count), int(origin)) for count, origin in _PRESSURE.findall(table))
            found[name[1]] = {origin: count for count, origin in live}
    return found
