"""From whatever file the user has to modules of IR or SPIR-V."""

import array
import functools
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from esimd_lower._errors import LoweringError, require
from esimd_lower._gpu.spirv_input import SPIRV_MAGIC
from esimd_lower._inspect.descriptors import register_options
from esimd_lower._tools import process
from esimd_lower._tools.files import read_bytes

_SOURCES = (".cpp", ".cc", ".cxx", ".c++", ".sycl")
_MOST_BYTES = 1 << 32
_RELOCATABLE, _INTEL_GPU = b"\1\0", b"\xcd\0"  # an ELF file's type and machine
_HEADER_WORDS, _OP_FUNCTION, _OP_FUNCTION_END = 5, 54, 56
_DEVICE_CODE = b"__CLANG_OFFLOAD_BUNDLE__sycl"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Image(NamedTuple):
    code: bytes
    options: str = ""
    """What the program around it tells the back end about registers."""


@functools.cache  # a comparison of two devices asks twice
def modules_in(path: str, flags: tuple[str, ...]) -> list[Image]:
    """`flags` are for the compiler."""
    data = read_bytes(path, _MOST_BYTES)
    with tempfile.TemporaryDirectory(prefix="esimd-inspect-") as folder:
        whole = os.path.abspath(path)
        if Path(path).suffix.lower() in _SOURCES:
            return _linked(["-g", "-O2", *flags, "-x", "c++", whole], folder)
        if data.startswith(b"!<arch>"):
            members = [str(item) for item in _members(whole, folder) if _DEVICE_CODE in item.read_bytes()]
            return _linked(["-g", *flags, *members], folder) if members else []
        if not data.startswith(b"\x7fELF"):
            return [Image(data)]
        _require_whole(data)
        images = _vector_images(data)
        if not images and data[16:18] == _RELOCATABLE and data[18:20] != _INTEL_GPU and _DEVICE_CODE in data:
            return _linked(["-g", *flags, whole], folder)  # kernels are lowered when they are linked
    if not images and _DEVICE_CODE in data and _ZSTD_MAGIC in data and SPIRV_MAGIC not in data:
        raise LoweringError("its device code is compressed", note="link it without --offload-compress")
    return images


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
    return _vector_images(output.read_bytes())


def _vector_images(data: bytes) -> list[Image]:
    """Also those that ocloc keeps inside a GPU binary."""
    options = register_options(data).items()
    images = (
        Image(code, next((words for span, words in options if start in span), ""))
        for start, code in _images(data)
    )
    return list(dict.fromkeys(image for image in images if b"SPV_INTEL_vector_compute" in image.code))


def _images(data: bytes) -> Iterator[tuple[int, bytes]]:
    """With offsets. SPIR-V states no size: it ends with the first function that no other follows."""
    starts = [found.start() for found in re.finditer(re.escape(SPIRV_MAGIC) + rb"\x00.\x01\x00", data)]
    for start, limit in zip(starts, [*starts[1:], len(data)], strict=False):
        words, at, end = array.array("I", data[start : limit - (limit - start) % 4]), _HEADER_WORDS, 0
        while at < len(words) and words[at] >> 16 and (at != end or words[at] & 0xFFFF == _OP_FUNCTION):
            opcode, at = words[at] & 0xFFFF, at + (words[at] >> 16)
            end = at if opcode == _OP_FUNCTION_END else end
        if end:
            yield start, words[:end].tobytes()
