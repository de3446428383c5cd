"""An image for each ESIMD kernel, so that each is lowered, translated, compiled and cached by itself."""

from collections.abc import Sequence
from pathlib import Path

from esimd_lower._driver.file_table import ImageFiles, read_symbols
from esimd_lower._driver.properties import (
    DEAD_ARGUMENTS,
    EXPORTS,
    IMPORTS,
    MISCELLANEOUS,
    REQUIREMENTS,
    Properties,
)
from esimd_lower._tools import cache
from esimd_lower._tools.files import encode_text, write_atomically

LEAST_FOR_SPIRV = 9
"""With fewer kernels, starting the tools for each costs more than it saves, unless ocloc is among them."""

# Any other, such as that of device globals or of specialization constants, ties the kernels together.
_DIVISIBLE = {DEAD_ARGUMENTS, EXPORTS, IMPORTS, MISCELLANEOUS, REQUIREMENTS, "SYCL/devicelib req mask"}


def by_kernel(files: ImageFiles, least: int) -> list[ImageFiles]:
    """The image itself unless it has so many kernels, and they share nothing that can change."""
    properties, names = Properties.read(files.properties), read_symbols(files.symbols)
    if (
        len(names) < least
        or not properties.is_esimd_image
        or any(map(properties.names, properties.sections.keys() - _DIVISIBLE))
    ):
        return [files]
    bitcode = files.code.read_bytes()
    packed = cache.cached(
        "parts", cache.key(cache.source_identity(), bitcode), lambda: _parts(bitcode, names)
    )
    found = []
    for number, name in enumerate(names if packed else ()):
        size = int.from_bytes(packed[:8])
        found.append(
            part := ImageFiles(
                *(Path(f"{files.code.with_suffix('')}_{number}.{end}") for end in ("bc", "prop", "sym"))
            )
        )
        for path, content in zip(
            part, (packed[8 : 8 + size], encode_text(str(properties)), encode_text(f"{name}\n")), strict=True
        ):
            write_atomically(path or "", content)
        packed = packed[8 + size :]
    return found or [files]


def _parts(bitcode: bytes, names: Sequence[str]) -> bytes:
    from esimd_lower._ir import Module, flow, parts, types

    listing = Module.parse(bitcode).listing
    variables = (item for item in listing.variables.values() if item.initializer and not item.is_constant)
    if {kernel.name for kernel in listing.kernels()} != set(names) or any(
        item.address_space == types.GLOBAL for item in variables
    ):
        return b""
    if flow.address_taken(listing, {function.name for function in listing.definitions()}):
        return b""
    codes = (parts.extract(listing, name).bitcode() for name in names)
    return b"".join(len(code).to_bytes(8) + code for code in codes)
