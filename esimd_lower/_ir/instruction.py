"""One printed instruction, read on demand and edited by replacing its text."""

import functools
import re
from typing import Any

from esimd_lower._ir import types
from esimd_lower._ir.names import first_pointee, intrinsic_stem
from esimd_lower._ir.syntax import NAME, first_type, locals_in, split, unquote, words
from esimd_lower._ir.values import BINARY, CASTS, EXPRESSIONS, Value, typed_value

_HEAD = re.compile(rf"(?:(%{NAME}) = )?(?:(?:tail|musttail|notail) )?(#?\w+)")
_CALLEE = re.compile(rf"([%@]{NAME})\(")
_DEBUG = re.compile(r", !dbg (!\d+)")
_ATTACHMENTS = re.compile(r"(?:, ![-\w.]+ !\d+)+$")
_ALIGNMENT = re.compile(r", align \d+")
_HAVE_STATED_TYPE = BINARY | CASTS | {"call", "load", "phi", "insertelement"}
_RELEASING = re.compile(r" (?:release|acq_rel|seq_cst)\b")


class TypeMismatchError(TypeError):
    """An instruction was to be built from operands that do not fit it."""


def expression_of(constant: Value) -> "Instruction | None":
    """A constant expression, such as a cast of a global, as the instruction that it stands for."""
    head, _, inside = constant.text.partition(" (")
    return Instruction(f"{head} {inside[:-1]}") if head.split(" ")[0] in EXPRESSIONS else None


class _Details:
    def __init__(self) -> None:
        self.flags: list[str] = []
        self.stated_type = "void"
        self.operands: list[Value] = []
        self.labels: list[str] = []
        self.indices: list[int] = []
        self.alignment: int | None = None
        self.target: str | None = None


class Instruction:
    """A line of a function body. `#dbg_*` records count as instructions with no operands.

    Outside this package, instructions are made by an `Emitter`, and changed by the methods that take values.
    """

    def __init__(self, text: str, function: Any = None) -> None:
        self.function = function
        """The `Function` that it stands in."""
        self.before: list[Instruction] = []
        self.after: list[Instruction] = []
        """New neighbours, until the block is next read."""
        self.erased = False
        self._read(text)

    def _read(self, text: str) -> None:
        head = _HEAD.match(text)
        assert head, text
        self.text = text
        self.result: str | None = head[1]
        self.opcode: str = head[2]
        self._rest = head.end()
        self._parsed: _Details | None = None
        self._used_names: set[str] | None = None
        self._value: Value | None = None
        self.notes: dict[object, Any] = {}
        """What others have worked out from its text alone. An edit drops it."""
        self.callee = _callee_in(text) if self.opcode == "call" and not self.is_inline_assembly else None
        """The name of the function that is called directly."""
        self.stem = intrinsic_stem(self.callee) if self.callee else ""
        """The intrinsic that is called, without its types: see `intrinsic_stem`. Empty if none is."""
        self.operation = self.stem or self.opcode

    def __repr__(self) -> str:
        return self.text

    @property
    def value(self) -> Value:
        """The result, as an operand for others."""
        if self._value is None:
            assert self.result, self.text
            self._value = Value(self.type, self.result)
        return self._value

    @property
    def type(self) -> str:
        """The result's type; empty for `extractvalue` from a named struct."""
        if self.opcode in _HAVE_STATED_TYPE:
            return self._details.stated_type
        operands = self._details.operands
        if self.opcode in ("icmp", "fcmp"):
            return types.with_element(operands[0].type, "i1")
        if self.opcode == "getelementptr":
            shape = next((operand.type for operand in operands if types.is_vector(operand.type)), "")
            return types.with_element(shape, types.element(operands[0].type))
        if self.opcode == "shufflevector":
            return types.with_element(operands[2].type, types.element(operands[0].type))
        if self.opcode == "extractelement":
            return types.element(operands[0].type)
        if self.opcode == "extractvalue":
            return functools.reduce(_member_type, self._details.indices, operands[0].type)
        if self.opcode in ("select", "atomicrmw"):
            return operands[1].type
        if self.opcode == "cmpxchg":
            return f"{{ {operands[1].type}, i1 }}"
        if self.opcode == "alloca":
            return "ptr"
        return "void" if self.opcode in ("store", "br", "switch", "ret") else self.stated_type

    @property
    def stated_type(self) -> str:
        """The type that is allocated, loaded, stored, indexed into, cast to or returned by a call."""
        return self._details.stated_type

    @property
    def operands(self) -> list[Value]:
        """In printed order; a call's are its arguments. Labels are in `labels`."""
        return self._details.operands.copy()

    @property
    def labels(self) -> list[str]:
        """A branch's targets, or for a phi the block that each operand comes from."""
        return self._details.labels.copy()

    @property
    def flags(self) -> list[str]:
        """The words before the first type: `nsw`, `volatile`, a comparison's predicate, `spir_func`."""
        return self._details.flags.copy()

    @property
    def alignment(self) -> int | None:
        return self._details.alignment

    @property
    def argument_alignments(self) -> list[int]:
        """What a call states of each."""
        arguments = split(self.text[self.text.index("(", self.text.index("@")) + 1 : self.text.rindex(")")])
        return [int(found[1]) if (found := re.search(r" align (\d+)", item)) else 1 for item in arguments]

    @property
    def pointee(self) -> str:
        """What the callee's first pointer points to, as its mangled name has it."""
        return first_pointee(self.callee or "")

    @property
    def used_names(self) -> set[str]:
        """The `%name` of each value and label that it uses. A debug record uses none."""
        if self._used_names is None:
            self._used_names = (
                set() if self.opcode[0] == "#" else set(locals_in(self.text)[1 if self.result else 0 :])
            )
        return self._used_names

    @property
    def releases(self) -> bool:
        """Whether its memory order is `release` or stronger."""
        return bool(_RELEASING.search(self.text))

    @property
    def is_fixed_alloca(self) -> bool:
        return self.opcode == "alloca" and all(count.integer for count in self.operands)

    @property
    def is_inline_assembly(self) -> bool:
        return self.opcode == "call" and " asm " in self.text and self._details.target == "asm"

    @property
    def assembly(self) -> str:
        """The text of inline assembly."""
        return unquote('"' + self.text.partition(" asm ")[2].split('"')[1] + '"')

    @property
    def debug(self) -> str | None:
        """The `!N` of its source location."""
        if self.opcode.startswith("#"):  # a debug record ends with it
            return self.text.rpartition(" ")[2][:-1]
        match = _DEBUG.search(self.text)
        return match[1] if match else None

    def move_to(self, location: str) -> None:
        """Change a source location that it has."""
        self._read(_DEBUG.sub(f", !dbg {location}", self.text))

    def place_at(self, location: str) -> None:
        """Give it a first source location."""
        self._read(f"{self.text}, !dbg {location}")

    def replace_with(self, value: Value) -> None:
        """Give `value` in place of the result. An instruction without a result is erased.

        If `value` was emitted last, right before this, it takes this place and name, and so must have no
        other use. Otherwise this becomes a no-op cast, which the next clean-up folds away.
        """
        if not self.result:
            self.erase()
        elif value.type != self.type:
            raise TypeMismatchError(f"{value.type} cannot replace {self.type}")
        elif self.before and self.before[-1].result == value.text:
            self._read(self.result + self.before.pop().text.removeprefix(value.text))
        else:
            self._read(self.located(f"{self.result} = bitcast {value} to {value.type}"))

    def set_alignment(self, alignment: int) -> None:
        self._read(_ALIGNMENT.sub(f", align {alignment}", self.text))

    def set_variable_type(self, type: str) -> None:
        """Of an `alloca`."""
        self.set_text(self.text.replace(f"alloca {self.stated_type}", f"alloca {type}", 1))

    def drop_reassociation(self) -> None:
        head, flags, rest = self.text.partition(f" = {' '.join([self.opcode, *self.flags])} ")
        self._read(
            head + flags.replace(" reassoc", "").replace(" fast", " nnan ninf nsz arcp contract afn") + rest
        )

    def erase(self) -> None:
        self.erased = True

    def set_text(self, text: str) -> None:
        """Replace the whole line, attachments included."""
        self._read(text)

    def located(self, line: str) -> str:
        """`line`, with the source location of this instruction."""
        debug = self.debug
        keep = not debug or line.startswith("#") or _DEBUG.search(line)
        return line if keep else f"{line}, !dbg {debug}"

    @property
    def _details(self) -> _Details:
        if self._parsed is None:
            text = self.text[self._rest :]
            self._parsed = _parse_details(self.opcode, _ATTACHMENTS.sub("", text) if "!" in text else text)
        return self._parsed


def _callee_in(call: str) -> str | None:
    match = _CALLEE.search(call)
    return unquote(match[1][1:]) if match and match[1][0] == "@" else None


# Kernels made from one template repeat most of their lines.
@functools.lru_cache(maxsize=1 << 12)
def _parse_details(opcode: str, text: str) -> _Details:
    details = _Details()
    parts = (
        [] if opcode.startswith("#") else [words(part) for part in split(text) if not part.startswith("!")]
    )
    if parts and parts[-1][0].startswith("align "):
        details.alignment = int(parts.pop()[0].removeprefix("align "))
    if parts:
        start = first_type(parts[0])
        details.flags, parts[0] = parts[0][:start], parts[0][start:]
        if parts[0]:
            details.stated_type = parts[0][0]
            _read_operands(opcode, parts, details)
    return details


def _member_type(aggregate: str, index: int) -> str:
    fields = types.members(aggregate)
    return fields[index] if fields else types.element(aggregate) if aggregate.startswith("[") else ""


def _read_operands(opcode: str, parts: list[list[str]], details: _Details) -> None:
    first, type = parts[0], parts[0][0]
    if opcode == "call":
        _read_call(parts, details)
    elif opcode == "phi":
        for value, label in (split(part[-1][1:-1]) for part in parts):
            details.operands.append(Value(type, value))
            details.labels.append(label)
    elif opcode == "switch":
        cases = words(parts[1][2][1:-1].replace(",", " ").replace("\n", " "))
        details.operands = [typed_value(first), *map(Value, cases[0::4], cases[1::4])]
        details.labels = [parts[1][1], *cases[3::4]]
    elif opcode in CASTS:
        details.operands, details.stated_type = [typed_value(first[:-2])], first[-1]
    elif opcode in BINARY or opcode in ("icmp", "fcmp"):
        details.operands = [typed_value(first), Value(type, " ".join(parts[1]))]
    else:
        for part in parts:
            if part[0] == "label":
                details.labels.append(part[1])
            elif len(part) > 1:
                details.operands.append(typed_value(part))
            elif part[0].isdigit():
                details.indices.append(int(part[0]))


def _read_call(parts: list[list[str]], details: _Details) -> None:
    if "asm" in parts[0]:
        details.target, arguments = "asm", parts[1][0].split('"', 2)[2][1:-1]
    else:
        # The last word with parentheses is the call: before it may stand a variadic function's type.
        call = next(word for word in reversed(parts[0]) if word.endswith(")"))
        match = _CALLEE.match(call)
        if match:
            details.target, arguments = match[1], call[match.end() : -1]
        else:  # a constant such as `null` or a cast
            details.target, arguments = "constant", _last_group(call)
    details.operands = [Value.parse(argument) for argument in split(arguments)]


def _last_group(text: str) -> str:
    depth = 0
    for index in reversed(range(len(text))):
        depth += (text[index] == ")") - (text[index] == "(")
        if depth == 0:
            return text[index + 1 : -1]
    raise AssertionError(text)
