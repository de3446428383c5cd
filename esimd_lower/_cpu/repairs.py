"""DPC++ takes an image's surface index as if the image were a pointer, which llvm-spirv cannot read back.

So that instruction becomes a query of the image, which has the same operands and which ESIMD code cannot use.
"""

import array

IMAGE_INDEX = "__spirv_ImageQueryLevels"

_HEADER_WORDS = 5
_OP_TYPE_IMAGE, _OP_QUERY_LEVELS, _OP_POINTER_TO_INTEGER = 25, 106, 117


def repair(spirv: bytes) -> bytes:
    words, at = array.array("I", spirv[: len(spirv) // 4 * 4]), _HEADER_WORDS
    image_types, images = set(), set()
    while at < len(words) - 3:
        opcode, length = words[at] & 0xFFFF, words[at] >> 16
        if opcode == _OP_TYPE_IMAGE:
            image_types.add(words[at + 1])
        elif length > 2 and words[at + 1] in image_types:
            images.add(words[at + 2])
        elif opcode == _OP_POINTER_TO_INTEGER and words[at + 3] in images:
            words[at] = length << 16 | _OP_QUERY_LEVELS
        at += max(length, 1)
    return words.tobytes()
