"""ocloc and `llvm-spirv`, run only for an image that they have not seen."""

import functools
import os
import tempfile
from pathlib import Path

from esimd_lower._driver import large_registers
from esimd_lower._driver.command_key import file_key, files_named
from esimd_lower._driver.file_table import read_symbols
from esimd_lower._driver.settings import Settings
from esimd_lower._errors import LoweringError
from esimd_lower._gpu import ocloc, spirv_words
from esimd_lower._tools import cache, process, toolchain
from esimd_lower._tools.files import read_bytes, write_atomically

_MAX_BYTES = 1 << 31


def run_cached(name: str, options: list[str]) -> bytes:
    """Gives what the tool has printed. If it fails, that is shown at once."""
    settings = Settings.from_environment()
    if name == "ocloc":
        tool, step = toolchain.ocloc(), "compiling"
        source, output = _value_of("-file", options), _value_of("-output", options)
        options = [*options, *large_registers.options_for(source)]
    else:
        tool, step = toolchain.dpcpp_tool(name), "translating"
        source, output = options[-1], _value_of("-o", options)
    if not (source and output and os.path.isfile(source)):
        return process.run_showing_failure([tool, *options])

    def build() -> bytes:
        settings.trace(step, _entry_points(Path(source)))
        try:
            printed = process.run_showing_failure([tool, *options])
        except LoweringError:
            if name == "ocloc":
                _explain_crash(options, source, output)
            raise
        return len(printed).to_bytes(8) + printed + read_bytes(output, _MAX_BYTES)

    flags = [option for option in options if option not in (source, output)]
    tuning = sorted(f"{key}={value}" for key, value in os.environ.items() if key.startswith(("IGC_", "NEO")))
    named = map(file_key, files_named(flags, Path()))
    entry = cache.key(
        "printed and written", _version(name), read_bytes(source, _MAX_BYTES), *flags, *tuning, *named
    )
    writes_more = any("dump" in word.lower() for word in (*tuning, *flags))
    result = build() if writes_more else cache.cached(name, entry, build)
    end = 8 + int.from_bytes(result[:8])
    write_atomically(output, result[end:])
    return result[8:end]


@functools.cache
def _version(name: str) -> str:
    return (
        toolchain.back_end_identity() if name == "ocloc" else toolchain.identity(toolchain.dpcpp_tool(name))
    )


def _explain_crash(options: list[str], source: str, output: str) -> None:
    """Only ocloc's words tell a crash from a refusal, and those went to the user. So it runs again."""

    def build(spirv: bytes) -> None:
        with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
            places = {source: os.path.join(folder, "in.spv"), output: os.path.join(folder, "out")}
            Path(places[source]).write_bytes(spirv)
            process.run([toolchain.ocloc(), *(places.get(option, option) for option in options)])

    spirv = read_bytes(source, _MAX_BYTES)
    try:
        with ocloc.explaining_crashes(spirv, build):
            build(spirv)
    except LoweringError as error:
        if error.note:
            error.message = error.message.partition(":\n")[0]
            raise


def _value_of(flag: str, options: list[str]) -> str | None:
    return options[options.index(flag) + 1] if flag in options[:-1] else None


def _entry_points(image: Path) -> list[str]:
    if image.suffix == ".spv":
        return spirv_words.entry_points(read_bytes(image, _MAX_BYTES))
    symbols = image.with_suffix(".sym")
    return read_symbols(symbols if symbols.exists() else None) or [image.name]
