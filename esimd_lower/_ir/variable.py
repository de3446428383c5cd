"""One printed global variable."""

import re
from collections.abc import Mapping

from esimd_lower._ir import types
from esimd_lower._ir.syntax import NAME, split, symbol, symbols_in, unquote, words
from esimd_lower._ir.values import Value, address_of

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
    def address(self) -> Value:
        return address_of(self.name, self.address_space)

    @property
    def alignment(self) -> int | None:
        return next((int(option.split()[1]) for option in self.options if option.startswith("align ")), None)

    @property
    def initial_value(self) -> Value:
        return Value(self.type, self.initializer)

    @property
    def is_constant(self) -> bool:
        return self.qualifiers[-1] == "constant"

    def make_constant(self) -> None:
        self.qualifiers[-1] = "constant"

    def attachment(self, key: str) -> str | None:
        """The `!N` that is attached as `!key`."""
        return next((option.split()[1] for option in self.options if option.startswith(f"!{key} ")), None)

    def set_attachment(self, key: str, node: str) -> None:
        self.options = [
            *(option for option in self.options if not option.startswith(f"!{key} ")),
            f"!{key} {node}",
        ]

    @property
    def is_alias(self) -> bool:
        return self.qualifiers[-1] in ("alias", "ifunc")

    def attribute(self, key: str) -> str | None:
        """The value of the string attribute `"key"`: empty if it has none, None if it is absent."""
        return attribute_value(self.attributes, key)

    def references(self) -> list[str]:
        """The functions and globals that its value names."""
        return symbols_in(" ".join([self.initializer, *self.options]))


def string_attribute(key: str, value: object = None) -> str:
    return f'"{key}"' if value is None else f'"{key}"="{value}"'


def attribute_value(attributes: list[str], key: str) -> str | None:
    quoted = f'"{key}"'
    for word in attributes:
        if word.startswith(quoted):
            return unquote(word[len(key) + 3 :])
    return None
