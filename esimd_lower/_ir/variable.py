"""One printed global variable."""

import re
from collections.abc import Mapping

from esimd_lower._ir import types
from esimd_lower._ir.syntax import NAME, split, symbol, symbols_in, unquote, words

_NAME = re.compile(rf"@({NAME}) = ")
_KINDS = ("global", "constant", "alias", "ifunc")


class Variable:
    """`@name = QUALIFIERS TYPE INITIALIZER, OPTIONS ATTRIBUTES`."""

    def __init__(self, line: str, groups: Mapping[str, list[str]]) -> None:
        name = _NAME.match(line)
        assert name, line
        rest, _, group = line[name.end() :].rpartition(" ")
        if group not in groups:
            rest, group = line[name.end() :], ""
        first, *options = split(rest)
        parts = words(first)
        end = next(index for index, word in enumerate(parts) if word in _KINDS) + 1

        self.name = unquote(name[1])
        self.qualifiers = parts[:end]
        """Linkage, address space, and last `global`, `constant` or `alias`."""
        self.type = parts[end]
        self.initializer = " ".join(parts[end + 1 :])
        """Empty in a declaration."""
        self.options = options
        """Such as `align 4`, `comdat` and `!dbg !7`."""
        self.attributes = list(groups.get(group, []))

    def __str__(self) -> str:
        first = " ".join(filter(None, [*self.qualifiers, self.type, self.initializer]))
        return " ".join([f"{symbol(self.name)} =", ", ".join([first, *self.options]), *self.attributes])

    @property
    def address_space(self) -> int:
        stated = (word for word in self.qualifiers if word.startswith("addrspace("))
        return types.address_space("ptr " + next(stated, "addrspace(0)")) or 0

    @property
    def is_constant(self) -> bool:
        return self.qualifiers[-1] == "constant"

    @property
    def is_alias(self) -> bool:
        return self.qualifiers[-1] in ("alias", "ifunc")

    def attribute(self, key: str) -> str | None:
        """The value of the string attribute `"key"`: empty if it has none, None if it is absent."""
        return string_attribute(self.attributes, key)

    def references(self) -> list[str]:
        """The functions and globals that its value names."""
        return symbols_in(" ".join([self.initializer, *self.options]))


def string_attribute(attributes: list[str], key: str) -> str | None:
    quoted = f'"{key}"'
    for word in attributes:
        if word.startswith(quoted):
            return unquote(word[len(key) + 3 :])
    return None
