"""The descriptors by which a program hands its device images to the SYCL runtime.

They state how each image is to be built. `grf_size<256>` on an ESIMD kernel is recorded nowhere else.
"""

import io
import re
import struct
from collections.abc import Iterator

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from esimd_lower._errors import LoweringError
from esimd_lower._gpu.registers import AUTOMATIC, LARGE, OPTION_FOR_PROPERTY
from esimd_lower._gpu.spirv_words import SPIRV_MAGIC

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

# A descriptor starts with its version, the number for SYCL, a format and padding. Pointers follow.
_DESCRIPTOR = re.compile(rb"[\x01-\x09]\x00\x04[\x00-\x04]\x00{4}(?=.{88})", re.DOTALL)
_POINTER, _PROPERTY_SET, _PROPERTY = 8, 24, 32  # bytes
_PROPERTY_VALUE = 24
# After a colon, an option is for one GPU.
_OPTION = re.compile(rf"(?<!:)(?:{LARGE}|{AUTOMATIC})".encode())
_OPTION_FOR_PROPERTY = {
    (name.encode(), value): option for (name, value), option in OPTION_FOR_PROPERTY.items()
}
_BY_SYMBOL, _BY_BASE = 1, 8  # the relocations of x86-64 that fill a pointer
_SYMBOL = struct.Struct("<6xHQ8x")  # its section and its value


class _File:
    """Follows pointers as the loader would fill them. All places are offsets in the file."""

    def __init__(self, data: bytes) -> None:
        self._data, elf = data, ELFFile(io.BytesIO(data))
        sections, is_linked = list(elf.iter_sections()), elf["e_type"] != "ET_REL"
        # An object's sections have no addresses yet, so their offsets serve.
        starts = [section["sh_addr" if is_linked else "sh_offset"] for section in sections]
        self._loaded = [
            (range(start, start + section["sh_size"]), section["sh_offset"])
            for start, section in zip(starts, sections, strict=True)
            if start
            and section["sh_type"] == "SHT_PROGBITS"
            and section["sh_offset"] + section["sh_size"] <= len(data)
        ]
        bases = {} if is_linked else dict(enumerate(starts))
        self._filled: dict[int, int] = {}
        for table in (section for section in sections if section["sh_type"] == "SHT_RELA"):
            symbols = sections[table["sh_link"]]["sh_offset"]
            for address, kind, symbol, addend in struct.iter_unpack("<QIIq", table.data()):
                if kind in (_BY_SYMBOL, _BY_BASE):
                    home, value = _SYMBOL.unpack_from(data, symbols + symbol * _SYMBOL.size)
                    place = self._place(bases.get(table["sh_info"], 0) + address)
                    self._filled[place] = bases.get(home, 0) + value + addend

    def _place(self, address: int) -> int:
        return next((start + address - span.start for span, start in self._loaded if address in span), 0)

    def number(self, at: int) -> int:
        return int.from_bytes(self._data[at : at + _POINTER], "little")

    def address(self, at: int) -> int:
        return self._filled.get(at) or self.number(at)

    def text(self, at: int) -> bytes:
        start = self._place(self.address(at))
        return self._data[start : self._data.find(b"\0", start)] if start else b""

    def items(self, at: int, size: int) -> range:
        """Those between this pointer and the next."""
        start, length = self._place(self.address(at)), self.address(at + _POINTER) - self.address(at)
        return range(start, min(start + length, len(self._data)) if start else 0, size)


def register_options(elf: bytes) -> dict[range, str]:
    """The back end's options that choose the number of registers, by where their image lies in the file."""
    is_mentioned = _OPTION.search(elf) or any(name in elf for name, _ in _OPTION_FOR_PROPERTY)
    if not is_mentioned or not (SPIRV_MAGIC in elf or ZSTD_MAGIC in elf):
        return {}
    try:
        file = _File(elf)
    except (ELFError, IndexError, OverflowError, struct.error):
        raise LoweringError("this ELF file is damaged: build or copy it again") from None
    found = {}
    for header in _DESCRIPTOR.finditer(elf):
        target, options, _, *rest = range(header.end(), header.end() + 11 * _POINTER, _POINTER)
        if not file.text(target).startswith(b"spir"):
            continue
        code, _, _, _, sets, *_ = rest if file.address(rest[0]) else rest[2:]  # past an empty manifest
        span = file.items(code, 1)
        if elf.startswith((SPIRV_MAGIC, ZSTD_MAGIC), span.start):
            words = [*map(bytes.decode, _OPTION.findall(file.text(options))), *_from_properties(file, sets)]
            found[span] = " ".join(dict.fromkeys(words))
        else:
            found[span] = options_in_binary(elf[span.start : span.stop])
    return found


def options_in_binary(binary: bytes) -> str:
    """A GPU binary is built already, and records how."""
    return " ".join(dict.fromkeys(map(bytes.decode, _OPTION.findall(binary))))


def _from_properties(file: _File, sets: int) -> Iterator[str]:
    for one_set in file.items(sets, _PROPERTY_SET):
        for at in file.items(one_set + _POINTER, _PROPERTY):
            if option := _OPTION_FOR_PROPERTY.get((file.text(at), file.number(at + _PROPERTY_VALUE))):
                yield option
