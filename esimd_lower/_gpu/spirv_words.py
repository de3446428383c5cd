"""What is read or changed in SPIR-V's words: where `llvm-spirv` would misread them, or take too long."""

import array
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

SPIRV_MAGIC = b"\x03\x02\x23\x07"
INVOKE_SIMD_NAME = b"__builtin_invoke_simd"

_HEADER = re.compile(re.escape(SPIRV_MAGIC) + rb"\x00.\x01\x00")  # and a version 1.x
HEADER_WORDS = 5
_TYPE_VECTOR, _TYPE_IMAGE, _TYPE_POINTER, _CONSTANT_OPERATION, _VARIABLE = 23, 25, 32, 52, 59
_LOAD, _DECORATE, _QUERY_LEVELS, _POINTER_TO_INTEGER = 61, 71, 106, 117
_ADDRESS_STEPS = {65, 66, 67, 70, 121, 122, 124}  # the access chains, and the casts of pointers
_SOURCE, _ENTRY_POINT, _CAPABILITY, _FUNCTION, _FUNCTION_END = 3, 15, 17, 54, 56
_UP_TO_ENTRY_POINTS = {_CAPABILITY, 10, 11, 14, _ENTRY_POINT}  # with extensions, imports and the memory model
_SPEC_TRUE, _SPEC_FALSE, _SPEC_NUMBER = 48, 49, 50
_SPEC_ID, _BUILT_IN = 1, 11  # decorations
_LANE_MASKS = range(4416, 4421)  # builtins
_VECTOR_COMPUTE, _OPENCL_CPP = 5617, 4  # a capability and a language


def instructions(words: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The start, opcode and length of each. Three more words follow the start, even in a damaged module."""
    at = HEADER_WORDS
    while at < len(words) - 3:
        length = words[at] >> 16
        yield at, words[at] & 0xFFFF, length
        at += max(length, 1)


def words_of(spirv: bytes) -> "array.array[int]":
    return array.array("I", spirv[: len(spirv) // 4 * 4])


def _before_functions(words: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    return itertools.takewhile(lambda span: span[1] != _FUNCTION, instructions(words))


def images_in(data: bytes) -> Iterator[tuple[int, bytes]]:
    """With offsets. SPIR-V states no size: it ends with the first function that no other follows."""
    starts = [found.start() for found in _HEADER.finditer(data)]
    for start, limit in zip(starts, [*starts[1:], len(data)], strict=False):
        words, end = words_of(data[start:limit] + bytes(12)), 0
        for at, opcode, length in instructions(words):
            if not length or (at == end and opcode != _FUNCTION):
                break
            end = at + length if opcode == _FUNCTION_END else end
        if end:
            yield start, words[:end].tobytes()


def has_vector_code(spirv: bytes) -> bool:
    """Or calls some."""
    words = words_of(spirv)
    capabilities = itertools.takewhile(lambda span: span[1] == _CAPABILITY, instructions(words))
    return any(words[at + 1] == _VECTOR_COMPUTE for at, _, _ in capabilities) or INVOKE_SIMD_NAME in spirv


def with_language(spirv: bytes) -> bytes:
    """The front end names none for a source with ESIMD code, even in the image of its ordinary kernels. The
    CPU runtime would take those for OpenCL C 1.2, which has no generic atomics or group algorithms."""
    words = words_of(spirv)
    if at := next((at for at, opcode, _ in _before_functions(words) if opcode == _SOURCE), 0):
        words[at + 1] = words[at + 1] or _OPENCL_CPP
    return words.tobytes()


def specialized(spirv: bytes, values: Mapping[int, bytes]) -> bytes:
    """The values become the defaults of the specialization constants with these ids."""
    words, by_result = words_of(spirv), {}
    for at, opcode, length in _before_functions(words):
        if opcode == _DECORATE and words[at + 2] == _SPEC_ID and words[at + 3] in values:
            by_result[words[at + 1]] = values[words[at + 3]]
        elif opcode in (_SPEC_TRUE, _SPEC_FALSE) and words[at + 2] in by_result:
            words[at] = length << 16 | (_SPEC_TRUE if by_result[words[at + 2]][0] else _SPEC_FALSE)
        elif opcode == _SPEC_NUMBER and 0 < len(value := by_result.get(words[at + 2], b"")) <= 4 * (
            length - 3
        ):
            words[at + 3 : at + length] = words_of(value.ljust(4 * (length - 3), b"\0"))
    return words.tobytes()


def entry_points(spirv: bytes) -> list[str]:
    """The symbols of its kernels."""
    head = itertools.takewhile(lambda span: span[1] in _UP_TO_ENTRY_POINTS, instructions(words_of(spirv)))
    found = (span for span in head if span[1] == _ENTRY_POINT)
    return [spirv[4 * (at + 3) : 4 * (at + length)].partition(b"\0")[0].decode() for at, _, length in found]


def with_image_queries(spirv: bytes) -> bytes:
    """DPC++ takes an image's surface index as if the image were a pointer, which cannot be read back.

    So that becomes a query of the image, which has the same operands and which ESIMD code cannot use.
    """
    words, image_types, images = words_of(spirv), set(), set()
    for at, opcode, length in instructions(words):
        if opcode == _TYPE_IMAGE:
            image_types.add(words[at + 1])
        elif length > 2 and words[at + 1] in image_types:
            images.add(words[at + 2])
        elif opcode == _POINTER_TO_INTEGER and words[at + 3] in images:
            words[at] = length << 16 | _QUERY_LEVELS
    return words.tobytes()


def reinterprets_builtins(spirv: bytes) -> bool:
    """Whether a builtin variable is loaded as neither its own type nor its element's, as half an id is.
    Of a sub-group's masks, even an element is misread."""
    words, builtins = words_of(spirv), set()
    inside: dict[int, int] = {}  # what a pointer type points to, or a vector type holds
    expected: dict[int, tuple[int | None, ...]] = {}  # the types to load through an address in a builtin
    for at, opcode, _ in instructions(words):
        if opcode == _LOAD:
            if words[at + 3] in expected and words[at + 1] not in expected[words[at + 3]]:
                return True
        elif opcode in _ADDRESS_STEPS or (opcode == _CONSTANT_OPERATION and at + 4 < len(words)):
            if (base := words[at + 3 + (opcode == _CONSTANT_OPERATION)]) in expected:
                expected[words[at + 2]] = expected[base]
        elif opcode == _DECORATE and words[at + 2] == _BUILT_IN:
            if words[at + 3] in _LANE_MASKS:
                return True
            builtins.add(words[at + 1])
        elif opcode in (_TYPE_VECTOR, _TYPE_POINTER):
            inside[words[at + 1]] = words[at + 2 + (opcode == _TYPE_POINTER)]
        elif opcode == _VARIABLE and words[at + 2] in builtins:
            whole = inside.get(words[at + 1], 0)
            expected[words[at + 2]] = whole, inside.get(whole)
    return False
