"""The printed metadata of a module."""

import functools
import re
from collections.abc import Sequence

from esimd_lower._ir.syntax import quote, split, unquote
from esimd_lower._ir.values import Value, i32

_LINE = re.compile(r"^(\S+) = (.*)", re.MULTILINE)
_NODE = re.compile(r'"[^"]*"|(!\d+)')


class Node(str):
    """The `!N` of a node, as opposed to a string."""


class Metadata:
    def __init__(self, text: str) -> None:
        self._text = text.replace("\n\n", "\n")

    @functools.cached_property
    def nodes(self) -> dict[str, str]:
        """The text of each `!N` and each `!name`."""
        return dict(_LINE.findall(self._text))

    def __str__(self) -> str:
        if "nodes" not in vars(self):  # they have not even been read
            return self._text
        return "\n".join(map(" = ".join, self.nodes.items())) + "\n" if self.nodes else ""

    def names(self) -> list[str]:
        """The named lists, such as `!llvm.ident`."""
        return [key for key in self.nodes if not key[1:].isdigit()]

    def closure(self, text: str) -> dict[str, str]:
        """The numbered nodes that `text` names, directly or through others."""
        found: dict[str, str] = {}
        pending = [text]
        while pending:
            for key in _NODE.findall(pending.pop()):
                if key and key not in found:
                    found[key] = self.nodes[key]
                    pending.append(found[key])
        return found

    def elements(self, node: str | None) -> list[str]:
        """The items of a tuple, given as `!N`, `!name` or `!{...}`; none if there is no such tuple."""
        text = self.nodes.get(node or "", node or "").removeprefix("distinct ")
        return list(_items(text)) if text.startswith("!{") else []

    def integers(self, node: str | None) -> list[int | None]:
        """The items of a tuple; None for one that is no integer."""
        return [integer(item) for item in self.elements(node)]

    def strings(self, node: str | None) -> list[str | None]:
        """The items of a tuple; None for one that is no string."""
        return [string(item) for item in self.elements(node)]

    def fields(self, node: str | None) -> dict[str, str]:
        """The fields of a debug-info node, with strings unquoted."""
        text = self.nodes.get(node or "", "").removeprefix("distinct ")
        if not text.startswith("!DI"):
            return {}
        pairs = (item.partition(": ") for item in split(text.partition("(")[2][:-1]))
        return {key: unquote(value) for key, _, value in pairs}

    def add(self, *items: Node | str | int | Value) -> Node:
        """Add a tuple. A number becomes an `i32`."""
        return self.add_node(tuple_text(list(map(_spell, items))))

    def add_node(self, text: str) -> Node:
        self._last += 1
        self.nodes[f"!{self._last}"] = text
        return Node(f"!{self._last}")

    @functools.cached_property
    def _last(self) -> int:
        """LLVM prints nodes in rising order."""
        return next((int(key[1:]) for key in reversed(self.nodes) if key[1:].isdigit()), -1)

    def set_list(self, name: str, nodes: Sequence[str]) -> None:
        """Set the named list `!name`; an empty one is removed."""
        if nodes:
            self.nodes[name] = tuple_text(nodes)
        else:
            self.nodes.pop(name, None)


@functools.lru_cache(maxsize=1 << 10)
def _items(tuple_text: str) -> tuple[str, ...]:
    return tuple(split(tuple_text[2:-1]))


def _spell(item: Node | str | int | Value) -> str:
    if isinstance(item, str):
        return item if isinstance(item, Node) else f"!{quote(item)}"
    return str(i32(item) if isinstance(item, int) else item)


def tuple_text(items: Sequence[str]) -> str:
    return "!{" + ", ".join(items) + "}"


def integer(item: str) -> int | None:
    return Value.parse(item).integer if item.startswith("i") else None


def string(item: str) -> str | None:
    return unquote(item[1:]) if item.startswith('!"') else None
