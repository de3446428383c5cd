"""A key for all that a run of `esimd-c++` depends on, but for the headers that its sources include."""

import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from esimd_lower._driver import compiler, response_files
from esimd_lower._tools import cache, process, toolchain

_THIN_ARCHIVE = b"!<thin>\n"  # which only names its members
# A random name, and how many cores are free.
_WITHOUT_EFFECT = re.compile(r"(-fsycl-unique-prefix|-fsycl-max-parallel-link-jobs|--jobs)=\w+")


def command_key(arguments: Sequence[str], start: Path = Path(), output: Path | None = None) -> str | None:
    """None if the result cannot be kept. Relative paths begin at `start`.

    icpx lists the jobs that it would run. Those show what its configuration and the environment add, and
    name each tool, object and archive, also one that `-l` stands for.
    """
    icpx = compiler.prepare([_from(start, argument) for argument in arguments])
    if icpx.settings.kernels:  # hand-edited files are input too
        return None
    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        command: process.Command = [icpx.program, "-###", *icpx.arguments]
        listed = process.run(command, cwd=start, env=icpx.environment | {"TMPDIR": folder}, with_errors=True)
    jobs = "\n".join(line for line in os.fsdecode(listed).splitlines() if line.startswith(' "'))
    words = [
        _WITHOUT_EFFECT.sub("", word)
        for word in (*icpx.arguments, *response_files.split_arguments(jobs))
        if os.path.basename(folder) not in word
    ]
    files = [*files_named(words, start), *_archives(icpx.arguments, words, start)]
    files = [path for path in files if path != output]
    if any(map(_is_thin_archive, files)):
        return None
    lowers = any(word.endswith("/sycl-post-link") for word in words)  # a mere compile runs nothing of ours
    tools = toolchain.identity(icpx.program), repr(icpx.settings), cache.source_identity() if lowers else ""
    return cache.key(*tools, *words, *map(file_key, files))


def _from(start: Path, argument: str) -> str:
    return f"@{start / argument[1:]}" if argument.startswith("@") else argument


def files_named(words: Iterable[str], start: Path) -> list[Path]:
    """As a whole word, or as in `-input=FILE` and `-Wl,FILE`."""
    pieces = dict.fromkeys(piece for word in words for piece in (word, *re.split("[=,]", word)))
    return [start / piece for piece in pieces if os.path.isfile(start / piece)]


def _archives(arguments: Sequence[str], words: Sequence[str], start: Path) -> list[Path]:
    """Each that one of the user's `-l` may stand for. A shared library is read only when it is loaded."""
    pieces = [piece for argument in arguments for piece in argument.split(",")]
    names = [name[1:] if name.startswith(":") else f"lib{name}.a" for name in _values("-l", pieces)]
    paths = (start / folder / name for name in names for folder in _values("-L", [*pieces, *words]))
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]


def _values(option: str, words: Sequence[str]) -> list[str]:
    pairs = zip(words, [*words[1:], ""], strict=True)
    return [word.removeprefix(option) or after for word, after in pairs if word.startswith(option)]


def _is_thin_archive(path: Path) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_THIN_ARCHIVE)) == _THIN_ARCHIVE


def file_key(path: Path) -> str:
    """By content, unless the file is a part of the compiler or of the system."""
    if os.path.normpath(path).startswith(
        (f"{toolchain.dpcpp_root()}/", "/usr/bin/", "/usr/lib/", "/lib/", "/lib64/")
    ):
        return toolchain.identity(path)
    return cache.key(path.read_bytes())
