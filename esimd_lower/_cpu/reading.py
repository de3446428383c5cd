"""From the images of a request to one module of adapted GenX IR."""

import array
import tempfile
from collections.abc import Iterator

from esimd_lower._ir import Module
from esimd_lower._options import Options
from esimd_lower._tools import process, toolchain
from esimd_lower._tools.files import decode_text
from esimd_lower.passes.adapt_for_spirv import adapt_for_spirv

INVOKE_SIMD = "__builtin_invoke_simd"

_SPIRV_MAGIC, _BITCODE_MAGIC = b"\x03\x02\x23\x07", b"BC\xc0\xde"
_HEADER_WORDS = 5
_OP_UNDEF, _OP_NAME, _OP_FUNCTION_CALL, _OP_BITCAST = 1, 5, 57, 124


def read_images(images: tuple[bytes, ...]) -> Module:
    module, *others = map(_read_image, images)
    for other in others:
        module.link(other)
    return module


def _read_image(image: bytes) -> Module:
    if image.startswith(_SPIRV_MAGIC):
        readable = _without_invoke_simd_casts(image) if INVOKE_SIMD.encode() in image else image
        with tempfile.NamedTemporaryFile(prefix="esimd-", suffix=".spv") as file:  # it cannot read a pipe
            file.write(readable)
            file.flush()
            flags = ["-r", "--spirv-target-env=SPV-IR", file.name, "-o", "-"]
            return Module.parse(process.run([toolchain.dpcpp_tool("llvm-spirv"), *flags]))
    module = Module.parse(image if image.startswith(_BITCODE_MAGIC) else decode_text(image))
    module.verify()
    if module.listing.metadata.elements("!genx.kernels"):
        adapt_for_spirv(module, Options())
    return module


def _without_invoke_simd_casts(image: bytes) -> bytes:
    """DPC++ may cast an argument of `invoke_simd` between a pointer and a vector, which llvm-spirv writes but
    cannot read back. The kernel is refused anyway, so those casts become undefined values."""
    words = array.array("I", image)
    instructions = list(_instructions(words))
    callees = {
        item[1] for item in instructions if _opcode(item) == _OP_NAME and INVOKE_SIMD.encode() in bytes(item)
    }
    calls = (item for item in instructions if _opcode(item) == _OP_FUNCTION_CALL and item[3] in callees)
    arguments = {argument for call in calls for argument in call[4:]}
    for item in reversed(instructions):
        if _opcode(item) == _OP_BITCAST and item[2] in arguments:
            arguments.add(item.pop())
            item[0] = len(item) << 16 | _OP_UNDEF
    return b"".join(map(bytes, [words[:_HEADER_WORDS], *instructions]))


def _instructions(words: "array.array[int]") -> "Iterator[array.array[int]]":
    start = _HEADER_WORDS
    while start < len(words):
        end = start + max(words[start] >> 16, 1)
        yield words[start:end]
        start = end


def _opcode(instruction: "array.array[int]") -> int:
    return instruction[0] & 0xFFFF
