"""DPC++ writes some SPIR-V that llvm-spirv cannot read back, all of it in kernels that are refused anyway.

The offending instructions become undefined values, so that the refusal can name its kernel and line.
"""

import array
from collections.abc import Iterator
from typing import TypeAlias

INVOKE_SIMD = "__builtin_invoke_simd"

_Words: TypeAlias = "array.array[int]"

_HEADER_WORDS = 5
_OP_UNDEF, _OP_NAME, _OP_TYPE_IMAGE, _OP_FUNCTION_CALL, _OP_POINTER_TO_INTEGER, _OP_BITCAST = (
    1,
    5,
    25,
    57,
    117,
    124,
)


def repair(spirv: bytes) -> bytes:
    words = array.array("I", spirv[: len(spirv) // 4 * 4])
    instructions = list(_instructions(words))
    for cast in [*_casts_for_invoke_simd(instructions), *_casts_of_images(instructions)]:
        cast.pop()
        cast[0] = len(cast) << 16 | _OP_UNDEF
    return b"".join(map(bytes, [words[:_HEADER_WORDS], *instructions]))


def _casts_for_invoke_simd(instructions: list[_Words]) -> Iterator[_Words]:
    """An argument may be cast between a pointer and a vector."""
    callees = {item[1] for item in _having(instructions, _OP_NAME) if INVOKE_SIMD.encode() in bytes(item)}
    calls = (call for call in _having(instructions, _OP_FUNCTION_CALL) if call[3] in callees)
    arguments = {argument for call in calls for argument in call[4:]}
    for cast in reversed(_having(instructions, _OP_BITCAST)):
        if cast[2] in arguments:
            arguments.add(cast[3])
            yield cast


def _casts_of_images(instructions: list[_Words]) -> Iterator[_Words]:
    """An image's surface index is taken as if the image were a pointer."""
    image_types = {item[1] for item in _having(instructions, _OP_TYPE_IMAGE)}
    typed = (item for item in instructions if len(item) > 2 and item[0] & 0xFFFF != _OP_TYPE_IMAGE)
    images = {item[2] for item in typed if item[1] in image_types} if image_types else set()
    return (cast for cast in _having(instructions, _OP_POINTER_TO_INTEGER) if cast[3] in images)


def _instructions(words: _Words) -> Iterator[_Words]:
    start = _HEADER_WORDS
    while start < len(words):
        end = start + max(words[start] >> 16, 1)
        yield words[start:end]
        start = end


def _having(instructions: list[_Words], opcode: int) -> list[_Words]:
    """Those with at least the three operands that are looked at here."""
    return [item for item in instructions if item[0] & 0xFFFF == opcode and len(item) > 3]
