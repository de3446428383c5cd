"""Operands, and how to make constant ones."""

import functools
import re
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from esimd_lower._ir import types
from esimd_lower._ir.syntax import split, symbol, unquote, words

CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"}
)
BINARY = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"fadd", "fsub", "fmul", "fdiv", "frem"}
)
EXPRESSIONS = CASTS | BINARY | {"getelementptr", "extractelement", "insertelement", "shufflevector"}
_CONSTANT_WORDS = {"true", "false", "null", "none", "undef", "poison", "zeroinitializer", "splat"}
_VALUE_WORDS = EXPRESSIONS | _CONSTANT_WORDS
_BOOLEANS = {"true": 1, "false": 0}
_ORDERINGS = {"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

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
        return typed_value(words(text))

    @property
    def lanes(self) -> int:
        return types.lanes(self.type)

    @property
    def element(self) -> str:
        return types.element(self.type)

    @property
    def bits(self) -> int:
        """Of one lane."""
        return types.element_bits(self.type)

    @property
    def size(self) -> int:
        """In bytes, of a scalar or vector."""
        return types.store_size(self.type)

    @property
    def is_zero(self) -> bool:
        return self.text in ("0", "zeroinitializer", "null", "false")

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
    def half_splat(self) -> float | None:
        """The `half` that is in every lane."""
        found = re.fullmatch(r"splat \(half 0xH(\w{4})\)", self.text)
        return struct.unpack(">e", bytes.fromhex(found[1]))[0] if found else None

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


def typed_value(parts: list[str]) -> Value:
    if len(parts) == 2 and (parts[1][0] == "%" or parts[1].isdigit()):
        return Value(*parts)
    starts = (i for i, word in enumerate(parts) if i and (_VALUE_START.match(word) or word in _VALUE_WORDS))
    value = parts[next(starts, len(parts)) :]
    return Value(
        parts[0], " ".join(w for w in value if w not in _ORDERINGS and not w.startswith("syncscope"))
    )


def constant(type: str, number: float) -> Value:
    """`number` in every lane. An integer wraps to the type's width, and a float must be exact in it."""
    if types.is_vector(type):
        return Value(type, f"splat ({constant(types.element(type), number)})")
    if types.is_float(type):
        return Value(type, "0x" + struct.pack(">d", number).hex().upper())
    half = 1 << types.element_bits(type) - 1
    return Value(type, str(int(number) % 2 if half == 1 else (int(number) + half) % (2 * half) - half))


def repeated(type: str, numbers: Sequence[float]) -> Value:
    """A vector in which they take turns."""
    if len(set(numbers)) == 1:
        return constant(type, numbers[0])
    lanes = [str(constant(types.element(type), number)) for number in numbers]
    return Value(type, f"<{', '.join(lanes * (types.lanes(type) // len(lanes)))}>")


def integers(element: str, numbers: Iterable[int]) -> Value:
    items = [f"{element} {number}" for number in numbers]
    return Value(types.vector(len(items), element), f"<{', '.join(items)}>")


def byte_array(data: bytes) -> Value:
    type = types.array(len(data), types.I8)
    return Value(type, 'c"\\' + data.hex("\\") + '"') if any(data) else zero(type)


def i32(number: int) -> Value:
    return constant(types.I32, number)


def i64(number: int) -> Value:
    return constant(types.I64, number)


def zero(type: str) -> Value:
    return Value(type, "0" if type.startswith("i") else "zeroinitializer")


def undefined(type: str) -> Value:
    return Value(type, "undef")


def poison(type: str) -> Value:
    return Value(type, "poison")


def address_of(name: str, space: int = types.PRIVATE) -> Value:
    """Of a function or global variable."""
    return Value(types.pointer(space), symbol(name))


def displaced(address: Value, distance: int) -> Value:
    """A constant address, plus a number of bytes."""
    return Value(address.type, f"getelementptr (i8, {address}, i64 {distance})") if distance else address


TRUE, FALSE = constant(types.I1, 1), constant(types.I1, 0)
NULL = Value(types.POINTER, "null")
