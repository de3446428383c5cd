"""One printed function. Its header and its body are each read only when a pass asks for them."""

import functools
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass

from esimd_lower._ir.instruction import Instruction, Value
from esimd_lower._ir.syntax import (
    NAME,
    first_type,
    locals_in,
    split,
    substitute,
    symbol,
    symbols_in,
    unquote,
    words,
)
from esimd_lower._ir.variable import string_attribute

_NAME = re.compile(rf"@({NAME})\(")
_ATTACHMENT = re.compile(r" !([-\w$.\\]+) (!\d+)")
_LINE = re.compile(r"^ +(switch .*\n(?:    .*\n)*  \].*|.+)|^(\S.*)", re.MULTILINE)
_LABEL = re.compile(NAME)
_LINKAGES = {"private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"}
_BEFORE_ATTRIBUTES = ("unnamed_addr", "local_unnamed_addr", "addrspace(")
_AFTER_ATTRIBUTES = ("section", "partition", "comdat", "align ", "gc", "prefix", "prologue", "personality")


@dataclass
class Parameter:
    type: str
    attributes: list[str]
    name: str
    """With its `%`; empty in a declaration."""

    @property
    def value(self) -> Value:
        return Value(self.type, self.name)

    @property
    def byval(self) -> str | None:
        """The type that is passed by value behind this pointer."""
        return next((word[len("byval(") : -1] for word in self.attributes if word.startswith("byval(")), None)

    def __str__(self) -> str:
        return " ".join([self.type, *self.attributes, self.name]).rstrip()


@dataclass
class Header:
    """`define QUALIFIERS RETURN_TYPE @name(PARAMETERS) PLACEMENT ATTRIBUTES TRAILER ATTACHMENTS`."""

    qualifiers: list[str]
    """Linkage, calling convention and the result's attributes."""
    return_type: str
    parameters: list[Parameter]
    variadic: bool
    placement: list[str]
    attributes: list[str]
    """With groups expanded: `noinline`, `"VCFunction"`, `"VCSLMSize"="0"`."""
    trailer: list[str]
    """Section, comdat and alignment."""
    attachments: dict[str, str]
    """Such as `{"dbg": "!5"}`."""

    @classmethod
    def parse(cls, line: str, groups: Mapping[str, list[str]]) -> "Header":
        name = _NAME.search(line)
        assert name, line
        front = words(_ATTACHMENT.sub("", line[: name.start()]))[1:]
        listed, *rest = split(line[name.end() - 1 :].removesuffix(" {"), " ")
        attached = next((index for index, word in enumerate(rest) if word.startswith("!")), len(rest))
        attachments = dict(_ATTACHMENT.findall(" ".join([line[: name.start()], *rest[attached:]])))
        rest = words(" ".join(rest[:attached]))
        placement = [word for word in rest if word.startswith(_BEFORE_ATTRIBUTES)]
        end = next((i for i, word in enumerate(rest) if word.startswith(_AFTER_ATTRIBUTES)), len(rest))
        attributes = [item for word in rest[len(placement) : end] for item in groups.get(word, [word])]
        items = split(listed[1:-1])
        parameters = [_parameter(words(item)) for item in items if item != "..."]
        start = first_type(front)
        return cls(
            front[:start],
            front[start],
            parameters,
            "..." in items,
            placement,
            attributes,
            rest[end:],
            attachments,
        )

    def render(self, name: str, is_definition: bool) -> str:
        listed = ", ".join([*map(str, self.parameters), *["..."] * self.variadic])
        main = [*self.qualifiers, self.return_type, f"{symbol(name)}({listed})"]
        main += [*self.placement, *self.attributes, *self.trailer]
        attachments = [f"!{key} {node}" for key, node in self.attachments.items()]
        return " ".join(
            ["define", *main, *attachments, "{"] if is_definition else ["declare", *attachments, *main]
        )


def _parameter(parts: list[str]) -> Parameter:
    name = parts.pop() if len(parts) > 1 and parts[-1].startswith("%") else ""
    return Parameter(parts[0], parts[1:], name)


class Block:
    def __init__(self, label: str, line: str | None = None, instructions: Iterable[Instruction] = ()) -> None:
        self.label = label
        """With its `%`, as branches name it."""
        self._line = f"{label[1:]}:" if line is None else line
        self._instructions = list(instructions)

    @property
    def instructions(self) -> list[Instruction]:
        """A snapshot, so that a pass can edit while it walks. Assign to it to rearrange the block."""
        if any(item.erased or item.before or item.after for item in self._instructions):
            self._instructions = list(_flatten(self._instructions))
        return list(self._instructions)

    @instructions.setter
    def instructions(self, instructions: Iterable[Instruction]) -> None:
        self._instructions = list(instructions)

    @property
    def successors(self) -> list[str]:
        return self.instructions[-1].labels

    def __str__(self) -> str:
        lines = [("    " if item.opcode[0] == "#" else "  ") + item.text for item in self.instructions]
        return "\n".join([self._line, *lines] if self._line else lines) + "\n"


def _flatten(instructions: list[Instruction]) -> Iterator[Instruction]:
    for instruction in instructions:
        if not (instruction.before or instruction.after):
            if not instruction.erased:
                yield instruction
            continue
        before, after = instruction.before, instruction.after
        instruction.before, instruction.after = [], []
        yield from _flatten([*before, instruction, *after])


class Function:
    """Numbered values may be dropped but must stay in rising order: to move code, name the values first."""

    def __init__(self, text: str, groups: Mapping[str, list[str]]) -> None:
        self._line, _, body = text.partition("\n")
        self._body = body.removesuffix("}")
        self._groups = groups
        self._blocks: list[Block] | None = None
        self._header: Header | None = None
        self._unedited_header = ""
        self._fresh = 0
        name = _NAME.search(self._line)
        assert name, self._line
        self.name = self._printed_name = unquote(name[1])
        self.is_definition = self._line.startswith("define")

    def __str__(self) -> str:
        line = self._line
        if self._header or self.name != self._printed_name:
            rendered = self.header.render(self.name, self.is_definition)
            line = line if rendered == self._unedited_header else rendered
        return f"{line}\n{self.body_text}}}" if self.is_definition else line

    @property
    def header(self) -> Header:
        if self._header is None:
            self._header = Header.parse(self._line, self._groups)
            self._unedited_header = self._header.render(self._printed_name, self.is_definition)
        return self._header

    @property
    def parameters(self) -> list[Parameter]:
        return self.header.parameters

    @property
    def is_kernel(self) -> bool:
        if self._header is None:
            return self.is_definition and " spir_kernel " in self._line.partition("@")[0]
        return self.is_definition and "spir_kernel" in self.header.qualifiers

    def attachment(self, key: str) -> str | None:
        """The `!N` that is attached as `!key`."""
        if self._header is None and self.is_definition:  # the attachments end the line
            return dict(_ATTACHMENT.findall(self._line, self._line.rfind(")"))).get(key)
        return self.header.attachments.get(key)

    @property
    def linkage(self) -> str:
        return next((word for word in self.header.qualifiers if word in _LINKAGES), "external")

    def make_internal(self) -> None:
        dropped = {*_LINKAGES, "dso_local", "hidden", "protected"}
        self.header.qualifiers = ["internal", *(w for w in self.header.qualifiers if w not in dropped)]
        self.header.trailer = [word for word in self.header.trailer if not word.startswith("comdat")]

    def make_declaration(self) -> None:
        """Drop the body."""
        header = self.header
        header.qualifiers = [word for word in header.qualifiers if word not in _LINKAGES]
        header.trailer, header.attachments = [], {}
        self.is_definition, self._body, self._blocks = False, "", None

    def attribute(self, key: str) -> str | None:
        """The value of the string attribute `"key"`: empty if it has none, None if it is absent."""
        return string_attribute(self.header.attributes, key)

    def set_attribute(self, key: str, value: str | int | None = None) -> None:
        self.remove_attributes(lambda name: name == key)
        self.header.attributes.append(f'"{key}"' if value is None else f'"{key}"="{value}"')

    def remove_attributes(self, is_unwanted: Callable[[str], bool]) -> None:
        """`is_unwanted` sees bare keys: `noinline`, `VCSLMSize`, `memory`."""
        self.header.attributes = [w for w in self.header.attributes if not is_unwanted(attribute_key(w))]

    @property
    def body_text(self) -> str:
        return self._body if self._blocks is None else "\n".join(map(str, self._blocks))

    @property
    def blocks(self) -> list[Block]:
        if self._blocks is None:
            self._blocks = self._read_blocks()
        return self._blocks

    def _read_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        if self._body.startswith(" "):  # an unnamed entry block takes the number after the parameters'
            numbers = [int(p.name[1:]) for p in self.parameters if p.name[1:].isdigit()]
            blocks.append(Block(f"%{max(numbers, default=-1) + 1}", ""))
        for instruction, line in _LINE.findall(self._body):
            if label := _LABEL.match(line):
                blocks.append(Block("%" + label[0], line))
            else:
                blocks[-1]._instructions.append(Instruction(instruction))
        return blocks

    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.blocks for instruction in block.instructions]

    def mentions(self, *fragments: str) -> bool:
        """A quick test for whether the body is worth reading."""
        text = self.body_text
        return any(fragment in text for fragment in fragments)

    def calls(self, callees: Container[str]) -> list[Instruction]:
        if not any(name in callees for name in self.references()):
            return []
        return [item for item in self.instructions() if (callee := item.callee) and callee in callees]

    def references(self) -> list[str]:
        """The functions and globals that the body names."""
        return self._printed_references if self._blocks is None else symbols_in(self.body_text)

    def callees(self) -> list[str]:
        """The functions that the body calls directly."""
        text = self.body_text
        return [name for name in self.references() if f"{symbol(name)}(" in text]

    @functools.cached_property
    def _printed_references(self) -> list[str]:
        return symbols_in(self._body)

    def definitions(self) -> dict[str, Instruction]:
        """The instruction behind each `%name`; a snapshot."""
        return {item.result: item for item in self.instructions() if item.result}

    def users(self) -> dict[str, list[Instruction]]:
        """The instructions that use each `%name`, debug records aside; a snapshot."""
        users: dict[str, list[Instruction]] = {}
        for instruction in self.instructions():
            if not instruction.opcode.startswith("#"):
                for name in set(locals_in(instruction.text[len(instruction.result or "") :])):
                    users.setdefault(name, []).append(instruction)
        return users

    def replace_uses(self, replacements: Mapping[str, str]) -> None:
        """Replace `%name` or `@name` wherever it is used. Definitions keep their names."""
        for instruction in self.instructions():
            start = len(instruction.result or "")
            text = instruction.text[:start] + substitute(instruction.text[start:], replacements)
            if text != instruction.text:
                instruction.set_text(text)

    def prepend(self, *lines: str) -> None:
        """Add instructions at the very start."""
        self.blocks[0].instructions = [*map(Instruction, lines), *self.blocks[0].instructions]

    def fresh(self, hint: str) -> str:
        """An unused `%name`."""
        self._fresh += 1
        name = f"%{hint}.{self._fresh}"
        return self.fresh(hint) if name in self._printed_names else name

    @functools.cached_property
    def _printed_names(self) -> set[str]:
        names = {parameter.name for parameter in self.parameters} | {block.label for block in self.blocks}
        return names | set(locals_in(self._body))


def attribute_key(word: str) -> str:
    """`"VCSLMSize"="0"` gives `VCSLMSize`, and `memory(none)` gives `memory`."""
    return word.split('"')[1] if word.startswith('"') else word.partition("(")[0]
