"""The properties of a device image: what the SYCL runtime needs to know about it."""

import string
from collections.abc import Container
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._gpu import registers
from esimd_lower._tools.files import decode_output, read_bytes

DEAD_ARGUMENTS = "SYCL/kernel param opt"
EXPORTS = "SYCL/exported symbols"
IMPORTS = "SYCL/imported symbols"
MISCELLANEOUS = "SYCL/misc properties"
REQUIREMENTS = "SYCL/device requirements"

_MAX_BYTES = 64 << 20
_BASE64_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
_BITS_OF_DIGIT = {digit: f"{value:06b}"[::-1] for value, digit in enumerate(_BASE64_DIGITS)}
_COUNT_BITS = 64


class Properties:
    """`[SECTION]` lines, each followed by `NAME=TYPE|VALUE` lines. Type 1 is a number, and type 2 bits."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self.sections: dict[str, dict[str, str]] = {}
        section = None
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            name, _, value = line.rpartition("|")[0].rpartition("=")
            if line.startswith("[") and line.endswith("]"):
                section = self.sections.setdefault(line[1:-1], {})
            elif section is not None and name and value in ("1", "2"):
                section[name] = line[len(name) + 1 :]
            elif line:
                raise LoweringError(f"line {number} is neither [SECTION] nor a property in one", file=file)

    @classmethod
    def read(cls, path: Path | None) -> "Properties":
        return cls(decode_output(read_bytes(path, _MAX_BYTES)) if path else "", str(path))

    def __str__(self) -> str:
        return "".join(
            f"[{section}]\n" + "".join(f"{name}={value}\n" for name, value in entries.items())
            for section, entries in self.sections.items()
        )

    def names(self, section: str) -> list[str]:
        return list(self.sections.get(section, ()))

    @property
    def is_esimd_image(self) -> bool:
        """False for an image that mixes ESIMD and ordinary code."""
        return self.sections.get(MISCELLANEOUS, {}).get("isEsimdImage") == "1|1"

    @property
    def has_large_registers(self) -> bool:
        """As `grf_size<256>` asks."""
        stated = self.sections.get(MISCELLANEOUS, {})
        return (
            registers.count_for(lambda name: stated.get(name, "").removeprefix("1|")) == registers.LARGE_COUNT
        )

    def keep_only(self, section: str, names: Container[str]) -> None:
        """A section that this leaves empty goes too."""
        if entries := self.sections.get(section):
            self.sections[section] = {name: value for name, value in entries.items() if name in names}
            if not self.sections[section]:
                del self.sections[section]

    def add_number(self, section: str, name: str, number: int) -> None:
        """Add a property unless it is there, keeping the section sorted."""
        entries = {name: f"1|{number}", **self.sections.get(section, {})}
        self.sections[section] = dict(sorted(entries.items()))

    def dead_arguments(self, kernel: str) -> tuple[bool, ...]:
        """For each argument, whether the optimizer removed it. Empty if nothing is recorded.

        The value is a 64-bit count and then that many bits. All is least significant bit first, even within
        the base64 digits, so no ordinary base64 decoder reads it.
        """
        value = self.sections.get(DEAD_ARGUMENTS, {}).get(kernel)
        if value is None:
            return ()
        digits = value.removeprefix("2|").rstrip("=")
        if set(digits) <= _BITS_OF_DIGIT.keys():
            bits = "".join(_BITS_OF_DIGIT[digit] for digit in digits)
            count = int(bits[:_COUNT_BITS][::-1] or "0", 2)
            if len(bits) >= _COUNT_BITS + count:
                return tuple(bit == "1" for bit in bits[_COUNT_BITS : _COUNT_BITS + count])
        raise LoweringError(f"the dead-argument mask of {kernel} is damaged", file=self._file)
