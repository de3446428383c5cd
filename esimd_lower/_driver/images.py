"""A device image's lowered form, taken from the cache where possible. A hit does not even load LLVM."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from esimd_lower._driver import diagnostics
from esimd_lower._driver.file_table import ImageFiles, read_symbols
from esimd_lower._driver.lowered import Lowered
from esimd_lower._driver.properties import DEAD_ARGUMENTS, EXPORTS, IMPORTS, REQUIREMENTS, Properties
from esimd_lower._driver.settings import Settings
from esimd_lower._tools import cache, toolchain
from esimd_lower._tools.files import encode_text, read_bytes, write_atomically
from esimd_lower.passes.options import Options

_MAX_BYTES = 1 << 30


class Image(NamedTuple):
    files: ImageFiles
    properties: Properties
    lowered: Lowered

    def write(self) -> None:
        """Replace the image's files. Its properties were computed before lowering, so they are corrected."""
        write_atomically(self.files.code, self.lowered.bitcode)
        # An import of the bfloat16 conversions would make the runtime link a scalar library into the image.
        for section in (IMPORTS, EXPORTS, DEAD_ARGUMENTS):
            self.properties.keep_only(section, set(self.lowered.functions))
        if self.lowered.has_esimd_kernel:  # the front end leaves this off range-rounding wrappers
            self.properties.add_number(REQUIREMENTS, "reqd_sub_group_size", 1)
        if self.files.properties:
            write_atomically(self.files.properties, encode_text(str(self.properties)))


def lower_image(files: ImageFiles, options: Options, settings: Settings) -> Lowered | None:
    """None if the image holds no ESIMD code."""
    for_saving = bool(settings.kernels)

    def build(content: bytes) -> Lowered | None:
        from esimd_lower._driver import lowering

        if options.honor_noinline and not lowering.has_esimd_code(content):  # else only ESIMD images get here
            return None
        settings.trace("lowering", read_symbols(files.symbols) or [files.code.name])
        return lowering.lower_bitcode(content, options, for_saving)

    return _cached(files.code, repr((options, for_saving)), build)


def lower_edited(path: Path, options: Options, settings: Settings) -> Lowered:
    def build(content: bytes) -> Lowered:
        from esimd_lower._driver import lowering

        settings.trace("lowering", [str(path)])
        return lowering.lower_file(content, path, options)

    lowered = _cached(path, repr(options), build)
    assert lowered
    return lowered


def _cached(path: Path, options: str, build: Callable[[bytes], Lowered | None]) -> Lowered | None:
    content = read_bytes(path, _MAX_BYTES)
    assembler = toolchain.identity(toolchain.dpcpp_tool("llvm-link"))
    entry = cache.key(cache.source_identity(), assembler, options, content)
    data = cache.cached("images", entry, lambda: built.pack() if (built := build(content)) else b"")
    lowered = Lowered.unpack(data) if data else None
    for warning in lowered.warnings if lowered else ():
        diagnostics.say("warning", warning)
    return lowered
