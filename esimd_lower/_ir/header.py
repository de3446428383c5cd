"""The first line of a printed function."""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from esimd_lower._ir.syntax import NAME, first_type, split, symbol, words
from esimd_lower._ir.values import Value

FUNCTION_NAME = re.compile(rf"@({NAME})\(")
ATTACHMENT = re.compile(r" !([-\w$.\\]+) (!\d+)")
_LAST_ATTACHMENTS = re.compile(r'(?: ![^ "]+ !\d+)+$')
_BEFORE_ATTRIBUTES = ("unnamed_addr", "local_unnamed_addr", "addrspace(")
_AFTER_ATTRIBUTES = ("section", "partition", "comdat", "align ", "gc", "prefix", "prologue", "personality")


class Signature(NamedTuple):
    name: str
    result: str
    parameters: tuple[str, ...]


class Parameter:
    def __init__(self, type: str, attributes: list[str], name: str) -> None:
        self.type = type
        self.attributes = attributes
        self.name = name
        """With its `%`; empty in a declaration."""

    @property
    def value(self) -> Value:
        return Value(self.type, self.name)

    @property
    def byval(self) -> str | None:
        """The type that is passed by value behind this pointer."""
        return next((word[len("byval(") : -1] for word in self.attributes if word.startswith("byval(")), None)

    @property
    def alignment(self) -> int | None:
        """What it promises of the pointer."""
        return next((int(word.split()[1]) for word in self.attributes if word.startswith("align ")), None)

    def __str__(self) -> str:
        return " ".join([self.type, *self.attributes, self.name]).rstrip()


class Header:
    """`define QUALIFIERS RETURN_TYPE @name(PARAMETERS) PLACEMENT ATTRIBUTES TRAILER ATTACHMENTS`."""

    def __init__(self, line: str, groups: Mapping[str, list[str]]) -> None:
        name = FUNCTION_NAME.search(line)
        assert name, line
        front, back = line[: name.start()], line[name.end() - 1 :].removesuffix(" {")
        last = _LAST_ATTACHMENTS.search(back)
        qualifiers = _words(ATTACHMENT.sub("", front))[1:]
        start = first_type(list(qualifiers))
        listed, *rest = _words(back[: last.start()] if last else back)
        parameters = [_words(item) for item in _items(listed)]
        end = next((i for i, word in enumerate(rest) if word.startswith(_AFTER_ATTRIBUTES)), len(rest))

        self.qualifiers = list(qualifiers[:start])
        """Linkage, calling convention and the result's attributes."""
        self.return_type = qualifiers[start]
        self.parameters = [_parameter(*parts) for parts in parameters if parts != ("...",)]
        self.variadic = ("...",) in parameters
        self.placement = [word for word in rest if word.startswith(_BEFORE_ATTRIBUTES)]
        self.attributes = [
            item for word in rest[len(self.placement) : end] for item in groups.get(word, [word])
        ]
        """With groups expanded: `noinline`, `"VCFunction"`, `"VCSLMSize"="0"`."""
        self.trailer = rest[end:]
        """Section, comdat and alignment."""
        self.attachments: dict[str, str] = dict(ATTACHMENT.findall(front + last[0] if last else front))
        """Such as `{"dbg": "!5"}`."""

    def render(self, name: str, is_definition: bool) -> str:
        listed = ", ".join([*map(str, self.parameters), *["..."] * self.variadic])
        main = [*self.qualifiers, self.return_type, f"{symbol(name)}({listed})"]
        main += [*self.placement, *self.attributes, *self.trailer]
        attachments = [f"!{key} {node}" for key, node in self.attachments.items()]
        return " ".join(
            ["define", *main, *attachments, "{"] if is_definition else ["declare", *attachments, *main]
        )


# Kernels made from one template differ in little but their names.
@functools.lru_cache(maxsize=1 << 10)
def _words(text: str) -> tuple[str, ...]:
    return tuple(words(text))


@functools.lru_cache(maxsize=1 << 10)
def _items(parenthesized: str) -> tuple[str, ...]:
    return tuple(split(parenthesized[1:-1]))


def _parameter(type: str, *rest: str) -> Parameter:
    is_named = bool(rest) and rest[-1].startswith("%")
    return Parameter(type, list(rest[:-1] if is_named else rest), rest[-1] if is_named else "")


@functools.lru_cache(maxsize=1 << 10)
def attribute_key(word: str) -> str:
    """`"VCSLMSize"="0"` gives `VCSLMSize`, and `memory(none)` gives `memory`."""
    return word.split('"')[1] if word.startswith('"') else word.partition("(")[0]
