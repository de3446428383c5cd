"""One printed instruction, read on demand and edited by replacing its text."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from esimd_lower._ir import types
from esimd_lower._ir.syntax import NAME, first_type, split, symbol, unquote, words

CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"}
)
BINARY = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"fadd", "fsub", "fmul", "fdiv", "frem"}
)
_EXPRESSIONS = CASTS | BINARY | {"getelementptr", "extractelement", "insertelement", "shufflevector"}
_CONSTANT_WORDS = {"true", "false", "null", "none", "undef", "poison", "zeroinitializer", "splat"}
_VALUE_WORDS = _EXPRESSIONS | _CONSTANT_WORDS
_BOOLEANS = {"true": 1, "false": 0}
_ORDERINGS = {"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

_HEAD = re.compile(rf"(?:(%{NAME}) = )?(?:(?:tail|musttail|notail) )?(#?\w+)")
_CALLEE = re.compile(rf"([%@]{NAME})\(")
_DEBUG = re.compile(r", !dbg (!\d+)")
_ATTACHMENTS = re.compile(r"(?:, ![-\w.]+ !\d+)+$")
_VALUE_START = re.compile(r'[-%@!<\[{\d]|c"')
_INTEGER_LANES = re.compile(r"<(?:i\d+ -?\d+(?:, |>))+")
_INTEGER = re.compile(r"-?\d+")


class Value(NamedTuple):
    """An operand: `Value("i32", "%5")`. `str()` gives `i32 %5`."""

    type: str
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    @staticmethod
    @functools.lru_cache(maxsize=1 << 12)
    def parse(text: str) -> "Value":
        """Read `type [attributes] value`."""
        return _typed_value(words(text))

    @classmethod
    def of_integers(cls, element: str, numbers: Iterable[int]) -> "Value":
        items = [f"{element} {number}" for number in numbers]
        return cls(types.vector(len(items), element), f"<{', '.join(items)}>")

    @property
    def is_local(self) -> bool:
        return self.text.startswith("%")

    @property
    def is_undefined(self) -> bool:
        return self.text in ("undef", "poison")

    @property
    def symbol(self) -> str | None:
        """The name of the function or global that this is."""
        return unquote(self.text[1:]) if self.text.startswith("@") else None

    @property
    def integer(self) -> int | None:
        """A scalar constant, signed as LLVM prints it; `true` is 1."""
        return int(self.text) if _INTEGER.fullmatch(self.text) else _BOOLEANS.get(self.text)

    @property
    def unsigned(self) -> int | None:
        number = self.integer
        return None if number is None else number % (1 << types.element_bits(self.type))

    @property
    def elements(self) -> "list[Value] | None":
        """The lanes of a constant vector, however it is spelled."""
        if not types.is_vector(self.type):
            return None
        count, element = types.lanes(self.type), types.element(self.type)
        if self.text.startswith("<"):
            return [Value.parse(item) for item in split(self.text[1:-1])]
        if self.text.startswith("splat ("):
            return [Value.parse(self.text.removeprefix("splat (")[:-1])] * count
        if self.text == "zeroinitializer":
            return [Value(element, "0" if types.is_integer(element) else self.text)] * count
        return [Value(element, self.text)] * count if self.is_undefined else None

    @property
    def integers(self) -> list[int] | None:
        """The lanes of a scalar or vector constant in which every lane is a known integer."""
        if self.is_local:
            return None
        if _INTEGER_LANES.fullmatch(self.text):
            return [int(lane) for lane in self.text[:-1].replace(",", "").split()[1::2]]
        if self.text.startswith("splat ("):
            number = Value.parse(self.text.removeprefix("splat (")[:-1]).integer
            return None if number is None else [number] * types.lanes(self.type)
        numbers = [lane.integer for lane in self.elements or [self]]
        known = [number for number in numbers if number is not None]
        return known if len(known) == len(numbers) else None

    @property
    def expression(self) -> "Instruction | None":
        """A constant expression, such as a cast of a global, as the instruction that it stands for."""
        head, _, inside = self.text.partition(" (")
        return Instruction(f"{head} {inside[:-1]}") if head.split(" ")[0] in _EXPRESSIONS else None


def _typed_value(parts: list[str]) -> Value:
    if len(parts) == 2 and (parts[1][0] == "%" or parts[1].isdigit()):
        return Value(*parts)
    starts = (i for i, word in enumerate(parts) if i and (_VALUE_START.match(word) or word in _VALUE_WORDS))
    value = parts[next(starts, len(parts)) :]
    return Value(
        parts[0], " ".join(w for w in value if w not in _ORDERINGS and not w.startswith("syncscope"))
    )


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
    """A line of a function body. `#dbg_*` records count as instructions with no operands."""

    def __init__(self, text: str) -> None:
        self.before: list[Instruction] = []
        self.after: list[Instruction] = []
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

    def __repr__(self) -> str:
        return self.text

    @property
    def value(self) -> Value:
        """The result, as an operand for others."""
        assert self.result, self.text
        return Value(self.type, self.result)

    @property
    def type(self) -> str:
        """The result's type; empty for `extractvalue` from a named struct."""
        operands = self.operands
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
    def callee(self) -> str | None:
        """The name of the function that is called directly."""
        if self.opcode != "call" or self.is_inline_assembly:
            return None
        match = _CALLEE.search(self.text)
        return unquote(match[1][1:]) if match and match[1][0] == "@" else None

    @property
    def is_inline_assembly(self) -> bool:
        return self.opcode == "call" and " asm " in self.text and self._details.target == "asm"

    @property
    def debug(self) -> str | None:
        """The `!N` of its source location."""
        match = _DEBUG.search(self.text)
        return match[1] if match else None

    def replace(self, *lines: str) -> None:
        """Become `lines`, of which the last keeps this object. All inherit the source location."""
        self.insert_before(*lines[:-1])
        self._read(self._located(lines[-1]))

    def replace_with(self, value: str) -> None:
        """Become a no-op cast of `value`, which has the result's type. The next clean-up folds it away."""
        self.replace(f"{self.result} = bitcast {self.type} {value} to {self.type}")

    def replace_call(self, callee: str, arguments: Iterable[Value], convention: str = "spir_func") -> None:
        """Call another function that returns the same type."""
        self.replace(call_text(self.result, self.type, callee, arguments, convention))

    def insert_before(self, *lines: str) -> None:
        self.before += self._neighbours(lines)

    def insert_after(self, *lines: str) -> None:
        self.after += self._neighbours(lines)

    def _neighbours(self, lines: Iterable[str]) -> "list[Instruction]":
        assert not self.erased, "its block may have dropped it already, and the new lines would be lost"
        return [Instruction(self._located(line)) for line in lines]

    def erase(self) -> None:
        self.erased = True

    def set_text(self, text: str) -> None:
        """Replace the whole line, attachments included."""
        self._read(text)

    def _located(self, line: str) -> str:
        debug = self.debug
        keep = not debug or line.startswith("#") or _DEBUG.search(line)
        return line if keep else f"{line}, !dbg {debug}"

    @property
    def _details(self) -> _Details:
        if self._parsed is None:
            text = self.text[self._rest :]
            self._parsed = _parse_details(self.opcode, _ATTACHMENTS.sub("", text) if "!" in text else text)
        return self._parsed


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


def call_text(
    result: str | None, type: str, callee: str, arguments: Iterable[Value], convention: str = "spir_func"
) -> str:
    """A call instruction. `llvm.*` functions take the empty convention."""
    head = " ".join(filter(None, (result and f"{result} =", "call", convention, type)))
    return f"{head} {symbol(callee)}({', '.join(map(str, arguments))})"


def _member_type(aggregate: str, index: int) -> str:
    fields = types.members(aggregate, {})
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
        details.operands = [_typed_value(first), *map(Value, cases[0::4], cases[1::4])]
        details.labels = [parts[1][1], *cases[3::4]]
    elif opcode in CASTS:
        details.operands, details.stated_type = [_typed_value(first[:-2])], first[-1]
    elif opcode in BINARY or opcode in ("icmp", "fcmp"):
        details.operands = [_typed_value(first), Value(type, " ".join(parts[1]))]
    else:
        for part in parts:
            if part[0] == "label":
                details.labels.append(part[1])
            elif len(part) > 1:
                details.operands.append(_typed_value(part))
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
