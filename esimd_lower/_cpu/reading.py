"""From the images of a request to one module of adapted GenX IR."""

import os
from typing import NamedTuple

from esimd_lower._cpu import wire
from esimd_lower._gpu import registers
from esimd_lower._gpu.spirv_input import read_spirv
from esimd_lower._gpu.spirv_words import SPIRV_MAGIC, has_vector_code, specialized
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

    @classmethod
    def decode(cls, inputs: bytes) -> "Build":
        """From `add_input` in images.c. The options of a link come with no image."""
        strings = list(wire.strings_in(inputs))
        images = tuple(
            specialized(code, dict(wire.numbered_strings_in(constants)))
            if constants and code.startswith(SPIRV_MAGIC)
            else code
            for constants, code in zip(strings[1::3], strings[2::3], strict=True)
            if code or len(strings) == 3
        )
        return cls(images, os.fsdecode(b" ".join(filter(None, strings[::3]))))

    def has_large_registers(self, symbol: str) -> bool:
        if not self.has_binary:
            return registers.are_large(self.flags)
        from esimd_lower._xe.zebin import binaries_in

        built = (binaries_in(item)[0].kernels for item in self.images if item.startswith(_BINARY_MAGICS))
        return any(
            item[symbol].setting("grf_count") >= registers.LARGE_COUNT for item in built if symbol in item
        )

    @property
    def has_binary(self) -> bool:
        return any(image.startswith(_BINARY_MAGICS) for image in self.images)

    @property
    def is_ordinary(self) -> bool:
        """Whether it is all SPIR-V that the runtime could build."""
        return all(item.startswith(SPIRV_MAGIC) and not has_vector_code(item) for item in self.sources)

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
