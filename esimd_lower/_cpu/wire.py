"""The encoding between `layer/translator.c` and `translator.py`. Its reader in C is `layer/wire.c`.

A number has 32 bits. A string is its length, its bytes and a zero. A list is its length and its items.
"""

import io
from collections.abc import Iterable

from esimd_lower._tools.files import encode_text


def encode(item: int | str | bytes | Iterable[object]) -> bytes:
    """The members of a tuple follow each other, with no length."""
    if isinstance(item, int):
        return item.to_bytes(4, "little")
    if isinstance(item, str | bytes):
        data = encode_text(item) if isinstance(item, str) else item
        return encode(len(data)) + data + b"\0"
    parts = [encode(member) for member in item]  # type: ignore[arg-type]
    return b"".join(parts if isinstance(item, tuple) else [encode(len(parts)), *parts])


def decode_strings(data: bytes) -> list[bytes]:
    stream, strings = io.BytesIO(data), []
    while length := stream.read(4):
        strings.append(stream.read(int.from_bytes(length, "little") + 1)[:-1])
    return strings
