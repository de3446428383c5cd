"""Dependency files, in Make's syntax as the compiler writes it."""

import os
import re

_PREREQUISITE = re.compile(r"(?:\\[ #]|\S)+")


def read_rule(rule: bytes) -> list[str]:
    """The prerequisites of the first rule."""
    return list(map(_unescaped, _split(rule)[1]))


def with_source_first(rule: bytes, source: str, has_phony_targets: bool) -> bytes:
    """Clang lists a precompiled header's files ahead of the source. `-MP` makes a target of all but that."""
    targets, words = _split(rule)
    words.sort(key=lambda word: os.path.normpath(_unescaped(word)) != os.path.normpath(source))
    lines = [f"{targets}: " + " \\\n  ".join(words), *(f"{word}:" for word in words[1:] if has_phony_targets)]
    return os.fsencode("".join(f"{line}\n" for line in lines))


def _split(rule: bytes) -> tuple[str, list[str]]:
    targets, _, rest = os.fsdecode(rule).replace("\\\n", " ").partition("\n")[0].partition(": ")
    return targets, _PREREQUISITE.findall(rest)


def _unescaped(word: str) -> str:
    return re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")
