"""What can be read from LLVM's bitcode without loading LLVM."""

import struct

_MAGIC, _STRING_TABLE = b"BC\xc0\xde", 23


def symbol_names(bitcode: bytes) -> bytes:
    """All of them, one after the other. If they cannot be found, the whole file."""
    start = len(_MAGIC)
    while bitcode.startswith(_MAGIC) and start + 8 <= len(bitcode):
        head, words = struct.unpack_from("<II", bitcode, start)  # a block's kind and length
        start, end = start + 8, start + 8 + 4 * words
        if head >> 2 & 0xFF == _STRING_TABLE:
            return bitcode[start:end]
        start = end
    return bitcode
