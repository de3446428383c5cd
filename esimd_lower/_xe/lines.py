"""From a place in a binary's code to its source line, and the calls that were inlined there."""

import bisect
import functools
import itertools
import json
import os
import struct
import tempfile
from collections.abc import Sequence

from esimd_lower._ir.names import demangle
from esimd_lower._ir.source import Frame
from esimd_lower._tools import process, toolchain
from esimd_lower._xe.program import code_addresses
from esimd_lower._xe.zebin import WHOLE_ADDRESS, Zebin, patch

_TYPE_AND_MACHINE, _EXECUTABLE, _X86_64 = 16, 2, 62
_SECTION_TYPE, _SECTION_ADDRESS = 4, 16  # offsets in a section's header


def frames_at(binary: Zebin, addresses: Sequence[int]) -> list[list[Frame]]:
    """Innermost first, and empty without debug information."""
    if ".debug_line" not in binary.sections or not addresses:
        return [[] for _ in addresses]
    with tempfile.NamedTemporaryFile(prefix="esimd-") as file:
        file.write(_as_executable(binary))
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


def _units(binary: Zebin, section: str) -> list[int]:
    """Where each starts. Its first dword has the length of the rest."""
    content, starts = binary.content(section), [0]
    while starts[-1] < len(content):
        starts.append(starts[-1] + 4 + int.from_bytes(content[starts[-1] : starts[-1] + 4], "little"))
    return starts[:-1]


def _owners(binary: Zebin) -> list[str]:
    """The section of code that each compile unit describes.

    As the vector back end joins the units of several kernels, it loses the names of about half the symbols.
    But each unit names its kernel.
    """
    content, sections = binary.content(".debug_info"), []
    names = {demangle(name).encode() + b"\0": kernel.section for name, kernel in binary.kernels.items()}
    for start, end in itertools.pairwise([*_units(binary, ".debug_info"), len(content)]):
        found = (name for name in names if content.find(name, start, end) >= 0)
        sections.append(names.get(max(found, key=len, default=b""), ""))
    return sections


@functools.lru_cache(maxsize=2)
def _as_executable(binary: Zebin) -> bytearray:
    """LLVM's tools know neither the machine nor its relocations, so those are applied here."""
    image, starts, owners = bytearray(binary.data), code_addresses(binary), _owners(binary)
    struct.pack_into("<HH", image, _TYPE_AND_MACHINE, _EXECUTABLE, _X86_64)
    for number, section in enumerate(binary.elf.iter_sections()):
        header = binary.elf["e_shoff"] + number * binary.elf["e_shentsize"]
        struct.pack_into("<Q", image, header + _SECTION_ADDRESS, starts.get(section.name, 0))
        if section.name.startswith((".rel", ".symtab")):
            struct.pack_into("<I", image, header + _SECTION_TYPE, 0)
        units = _units(binary, section.name) if section.name in (".debug_info", ".debug_line") else []
        for item in binary.relocations(section.name) if section.name.startswith(".debug_") else ():
            # Scalar IGC puts these symbols in the debug sections, but names them after their code.
            start = starts.get(item.symbol.name) or starts.get(item.symbol.section, 0)
            if item.type == WHOLE_ADDRESS and not item.symbol.name and len(units) == len(owners) > 0:
                start = starts.get(owners[bisect.bisect(units, item.offset) - 1], 0)
            patch(image, item._replace(offset=section["sh_offset"] + item.offset), start + item.symbol.offset)
    return image
