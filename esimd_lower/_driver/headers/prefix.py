"""The known headers that a source includes before any code, also by way of headers of its own.

Read ahead of the source, they see what they would have seen in it. Their guards then keep them from being
read again. Anything else ends the prefix, but for definitions of macros that come before all of them.
"""

import contextlib
import os
import re
from typing import NamedTuple

from esimd_lower._driver.plan import Command

OWN_FOLDERS = ("-iquote", "-I", "-isystem")
_COMPILERS_FOLDERS = ("-internal-isystem", "-internal-externc-isystem", "-idirafter")
_KNOWN = re.compile(r"(sycl|CL|sys|torch|ATen|c10|pybind11)/[\w/.]+(?<!\.def)(?<!\.inc)|\w+(\.h|\.hpp)?")
_HEAVY = re.compile(r"sycl|torch|ATen|c10|xpu")
_MARKS = ("ATen", "c10", "torch/all.h", "Python.h")
"""A folder with one of these is PyTorch's or Python's."""

_SPACE = r"(?:[ \t\r]|/\*(?:(?!\*/).)*\*/)*"
_END = rf"{_SPACE}(?://[^\n\\]*)?(?:\n|\Z)"
_BLANK = re.compile(
    r"(?:\s|//(?:[^\n\\]|\\(?![ \t\r]*\n))*(?:\n|\Z)|/\*.*?\*/|\A\xef\xbb\xbf)*+", re.DOTALL | re.ASCII
)
_INCLUDE = re.compile(rf'#[ \t]*include[ \t]*(?:<([^>\n]+)>|"([^"\n]+)"){_END}')
_DEFINE = re.compile(rf"#[ \t]*define[ \t]+(\w+)(?:[ \t][\w \t.+-]*)?{_END}")
_ONCE = re.compile(rf"#[ \t]*pragma[ \t]+once{_END}")
_GUARD = re.compile(
    rf"#[ \t]*ifndef[ \t]+((?!SYCL_|C10_|TORCH_|AT_|Py)[A-Za-z]\w*_(?:H|HPP|HH|INCLUDED)_*){_END}"
    rf"\s*#[ \t]*define[ \t]+\1{_END}"
)
_MAX_DEPTH = 8

# On the host these come before everything, as the integration header includes them.
_FOR_INTEGRATION = (
    "sycl/detail/defines_elementary.hpp",
    "sycl/detail/kernel_desc.hpp",
    "sycl/ext/oneapi/experimental/free_function_traits.hpp",
    "sycl/access/access.hpp",
)


class Line(NamedTuple):
    text: str
    stack: tuple[str, ...]
    """The `file:line` of each `#include` on the way to it, and its own."""
    macro: str | None = None


class Prefix(NamedTuple):
    lines: tuple[Line, ...] = ()

    @property
    def is_worth_keeping(self) -> bool:
        return any(_HEAVY.search(line.text) and not line.macro for line in self.lines)

    def text(self, command: Command) -> bytes:
        """The source will define its macros again, so the headers must have left them as they were."""
        checks = (f"#ifndef {line.macro}\n#error\n#endif\n{line.text}" for line in self.lines if line.macro)
        first = [f"#include <{name}>" if "-fsycl-is-host" in command else "" for name in _FOR_INTEGRATION]
        return os.fsencode("\n".join([*first, *(line.text for line in self.lines), *checks, ""]))

    def in_source(self, diagnostics: bytes, file: str) -> bytes:
        """With the source's own lines in each stack of includes."""

        def stack(found: re.Match[bytes]) -> bytes:
            place = int(found[1]) - len(_FOR_INTEGRATION) - 1
            steps = self.lines[place].stack if 0 <= place < len(self.lines) else ()
            return b"".join(b"In file included from %s:\n" % os.fsencode(step) for step in steps)

        included = b"In file included from "
        return re.sub(
            rb"(?:%s.*:\n)*%s%s:(\d+):\n" % (included, included, re.escape(os.fsencode(file))),
            stack,
            diagnostics,
        )


def prefix_of(command: Command) -> Prefix:
    reader = _Reader(command)
    with contextlib.suppress(OSError):
        forced = (reader.include(name, ".", ("<built-in>:1",)) for name in command.values("-include"))
        if not command.values("-imacros", "-ivfsoverlay", "-finput-charset=") and all(forced):
            reader.read(command[-1], ())
    lines = reader.lines
    return Prefix(tuple(lines) if any(not line.macro for line in lines) else ())


class _Reader:
    """Its methods give whether the prefix goes on."""

    def __init__(self, command: Command) -> None:
        self._command, self._entered = command, set[str]()
        self.lines: list[Line] = []

    def read(self, path: str, stack: tuple[str, ...]) -> bool:
        if os.path.realpath(path) in self._entered or len(stack) > _MAX_DEPTH or not os.path.isfile(path):
            return False
        self._entered.add(os.path.realpath(path))
        with open(path, encoding="latin-1", newline="") as file:
            text, place = file.read(), 0
        while (blank := _BLANK.match(text, place)) and (place := blank.end()) < len(text):
            here = (*stack, f"{path}:{text.count(chr(10), 0, place) + 1}")
            if found := _INCLUDE.match(text, place):
                name = os.fsdecode((found[1] or found[2]).encode("latin-1"))
                if not self.include(name, found[2] and (os.path.dirname(path) or "."), here):
                    return False
            elif (found := _GUARD.match(text, place)) and not any(found[1] in word for word in self._command):
                pass
            elif (found := _DEFINE.match(text, place)) and all(line.macro for line in self.lines):
                self.lines.append(Line(found[0].partition("/")[0].rstrip(), here, found[1]))
            elif not (found := _ONCE.match(text, place)):
                return False
            place = found.end()
        return True

    def include(self, name: str, beside: str | None, stack: tuple[str, ...]) -> bool:
        """`beside` is the first folder to look in for a name in quotes."""
        values = self._command.values
        own = [*([beside, *values("-iquote")] if beside else []), *values("-I"), *values("-isystem")]
        for folder in (*own, *values(*_COMPILERS_FOLDERS)):
            if os.path.isfile(path := os.path.join(folder, name)):
                is_absolute = os.path.isabs(name)
                top, name_there = os.path.split(name) if is_absolute else (folder, name)
                is_library = (folder not in own and not is_absolute) or any(
                    os.path.exists(f"{top}/{mark}") for mark in _MARKS
                )
                if not is_library or (folder == beside and not is_absolute):
                    return self.read(path, stack)
                if _KNOWN.fullmatch(name_there):
                    self.lines.append(
                        Line(f'#include "{name}"' if is_absolute else f"#include <{name}>", stack)
                    )
                return bool(_KNOWN.fullmatch(name_there))
        return False
