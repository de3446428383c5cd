"""From the images of a request to one module of adapted GenX IR."""

import tempfile

from esimd_lower._cpu.repairs import repair
from esimd_lower._errors import LoweringError
from esimd_lower._gpu.invoke_simd import INVOKE_SIMD
from esimd_lower._ir import Module
from esimd_lower._tools import process, toolchain
from esimd_lower._tools.files import decode_text
from esimd_lower.passes.adapt_for_spirv import adapt_for_spirv
from esimd_lower.passes.options import Options

_SPIRV_MAGIC, _BITCODE_MAGIC = b"\x03\x02\x23\x07", b"BC\xc0\xde"


def read_images(images: tuple[bytes, ...]) -> Module:
    module, *others = map(_read_image, images)
    for other in others:
        module.link(other)
    return module


def _read_image(image: bytes) -> Module:
    if image.startswith(_SPIRV_MAGIC):
        return _read_spirv(image)
    module = Module.parse(image if image.startswith(_BITCODE_MAGIC) else decode_text(image))
    module.verify()
    if module.listing.metadata.elements("!genx.kernels"):
        adapt_for_spirv(module, Options())
    return module


def _read_spirv(image: bytes) -> Module:
    # It cannot read a pipe. A file without a name is not left behind if this process is killed.
    with tempfile.TemporaryFile() as file:
        file.write(repair(image))
        file.seek(0)
        flags = ["-r", "--spirv-target-env=SPV-IR", "/dev/stdin", "-o", "-"]
        try:
            return Module.parse(process.run([toolchain.dpcpp_tool("llvm-spirv"), *flags], stdin=file))
        except LoweringError as error:
            if "Invalid bitcast" not in error.message or INVOKE_SIMD.encode() not in image:
                raise
    raise LoweringError(
        "this program's SPIR-V is invalid: icpx has changed a function of invoke_simd to take a vector, "
        "but still passes it a pointer",
        note="link it with esimd-c++",
    )
