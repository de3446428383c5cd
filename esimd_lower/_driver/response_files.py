"""`@FILE` arguments, read as Clang reads them on Linux, but in any encoding that an editor may have saved."""

import os
import re
from collections.abc import Iterable

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import encode_text, read_text

_MAX_BYTES = 64 << 20
_MAX_FILES = 10_000
_MAX_DEPTH = 100

# Unlike a shell's: a backslash escapes inside either kind of quotes, and an open quote ends with the file.
_QUOTED = r""" "((?:\\.|[^"])*+)"? | '((?:\\.|[^'])*+)'? """
_WORD = re.compile(rf"(?: \\. | {_QUOTED} | [^ \t\n] )++", re.VERBOSE | re.DOTALL)
_PIECE = re.compile(rf"\\(.) | {_QUOTED}", re.VERBOSE | re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_CONTINUATION = re.compile(r"(?<=[ \t])\\[ \t]*+\n")


def split_arguments(text: str) -> list[str]:
    words = (_PIECE.sub(_unquote, word[0]) for word in _WORD.finditer(_CONTINUATION.sub("\n", text)))
    return [word for word in words if word]


def _unquote(piece: re.Match[str]) -> str:
    return piece[1] or _ESCAPE.sub(r"\1", piece[2] or piece[3] or "")


def join_arguments(arguments: Iterable[str]) -> str:
    return "".join('"' + re.sub(r'([\\"])', r"\\\1", argument) + '"\n' for argument in arguments)


def expand(arguments: Iterable[str]) -> list[str]:
    """Replace each `@FILE` by the arguments in it. One that names no file stays as it is."""
    expanded: list[str] = []
    opened = 0

    def add(items: Iterable[str], enclosing: tuple[str, ...]) -> None:
        nonlocal opened
        for item in items:
            path = item[1:]
            if not (item.startswith("@") and os.path.exists(path)):
                expanded.append(item)
                continue
            opened += 1
            if os.path.realpath(path) in enclosing:
                raise LoweringError("this response file includes itself", file=path)
            if opened > _MAX_FILES or len(enclosing) >= _MAX_DEPTH:
                limits = f"{_MAX_FILES} files, nested {_MAX_DEPTH} deep"
                raise LoweringError(f"response files exceed the limit of {limits}", file=path)
            add(_read(path), (*enclosing, os.path.realpath(path)))

    add(arguments, ())
    return expanded


def _read(path: str) -> list[str]:
    text = read_text(path, _MAX_BYTES)
    if "\0" in text:
        raise LoweringError("this response file is not text", file=path, note="save it as UTF-8")
    return [os.fsdecode(encode_text(argument)) for argument in split_arguments(text)]


def in_memory(arguments: Iterable[str]) -> str:
    """An `@FILE` argument for a program that this process starts. It leaves no file to clean up."""
    descriptor = os.memfd_create("arguments", 0)
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(os.fsencode(join_arguments(arguments)))
    return f"@/proc/self/fd/{descriptor}"
