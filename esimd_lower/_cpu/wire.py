"""The encoding between the layer and the server. `base/wire.c` is its other half.

A number has 8 bytes. A string is its length, its bytes, and one to eight zeros that align what follows.
A list is its length and its items.
"""

import io
from collections.abc import Iterable, Iterator
from typing import IO

from esimd_lower._tools.files import encode_text

_WORD = 8


def encode(item: int | str | bytes | Iterable[object]) -> bytes:
    """The members of a tuple follow each other, with no length."""
    if isinstance(item, int):
        return item.to_bytes(_WORD, "little")
    if isinstance(item, str | bytes):
        data = encode_text(item) if isinstance(item, str) else item
        return encode(len(data)) + data + bytes(_WORD - len(data) % _WORD)
    parts = [encode(member) for member in item]  # type: ignore[arg-type]
    return b"".join(parts if isinstance(item, tuple) else [encode(len(parts)), *parts])


def read_number(stream: IO[bytes]) -> int:
    if len(word := stream.read(_WORD)) < _WORD:
        raise EOFError
    return int.from_bytes(word, "little")


def read_string(stream: IO[bytes]) -> bytes:
    data = stream.read(read_number(stream))
    if not stream.read(_WORD - len(data) % _WORD):
        raise EOFError
    return data


def strings_in(data: bytes) -> Iterator[bytes]:
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        yield read_string(stream)


def numbered_strings_in(data: bytes) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        yield read_number(stream), read_string(stream)
