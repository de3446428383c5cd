"""From an instruction back to the user's source and kernel."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from esimd_lower._errors import LoweringError
from esimd_lower._ir.function import Function
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.metadata import Metadata
from esimd_lower._ir.names import readable
from esimd_lower._ir.syntax import quote, split
from esimd_lower._ir.values import Value

# The folders of the libraries, each with files of which it holds one.
_LANDMARKS = {
    "include/sycl": ("sycl.hpp", "esimd_check.hpp"),
    "include/CL": ("cl.h", "sycl.hpp"),
    "include/std": ("experimental",),
    "include/c++": (".",),
    "libdevice": ("device.h",),
    "torch/include": ("ATen", "c10"),
}
_LIBRARY_PATH = re.compile(rf"(?<![^/])({'|'.join(map(re.escape, _LANDMARKS))})/")


class Frame(NamedTuple):
    file: str
    """As the compiler was given it."""
    line: int
    function: str
    directory: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def in_library(self) -> bool:
        """Whether this is in the SYCL or C++ headers."""
        return is_library(self.directory, self.file)


def is_library(directory: str, file: str) -> bool:
    path = os.path.normpath(os.path.join(directory, file))
    return any(_holds_library(path[: found.end()], found[1]) for found in _LIBRARY_PATH.finditer(path))


@functools.cache
def _holds_library(folder: str, name: str) -> bool:
    """A project may have a folder of that name too. One of another machine is taken at its name."""
    landmarks = (os.path.join(folder, file) for file in _LANDMARKS[name])
    return not (os.path.isabs(folder) and os.path.isdir(folder)) or any(map(os.path.exists, landmarks))


def frames(metadata: Metadata, location: str | None) -> list[Frame]:
    """The chain of inlined calls behind a `!dbg`, innermost first. A function's `!dbg` gives one frame."""
    chain, seen = [], set()
    while location not in seen and (fields := metadata.fields(location)):
        seen.add(location)
        scope = fields if "file" in fields else metadata.fields(fields.get("scope"))
        file = metadata.fields(scope.get("file"))
        while "unit" not in scope and "name" not in scope and scope.get("scope") not in seen:
            seen.add(scope.get("scope"))
            scope = metadata.fields(scope.get("scope"))
        line = int(fields.get("line", 0))
        chain.append(Frame(file.get("filename", "?"), line, scope.get("name", ""), file.get("directory", "")))
        location = fields.get("inlinedAt")
    return chain


def add_location(metadata: Metadata, chain: Sequence[Frame]) -> str:
    """The `!dbg` for which `frames` gives this chain. It serves findings, and no debugger."""
    location = "null"
    for frame in reversed(chain):
        file = f"!DIFile(filename: {quote(frame.file)}, directory: {quote(frame.directory)})"
        scope = f"!DISubprogram(name: {quote(frame.function)}, file: {metadata.add_node(file)}, spFlags: 0)"
        fields = f"line: {frame.line}, scope: {metadata.add_node(scope)}, inlinedAt: {location}"
        location = metadata.add_node(f"!DILocation({fields})")
    return location


def user_frame(chain: list[Frame]) -> Frame | None:
    """The innermost frame outside the headers, else the innermost."""
    known = [frame for frame in chain if frame.line]
    return next((frame for frame in known if not frame.in_library), known[0] if known else None)


def opening_frame(kernel: Function) -> Frame | None:
    """Where the outermost function of the user's in a kernel begins."""
    metadata = kernel.listing.metadata
    for instruction in reversed(kernel.instructions()):  # the first may be those of a functor's copy
        location, outermost = instruction.debug, None
        for frame in frames(metadata, location):
            outermost = outermost if frame.in_library else location
            location = metadata.fields(location).get("inlinedAt")
        while scope := "unit" not in metadata.fields(outermost) and metadata.fields(outermost).get("scope"):
            outermost = scope
        if chain := frames(metadata, outermost):
            return chain[0]
    return None


def variable_frames(alloca: Instruction) -> Iterator[Frame]:
    """Those of its declaration, and then of its uses."""
    function, name = alloca.function, re.compile(rf"{re.escape(alloca.value.text)}[,) ]")
    mentions = [item for item in function.instructions() if name.search(item.text)]
    for item in sorted(mentions, key=lambda item: item.opcode[0] != "#"):
        yield from frames(function.listing.metadata, item.debug)


def debug_record(instruction: Instruction) -> tuple[Value, str] | None:
    """If it says how a variable of the source follows from a value: that value, and the DWARF expression."""
    if instruction.opcode != "#dbg_value":
        return None
    value, _, expression, *_ = split(instruction.text.partition("(")[2][:-1])
    return None if value.startswith("!") else (Value.parse(value), expression)


def error_at(
    listing: Listing,
    function: Function,
    instruction: Instruction | None,
    message: str,
    note: str | None = None,
) -> LoweringError:
    """An error that names the kernel which reaches `function`, and the user's line where it is known."""
    kernels = [function] if function.is_kernel else listing.kernels()
    kernel = next((item for item in kernels if function.name in listing.reachable([item.name])), None)
    debug = (instruction and instruction.debug) or function.attachment("dbg")
    frame = user_frame(frames(listing.metadata, debug))
    return LoweringError(
        message if kernel else f"in function '{readable(function.name)}': {message}",
        kernel=readable(kernel.name) if kernel else None,
        location=str(frame) if frame else None,
        note=note,
    )


def error_at_call(listing: Listing, callee: str, message: str, note: str | None = None) -> LoweringError:
    """An error at the first use of the function `callee`."""
    for function in listing.definitions():
        if callee in function.references():
            return error_at(listing, function, next(iter(function.calls({callee})), None), message, note)
    return LoweringError(message, note=note)
