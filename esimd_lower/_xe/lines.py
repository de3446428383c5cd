"""From a place in a binary's code to its source line, and the calls that were inlined there."""

import json
import os
import struct
import tempfile
from collections.abc import Mapping, Sequence

from esimd_lower._ir.source import Frame
from esimd_lower._tools import process, toolchain
from esimd_lower._xe.zebin import Zebin, patch

_TYPE_AND_MACHINE, _EXECUTABLE, _X86_64 = 16, 2, 62
_SECTION_TYPE, _SECTION_ADDRESS = 4, 16  # offsets in a section's header


def frames_at(binary: Zebin, starts: Mapping[str, int], addresses: Sequence[int]) -> list[list[Frame]]:
    """Innermost first, and empty without debug information. `starts` has each section of code's address."""
    if ".debug_line" not in binary.sections or not addresses:
        return [[] for _ in addresses]
    with tempfile.NamedTemporaryFile(prefix="esimd-") as file:
        file.write(_as_executable(binary, starts))
        file.flush()
        flags = [f"--obj={file.name}", "--output-style=JSON", "--functions=short", "--no-debuginfod"]
        answers = process.run(
            [toolchain.dpcpp_tool("llvm-symbolizer"), *flags], stdin="\n".join(map(hex, addresses)).encode()
        )
    return [
        [_frame(item) for item in json.loads(os.fsdecode(answer)).get("Symbol", ()) if item["Line"]]
        for answer in answers.splitlines()
    ]


def _frame(symbol: dict[str, str]) -> Frame:
    return Frame(os.path.normpath(symbol["FileName"]), int(symbol["Line"]), symbol["FunctionName"], "")


def _as_executable(binary: Zebin, starts: Mapping[str, int]) -> bytearray:
    """LLVM's tools know neither the machine nor its relocations, so those are applied here."""
    image = bytearray(binary.data)
    struct.pack_into("<HH", image, _TYPE_AND_MACHINE, _EXECUTABLE, _X86_64)
    for number, section in enumerate(binary.elf.iter_sections()):
        header = binary.elf["e_shoff"] + number * binary.elf["e_shentsize"]
        struct.pack_into("<Q", image, header + _SECTION_ADDRESS, starts.get(section.name, 0))
        if section.name.startswith((".rel", ".symtab")):
            struct.pack_into("<I", image, header + _SECTION_TYPE, 0)
        for item in binary.relocations(section.name) if section.name.startswith(".debug_") else ():
            # Scalar IGC puts these symbols in the debug sections, but names them after their code.
            start = starts.get(item.symbol.name) or starts.get(item.symbol.section, 0)
            patch(image, item._replace(offset=section["sh_offset"] + item.offset), start + item.symbol.offset)
    return image
