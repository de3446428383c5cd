"""From the images of a request to one module of adapted GenX IR."""

from typing import NamedTuple

from esimd_lower._gpu.spirv_input import SPIRV_MAGIC, read_spirv
from esimd_lower._ir import Module
from esimd_lower._tools.files import decode_text
from esimd_lower.passes.adapt_for_spirv import adapt_for_spirv
from esimd_lower.passes.options import Options

_BITCODE_MAGIC = b"BC\xc0\xde"
_BINARY_MAGICS = (b"\x7fELF", b"!<arch>\n")


class Build(NamedTuple):
    """What a program has asked the driver to build."""

    images: tuple[bytes, ...]
    flags: str
    """For the GPU's compiler."""

    @property
    def has_binary(self) -> bool:
        return any(image.startswith(_BINARY_MAGICS) for image in self.images)

    @property
    def sources(self) -> tuple[bytes, ...]:
        """The images, with each binary's SPIR-V in its place. Empty if one has none."""
        if not self.has_binary:
            return self.images
        from esimd_lower._xe.zebin import binaries_in  # which loads a reader of ELF

        found = tuple(
            binaries_in(item)[0].spirv if item.startswith(_BINARY_MAGICS) else item for item in self.images
        )
        return found if all(found) else ()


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
