"""One printed function. Its header and its body are each read only when a pass asks for them."""

import functools
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any

from esimd_lower._ir.header import ATTACHMENT, FUNCTION_NAME, Header, Parameter, attribute_key
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.syntax import NAME, locals_in, substitute, symbol, symbols_in, unquote
from esimd_lower._ir.values import Value
from esimd_lower._ir.variable import attribute_value, string_attribute

_LINE = re.compile(r"^ +(switch .*\n(?:    .*\n)*  \].*|.+)|^(\S.*)", re.MULTILINE)
_LABEL = re.compile(NAME)
_LINKAGES = {"private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"}


class Block:
    def __init__(self, function: "Function", label: str, line: str | None = None) -> None:
        self.function = function
        self.label = label
        """With its `%`, as branches name it."""
        self._line = f"{label[1:]}:" if line is None else line
        self._instructions: list[Instruction] = []

    @property
    def instructions(self) -> list[Instruction]:
        """A snapshot, so that a pass can edit while it walks. Assign to it to rearrange the block."""
        for item in self._instructions:
            if item.erased or item.before or item.after:
                self._instructions = list(_flatten(self._instructions))
                break
        return list(self._instructions)

    @instructions.setter
    def instructions(self, instructions: Iterable[Instruction]) -> None:
        self._instructions = list(instructions)

    def append(self, instruction: Instruction) -> None:
        self._instructions.append(instruction)

    def prepend(self, instruction: Instruction) -> None:
        self._instructions.insert(0, instruction)

    @property
    def successors(self) -> list[str]:
        last = self._instructions[-1]
        return (self.instructions[-1] if last.erased or last.after else last).labels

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

    def __init__(self, text: str, listing: Any) -> None:
        self.listing = listing
        """The `Listing` that it stands in."""
        self.numbers_values = False
        """Whether new values get numbers and not names. Then they must be made from top to bottom."""
        self.name_prefix = ""
        """For new values, if they are to stand beside those of another function."""
        self._text = text
        self._line = text[: text.find("\n")] if "\n" in text else text
        self._blocks: list[Block] | None = None
        self._header: Header | None = None
        self._unedited_header = ""
        self._fresh = 0
        name = FUNCTION_NAME.search(self._line)
        assert name, self._line
        self.name = self._printed_name = unquote(name[1])
        self.is_definition = self._line.startswith("define")

    def __str__(self) -> str:
        line = self._line
        if self._header or self.name != self._printed_name:
            rendered = self.header.render(self.name, self.is_definition)
            line = line if rendered == self._unedited_header else rendered
        if not self.is_definition:
            return line
        return self._text if line is self._line and self._blocks is None else f"{line}\n{self.body_text}}}"

    @functools.cached_property
    def _body(self) -> str:
        return self._text[len(self._line) + 1 : -1]

    @property
    def header(self) -> Header:
        if self._header is None:
            self._header = Header(self._line, self.listing.attribute_groups)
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
            return dict(ATTACHMENT.findall(self._line, self._line.rfind(")"))).get(key)
        return self.header.attachments.get(key)

    @property
    def linkage(self) -> str:
        qualifiers = self._header.qualifiers if self._header else self._line.partition("@")[0].split(" ")
        return next((word for word in qualifiers if word in _LINKAGES), "external")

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
        return attribute_value(self.header.attributes, key)

    def set_attribute(self, key: str, value: str | int | None = None) -> None:
        if self.attribute(key) is not None:
            self.remove_attributes(lambda name: name == key)
        self.header.attributes.append(string_attribute(key, value))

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
            blocks.append(Block(self, f"%{max(numbers, default=-1) + 1}", ""))
        for instruction, line in _LINE.findall(self._body):
            if label := _LABEL.match(line):
                blocks.append(Block(self, "%" + label[0], line))
            else:
                blocks[-1].append(Instruction(instruction, self))
        return blocks

    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.blocks for instruction in block.instructions]

    def add_block(self, hint: str, index: int | None = None) -> Block:
        """An empty block, by default after all others."""
        block = Block(self, self.fresh(hint))
        self.blocks.insert(len(self.blocks) if index is None else index, block)
        return block

    def having(self, *operations: str) -> list[Instruction]:
        """The instructions that have one of these opcodes or stems."""
        if self._blocks is None and not self.mentions(*operations):
            return []
        return [item for item in self.instructions() if item.operation in operations]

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
            for name in instruction.used_names:
                users.setdefault(name, []).append(instruction)
        return users

    def replace_uses(self, replacements: Mapping[Value, Value], keep: Container[Instruction] = ()) -> None:
        """Replace local values and globals wherever they are used, except in the instructions to `keep`."""
        names = {old.text: new.text for old, new in replacements.items()}
        for instruction in self.instructions():
            start = len(instruction.result or "")
            text = instruction.text[:start] + substitute(instruction.text[start:], names)
            if text != instruction.text and instruction not in keep:
                instruction.set_text(text)

    def fresh(self, hint: str) -> str:
        """An unused `%name`."""
        self._fresh += 1
        if self.numbers_values:  # after those of the parameters and the entry block
            return f"%{len(self.parameters) + self._fresh}"
        name = f"%{self.name_prefix}{hint}.{self._fresh}"
        return self.fresh(hint) if name in self._printed_names else name

    @functools.cached_property
    def _printed_names(self) -> set[str]:
        names = {parameter.name for parameter in self.parameters} | {block.label for block in self.blocks}
        return names | set(locals_in(self._body))

    def parts(self) -> Iterator[object]:
        """Itself, and all that has been read of it."""
        yield self
        if self._header:
            yield from (self._header, *self._header.parameters)
        for block in self._blocks or ():
            yield from (block, *block.instructions)
