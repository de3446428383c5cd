"""What the OpenCL layer asks to have translated, and the encoding that both sides use."""

import enum
import io
from collections.abc import Iterable
from typing import NamedTuple

from esimd_lower._tools.files import encode_text


class Check(enum.IntEnum):
    """`enum check_level` in layer.h."""

    NOTHING = 0
    MEMORY = 1
    RACES = 2

    @classmethod
    def named(cls, name: str | None) -> "Check":
        return cls[name.upper()] if name else cls.NOTHING


class Request(NamedTuple):
    images: tuple[bytes, ...]
    """To be linked together: SPIR-V with its specialization constants set, or GenX IR."""
    check: Check = Check.NOTHING
    device: str | None = None
    """Kernels that need what this GPU lacks are refused."""

    @classmethod
    def decode(cls, data: bytes) -> "Request":
        """Read what translator.c wrote."""
        stream = io.BytesIO(data)

        def number() -> int:
            return int.from_bytes(stream.read(4), "little")

        def string() -> bytes:
            return stream.read(number() + 1)[:-1]

        check, device = Check(number()), string().decode()
        return cls(tuple(string() for _ in range(number())), check, device or None)


def encode_number(number: int) -> bytes:
    return number.to_bytes(4, "little")


def encode_string(string: str | bytes) -> bytes:
    data = encode_text(string) if isinstance(string, str) else string
    return encode_number(len(data)) + data + b"\0"


def encode_list(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return encode_number(len(listed)) + b"".join(listed)
