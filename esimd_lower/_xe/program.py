"""A kernel's code and all that it refers to, loaded and relocated as the driver would."""

import bisect

from esimd_lower._errors import LoweringError, require
from esimd_lower._genx.devices import Device
from esimd_lower._xe.instructions import Instruction, disassemble
from esimd_lower._xe.zebin import HIGH_HALF, Kernel, Relocation, Symbol, Zebin, patch

_FIRST_ADDRESS, _SECTION_ALIGNMENT = 1 << 20, 1 << 12  # bytes; any would do but null
_PAYLOAD_OFFSET = "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0"
_THREAD_DATA_OFFSET = "__INTEL_PER_THREAD_OFF"
_SUB_DEVICE = "__SubDeviceID"


def is_code(symbol: Symbol) -> bool:
    return symbol.section.startswith(".text")


def code_addresses(binary: Zebin) -> dict[str, int]:
    """Where each section of code starts. All kernels agree, as they may pass each other function pointers."""
    starts, end = {}, _FIRST_ADDRESS
    for name, section in binary.sections.items():
        if name.startswith(".text"):
            starts[name] = end
            end += (section["sh_size"] // _SECTION_ALIGNMENT + 1) * _SECTION_ALIGNMENT
    return starts


def code_address(binary: Zebin, symbol: Symbol) -> int:
    return code_addresses(binary)[symbol.section] + symbol.offset


def relocations_in(binary: Zebin, variable: Symbol) -> list[Relocation]:
    """With offsets from the variable's start."""
    moved = (
        item._replace(offset=item.offset - variable.offset) for item in binary.relocations(variable.section)
    )
    return [item for item in moved if 0 <= item.offset < variable.size]


class Program:
    def __init__(
        self, binary: Zebin, kernel: Kernel, device: Device, payload_offsets: tuple[int, int]
    ) -> None:
        """The offsets are those of the payload's cross-thread data, and from there to the threads' own."""
        self.binary, self.starts = binary, code_addresses(binary)
        self.instructions: dict[int, Instruction] = {}
        """By address."""
        self.functions: set[int] = set()
        """Those whose address is taken."""
        self._given = dict(zip((_PAYLOAD_OFFSET, _THREAD_DATA_OFFSET), payload_offsets, strict=True))
        self._given[_SUB_DEVICE] = 0
        self._device, self._seen = device, set[str | Symbol]()
        require(kernel.section in self.starts, "the binary describes this kernel, but has no code for it")
        self._load(kernel.section)
        self.entry = self.starts[kernel.section]
        for symbol in binary.symbols:  # the host or another kernel may hand over a pointer from any variable
            if symbol.size and symbol.section and not is_code(symbol):
                for item in relocations_in(binary, symbol):
                    self._address_of(item.symbol)

    def _address_of(self, symbol: Symbol) -> int | None:
        """None for data, which is placed only when the kernel is loaded."""
        if is_code(symbol):
            self.functions.add(self.starts[symbol.section] + symbol.offset)
            self._load(symbol.section)
            return self.starts[symbol.section] + symbol.offset
        if not symbol.section and symbol.name not in self._given:
            raise LoweringError(
                f"its machine code refers to '{symbol.name}', which the binary does not define"
            )
        return None if symbol.section else self._given[symbol.name]

    def _load(self, section: str) -> None:
        if section in self._seen:
            return
        self._seen.add(section)
        code, start, of_data = bytearray(self.binary.content(section)), self.starts[section], []
        for item in self.binary.relocations(section):
            require(1 <= item.type <= HIGH_HALF, f"relocations of type {item.type} are unknown")
            if (address := self._address_of(item.symbol)) is None:
                of_data.append(item)
            else:
                patch(code, item, address)
        found = disassemble(bytes(code), self._device, start)
        for item in of_data:
            user = found[bisect.bisect_right(found, start + item.offset, key=lambda each: each.address) - 1]
            next(source for source in user.sources if source.file == "immediate").relocation = item
        self.instructions |= {item.address: item for item in found}
