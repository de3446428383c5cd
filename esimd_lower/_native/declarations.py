"""Describes C's types in Python, from which come the C header, offsets for IR, and classes for ctypes."""

import ctypes
import re
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple


class Type(NamedTuple):
    spelling: str
    ctype: Any
    length: int = 0
    """Of an array."""
    struct: "Struct | None" = None

    @property
    def is_pointer(self) -> bool:
        return self.spelling.endswith("*")

    @property
    def size(self) -> int:
        """In bytes, of one element."""
        return ctypes.sizeof(self.ctype)

    def times(self, length: int) -> "Type":
        return self._replace(length=length)

    def declare(self, name: str) -> str:
        return f"{self.spelling} {name}" + f"[{self.length}]" * bool(self.length)


BOOL = Type("bool", ctypes.c_bool)
U32, U64 = Type("uint32_t", ctypes.c_uint32), Type("uint64_t", ctypes.c_uint64)
I64 = Type("int64_t", ctypes.c_int64)
STRING = Type("const char *", ctypes.c_char_p)


def pointer(to: str) -> Type:
    return Type(f"{to} *", ctypes.c_void_p)


class Struct:
    def __init__(self, name: str, /, **members: Type) -> None:
        self.name, self.members = name, members
        fields = [
            (key, item.ctype * item.length if item.length else item.ctype) for key, item in members.items()
        ]
        self.ctype: Any = type(name, (ctypes.Structure,), {"_fields_": fields})
        self.type = Type(f"struct {name}", self.ctype, struct=self)
        self.pointer = pointer(self.type.spelling)

    def offset(self, member: str) -> int:
        return int(getattr(self.ctype, member).offset)

    def pack(self, **members: Any) -> bytes:
        return bytes(self.ctype(**members))

    def texts(self) -> list[str]:
        """The paths to its strings, also to those in the structs that it holds."""
        paths = []
        for name, item in self.members.items():
            paths += (
                [f"{name}.{path}" for path in item.struct.texts()]
                if item.struct
                else [name] * (item is STRING)
            )
        return paths

    def unpack(self, data: bytes, texts: Iterator[str]) -> Any:
        """As a namespace. Its pointers mean nothing here, so its strings are taken from `texts`."""
        own, found = self.ctype.from_buffer_copy(data), SimpleNamespace()
        for name, item in self.members.items():
            value: Any = next(texts) if item is STRING else getattr(own, name)
            setattr(found, name, item.struct.unpack(bytes(value), texts) if item.struct else value)
        return found

    def __str__(self) -> str:
        members = "".join(f"  {item.declare(key)};\n" for key, item in self.members.items())
        size = f'_Static_assert(sizeof({self.type.spelling}) == {self.type.size}, "ctypes disagrees");'
        return f"{self.type.spelling} {{\n{members}}};\n{size}"


class LayerFunction(NamedTuple):
    """A C function that kernels call. Before its `parameters`, it takes the work-item that calls it."""

    name: str
    parameters: tuple[Type, ...]
    result: Type | None

    def __str__(self) -> str:
        listed = ", ".join(["struct item *", *(item.spelling for item in self.parameters)])
        return f"{self.result.spelling if self.result else 'void'} {self.name}({listed});"


def c_enum(numbers: Any) -> str:
    """`MemoryKind.SLM` becomes `MEMORY_SLM`."""
    words = re.findall("[A-Z][a-z]*", numbers.__name__)
    members = (f"{words[0].upper()}_{name} = {item.value}" for name, item in numbers.__members__.items())
    return f"enum {'_'.join(words).lower()} {{ {', '.join(members)} }};"


def c_table(name: str, functions: Iterable[LayerFunction]) -> str:
    return f"#define {name} {{{', '.join(f'(void *){item.name}' for item in functions)}}}"
