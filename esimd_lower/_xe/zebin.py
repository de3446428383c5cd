"""The ELF file in which Intel's compilers deliver GPU code. IGC/ZEBinWriter/zebin/spec describes it."""

import functools
import io
import re
import struct
from typing import Any, NamedTuple

import yaml
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from esimd_lower._errors import LoweringError, require

ARCHIVE_MAGIC, ELF_MAGIC = b"!<arch>\n", b"\x7fELF"
WHOLE_ADDRESS, LOW_HALF, HIGH_HALF = 1, 2, 3
"""Types of relocation."""

_FUNCTIONS = "Intel_Symbol_Table_Void_Program"  # a mock kernel that holds the functions which kernels share
_IP_VERSION_NOTE = re.compile(rb"\x08\0\0\0\x04\0\0\0\x06\0\0\0IntelGT\0(.{4})", re.DOTALL)
_MEMBER_HEADER_BYTES, _MEMBER_SIZE = 60, slice(48, 58)


class Symbol(NamedTuple):
    name: str
    section: str
    """Empty if the binary does not define it."""
    offset: int
    size: int


class Relocation(NamedTuple):
    offset: int
    type: int
    symbol: Symbol
    addend: int


class Kernel(NamedTuple):
    name: str
    description: dict[str, Any]
    """Its entry in `.ze_info`."""
    declared_arguments: int = 0
    """Only the scalar back end says how many there are."""

    @property
    def section(self) -> str:
        return f".text.{self.name}"

    def setting(self, name: str) -> int:
        return int(self.description["execution_env"].get(name, 0))

    def entries(self, name: str) -> list[dict[str, Any]]:
        return self.description.get(name) or []

    def memory_bytes(self, kind: str) -> int:
        """What each thread has of `scratch` or `global` memory."""
        return sum(
            int(item["size"]) * (self.setting("simd_size") if item.get("is_simt_thread") else 1)
            for item in self.entries("per_thread_memory_buffers")
            if item["type"] == kind
        )

    @property
    def spill_bytes(self) -> int:
        """The vector back end states no `spill_size`. Its scratch memory holds the spills."""
        return int(self.description["execution_env"].get("spill_size", self.memory_bytes("scratch")))


def kernels_in(ze_info: dict[str, Any]) -> dict[str, Kernel]:
    entries = ze_info.get("kernels") or []
    counts = {
        item["name"]: len(item.get("args_info") or ()) for item in ze_info.get("kernels_misc_info") or ()
    }
    kernels = (Kernel(item["name"], item, counts.get(item["name"], 0)) for item in entries)
    return {kernel.name: kernel for kernel in kernels if kernel.name != _FUNCTIONS}


def read_ze_info(text: str | bytes) -> dict[str, Any]:
    return dict(yaml.load(text, yaml.CSafeLoader) or {})


class Zebin:
    def __init__(self, data: bytes) -> None:
        self.data = data
        try:
            self.elf = ELFFile(io.BytesIO(data))
            self.sections: dict[str, Any] = {item.name: item for item in self.elf.iter_sections()}
            self.ze_info = read_ze_info(self.content(".ze_info").rstrip(b"\0"))
            self.kernels = kernels_in(self.ze_info)
        except (ELFError, yaml.YAMLError, KeyError, TypeError, ValueError) as error:
            raise LoweringError(f"this GPU binary is damaged, or is no zebin: {error}") from None

    def content(self, section: str) -> bytes:
        """Empty if there is no such section."""
        return bytes(self.sections[section].data()) if section in self.sections else b""

    @property
    def spirv(self) -> bytes:
        """What it was built from, unless that was left out."""
        return self.content(".spv")

    @property
    def ip_version(self) -> str | None:
        """Of the GPU that it was built for, such as `20.1.0`. Not every assembler states it."""
        found = _IP_VERSION_NOTE.search(self.content(".note.intelgt.compat"))
        number = int.from_bytes(found[1], "little") if found else 0
        return f"{number >> 22}.{number >> 14 & 0xFF}.{number & 0x3F}" if number else None

    @functools.cached_property
    def symbols(self) -> list[Symbol]:
        table = self.sections.get(".symtab")
        names = [item.name for item in self.elf.iter_sections()]
        return [
            Symbol(
                item.name,
                names[item["st_shndx"]] if isinstance(item["st_shndx"], int) else "",
                item["st_value"],
                item["st_size"],
            )
            for item in (table.iter_symbols() if table else ())
        ]

    def relocations(self, section: str) -> list[Relocation]:
        found = []
        for prefix, layout in ((".rel", "<QII"), (".rela", "<QIIq")):
            for offset, type, symbol, *addend in struct.iter_unpack(layout, self.content(prefix + section)):
                found.append(Relocation(offset, type, self.symbols[symbol], sum(addend)))
        return found


@functools.lru_cache(maxsize=8)
def binaries_in(image: bytes) -> list[Zebin]:
    """What was built for several GPUs is an archive."""
    if not image.startswith(ARCHIVE_MAGIC):
        return [Zebin(image)]
    members, at = [], len(ARCHIVE_MAGIC)
    while size := image[at : at + _MEMBER_HEADER_BYTES][_MEMBER_SIZE].strip():
        require(size.isdigit(), "this archive of GPU binaries is damaged")
        at += _MEMBER_HEADER_BYTES
        members.append(image[at : at + int(size)])
        at += int(size) + int(size) % 2
    found = [Zebin(member) for member in members if member.startswith(ELF_MAGIC)]
    require(found, "this archive holds no GPU binary")
    return found


def patch(content: bytearray, relocation: Relocation, address: int) -> None:
    """`address` is the symbol's."""
    size = 8 if relocation.type == WHOLE_ADDRESS else 4
    number = address + relocation.addend >> 32 * (relocation.type == HIGH_HALF)
    content[relocation.offset : relocation.offset + size] = (number % 2 ** (8 * size)).to_bytes(
        size, "little"
    )
