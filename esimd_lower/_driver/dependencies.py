"""Dependency files, in Make's syntax as the compiler writes it."""

import os
import re

_PREREQUISITE = re.compile(r"(?:\\[ #]|\S)+")


def read_rule(rule: bytes) -> list[str]:
    """The prerequisites of the first rule."""
    text = os.fsdecode(rule).replace("\\\n", " ")
    words = _PREREQUISITE.findall(text.partition("\n")[0].partition(": ")[2])
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]
