"""From the images of a request to one module of adapted GenX IR."""

from esimd_lower._gpu.spirv_input import SPIRV_MAGIC, read_spirv
from esimd_lower._ir import Module
from esimd_lower._tools.files import decode_text
from esimd_lower.passes.adapt_for_spirv import adapt_for_spirv
from esimd_lower.passes.options import Options

_BITCODE_MAGIC = b"BC\xc0\xde"


def read_images(images: tuple[bytes, ...]) -> Module:
    module, *others = map(_read_image, images)
    for other in others:
        module.link(other)
    return module


def _read_image(image: bytes) -> Module:
    if image.startswith(SPIRV_MAGIC):
        return read_spirv(image)
    module = Module.parse(image if image.startswith(_BITCODE_MAGIC) else decode_text(image))
    module.verify()
    if module.listing.metadata.elements("!genx.kernels"):
        adapt_for_spirv(module, Options())
    return module
