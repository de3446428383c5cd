"""What DPC++'s `llvm-spirv` would misread in a SPIR-V module, and so has to be found in its words."""

import array
from collections.abc import Iterator, Sequence

_HEADER_WORDS = 5
_TYPE_VECTOR, _TYPE_IMAGE, _TYPE_POINTER, _CONSTANT_OPERATION, _VARIABLE = 23, 25, 32, 52, 59
_LOAD, _DECORATE, _QUERY_LEVELS, _POINTER_TO_INTEGER = 61, 71, 106, 117
_ADDRESS_STEPS = {65, 66, 67, 70, 121, 122, 124}  # the access chains, and the casts of pointers
_ENTRY_POINT = 15
_BUILT_IN = 11  # a decoration


def _instructions(words: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The start, opcode and length of each. Three more words follow the start, even in a damaged module."""
    at = _HEADER_WORDS
    while at < len(words) - 3:
        length = words[at] >> 16
        yield at, words[at] & 0xFFFF, length
        at += max(length, 1)


def _words(spirv: bytes) -> "array.array[int]":
    return array.array("I", spirv[: len(spirv) // 4 * 4])


def entry_points(spirv: bytes) -> list[str]:
    """The symbols of its kernels."""
    found = (span for span in _instructions(_words(spirv)) if span[1] == _ENTRY_POINT)
    return [spirv[4 * (at + 3) : 4 * (at + length)].partition(b"\0")[0].decode() for at, _, length in found]


def with_image_queries(spirv: bytes) -> bytes:
    """DPC++ takes an image's surface index as if the image were a pointer, which cannot be read back.

    So that becomes a query of the image, which has the same operands and which ESIMD code cannot use.
    """
    words, image_types, images = _words(spirv), set(), set()
    for at, opcode, length in _instructions(words):
        if opcode == _TYPE_IMAGE:
            image_types.add(words[at + 1])
        elif length > 2 and words[at + 1] in image_types:
            images.add(words[at + 2])
        elif opcode == _POINTER_TO_INTEGER and words[at + 3] in images:
            words[at] = length << 16 | _QUERY_LEVELS
    return words.tobytes()


def reinterprets_builtins(spirv: bytes) -> bool:
    """Whether a builtin variable is loaded as neither its own type nor its element's, as half an id is."""
    words, builtins = _words(spirv), set()
    inside: dict[int, int] = {}  # what a pointer type points to, or a vector type holds
    expected: dict[int, tuple[int | None, ...]] = {}  # the types to load through an address in a builtin
    for at, opcode, _ in _instructions(words):
        if opcode == _LOAD:
            if words[at + 3] in expected and words[at + 1] not in expected[words[at + 3]]:
                return True
        elif opcode in _ADDRESS_STEPS or (opcode == _CONSTANT_OPERATION and at + 4 < len(words)):
            if (base := words[at + 3 + (opcode == _CONSTANT_OPERATION)]) in expected:
                expected[words[at + 2]] = expected[base]
        elif opcode == _DECORATE and words[at + 2] == _BUILT_IN:
            builtins.add(words[at + 1])
        elif opcode in (_TYPE_VECTOR, _TYPE_POINTER):
            inside[words[at + 1]] = words[at + 2 + (opcode == _TYPE_POINTER)]
        elif opcode == _VARIABLE and words[at + 2] in builtins:
            whole = inside.get(words[at + 1], 0)
            expected[words[at + 2]] = whole, inside.get(whole)
    return False
