"""Runs the back end so that it dumps its figures, and reads those."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from esimd_lower._errors import require
from esimd_lower._gpu import ocloc
from esimd_lower._inspect.figures import Place, Step
from esimd_lower._ir.source import is_library
from esimd_lower._tools.files import decode_output
from esimd_lower._xe import zebin

_FILE, _LINE = re.compile(r"// File: (.*)"), re.compile(r"// Line (\d+)")
_ORIGIN = re.compile(r"\$(\d+)\s*$")
_LSC = re.compile(r"\b((?:load|store|atomic)\w*\.(?:ugml?|slm|tgm)\S*) \((\d+)\|")
_SEND = re.compile(r"\bsendg?c?\.(\w+) \((\d+)\|[^/]*// (?:wr:[^;]*; )?([^/]*)")
_JUMP = re.compile(r"\b(?:jmpi|goto|while)\S*\s+(?:\(\d+\|\w+\)\s+)?([\w ]+)")
_SPILL = re.compile(r"\b(?:spill to|fill from) |scratch (?:space|block)")
_PRESSURE = re.compile(r"^\[(\d+)\].*\$(\d+):", re.MULTILINE)


class Dump(NamedTuple):
    stats: dict[str, Any]
    kernel: zebin.Kernel
    steps: list[Step]


def _build(spirv: bytes, device: str, options: str, folder: str) -> str:
    # The back end runs in the folder. It would mangle or cut a path to it that is long or not plain ASCII.
    variables = os.environ | {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": "./"}
    return ocloc.build_in(folder, spirv, device, f"{ocloc.VECTOR_OPTIONS} {options}", variables)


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


def read_steps(assembly: str) -> list[Step]:
    steps: list[Step] = []
    file, place, label, labels = "", None, "", {}
    for text in assembly.split("\n"):
        if found := _FILE.match(text):
            file = os.path.normpath(found[1])
        elif found := _LINE.match(text):
            place = None if is_library("", file) else Place(file, int(found[1]))
        elif re.fullmatch(r"\w+:\s*", text):
            label = text.strip()[:-1]
            labels[label] = len(steps)
        elif ocloc.INSTRUCTION.match(text):
            origin, is_spill = _ORIGIN.search(text), bool(_SPILL.search(text))
            code = re.sub(r"\s+", " ", text.partition("//")[0]).strip()
            steps.append(Step(code, origin and place, label, None if is_spill else _message(text), is_spill))
            steps[-1].origin, label = origin and int(origin[1]), ""
            targets = jump[1].split() if (jump := _JUMP.search(code)) else ()
            for step in steps[
                min((labels[name] for name in targets if name in labels), default=len(steps)) :
            ]:
                step.is_in_loop = True
    return steps


def _message(text: str) -> str | None:
    """Its kind, and its lanes."""
    if found := _LSC.search(text):
        return f"{found[1]} x{found[2]}"
    found = _SEND.search(text)
    return found and f"{found[1]}: {found[3].strip() or 'send'} x{found[2]}"
