"""From whatever file the user has to modules of IR or SPIR-V."""

import contextlib
import functools
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import zstandard

from esimd_lower._driver.targets import device_of
from esimd_lower._errors import LoweringError, require
from esimd_lower._gpu.spirv_words import entry_points, images_in
from esimd_lower._inspect.descriptors import ZSTD_MAGIC, options_in_binary, register_options
from esimd_lower._tools import process, toolchain
from esimd_lower._tools.files import read_bytes

_SOURCES = (".cpp", ".cc", ".cxx", ".c++", ".sycl")
_MOST_BYTES = 1 << 32
_RELOCATABLE, _INTEL_GPU = b"\1\0", b"\xcd\0"  # an ELF file's type and machine
_TARGET = re.compile(rb"__CLANG_OFFLOAD_BUNDLE__(sycl-spir64[\w.-]*)\0")
_PORTABLE = "sycl-spir64-unknown-unknown"
_NEW_DRIVERS_SECTION = b".llvm.offloading\0"


class Image(NamedTuple):
    code: bytes
    options: str = ""
    """What the program around it tells the back end about registers."""


def modules_in(path: str, flags: tuple[str, ...], device: str | None) -> list[Image]:
    """`flags` are for the compiler. `device` chooses among the targets of an object."""
    data = read_bytes(path, _MOST_BYTES)
    with tempfile.TemporaryDirectory(prefix="esimd-inspect-") as folder:
        whole = os.path.abspath(path)
        if Path(path).suffix.lower() in _SOURCES:
            return _compiled(whole, flags)
        if data.startswith(b"!<arch>"):
            return _of_objects(list(_members(whole, folder)), flags, device, folder)
        if not data.startswith(b"\x7fELF"):
            return [Image(data)]
        _require_whole(data)
        images = _images(data)
        if not images and data[16:18] == _RELOCATABLE and data[18:20] != _INTEL_GPU:
            return _of_objects([Path(whole)], flags, device, folder)
    return images


@functools.cache  # a comparison of two devices asks twice
def _compiled(source: str, flags: tuple[str, ...]) -> list[Image]:
    with tempfile.TemporaryDirectory(prefix="esimd-inspect-") as folder:
        return _linked(["-g", "-O2", *flags, "-x", "c++", source], folder)


def _of_objects(objects: list[Path], flags: Sequence[str], device: str | None, folder: str) -> list[Image]:
    """Their kernels are lowered when they are linked. Those for an ahead-of-time target are read as IR."""
    portable, ahead_of_time, images = [], [], []
    for path in objects:
        data = path.read_bytes()
        targets = sorted({name.decode() for name in _TARGET.findall(data)})
        own = [name for name in targets if device and device_of(name.rpartition("-")[2]) == device]
        if lowered := _images(data):
            images += lowered
        elif _PORTABLE in targets and not own:
            portable.append(str(path))
        elif targets:
            ahead_of_time.append(_unbundled(path, (own or targets)[0], folder))
        elif _NEW_DRIVERS_SECTION in data:
            note = "compile it without that option, or inspect the linked program"
            raise LoweringError("it was compiled with --offload-new-driver", note=note)
    if ahead_of_time:
        images.append(Image(process.run([toolchain.dpcpp_tool("llvm-link"), *ahead_of_time, "-o", "-"])))
    return images + (_linked(["-g", *flags, *portable], folder) if portable else [])


def _unbundled(path: Path, target: str, folder: str) -> Path:
    output = Path(tempfile.mkdtemp(dir=folder), "device.bc")
    options = ["-unbundle", "-type=o", f"-targets={target}", "-input=/dev/stdin", f"-output={output.name}"]
    with path.open("rb") as stream:  # A path with a comma would be taken for two.
        process.run(
            [toolchain.dpcpp_tool("clang-offload-bundler"), *options], stdin=stream, cwd=output.parent
        )
    return output


def _members(archive: str, folder: str) -> Iterator[Path]:
    """Sources of one name in two folders give two members of one name."""
    for name, count in Counter(os.fsdecode(process.run(["ar", "t", archive])).splitlines()).items():
        for number in range(1, count + 1):
            own = tempfile.mkdtemp(dir=folder)
            process.run(["ar", "xN", str(number), archive, name], cwd=own)
            yield from Path(own).iterdir()


def _require_whole(elf: bytes) -> None:
    table, size, count = (int.from_bytes(elf[at], "little") for at in map(slice, (40, 58, 60), (48, 60, 62)))
    require(len(elf) >= max(64, table + size * count), "this ELF file is cut off: build or copy it again")


def _linked(arguments: Sequence[str], folder: str) -> list[Image]:
    output = Path(folder, "device code.o")
    driver = [sys.executable, "-P", "-m", "esimd_lower._commands.cxx"]
    try:
        process.run([*driver, "-fsycl-link", *arguments, "-o", output])
    except LoweringError as error:
        raise LoweringError(f"cannot build it:{error.message.partition(':')[2]}") from None
    return _images(output.read_bytes())


def _unpacked(data: bytes) -> Iterator[tuple[int, bytes]]:
    """What `--offload-compress` has packed, with its offset. Other bytes may look like the start of that."""
    for found in re.finditer(re.escape(ZSTD_MAGIC), data):
        with contextlib.suppress(zstandard.ZstdError):
            rest = memoryview(data)[found.start() :]
            yield found.start(), zstandard.ZstdDecompressor().decompressobj().decompress(rest)


def _images(data: bytes) -> list[Image]:
    """Those with kernels. Also those that ocloc keeps inside a GPU binary."""
    options = register_options(data).items()
    found = [(start, code, "") for start, code in images_in(data)]
    for start, content in _unpacked(data):
        found += (
            (start, code, options_in_binary(content) if inner else "") for inner, code in images_in(content)
        )
    images = (
        Image(code, own or next((words for span, words in options if start in span), ""))
        for start, code, own in found
    )
    return list(dict.fromkeys(image for image in images if entry_points(image.code)))
