"""Questions about types. A type is the string that LLVM prints for it."""

import functools
import re
from collections.abc import Mapping

from esimd_lower._ir.syntax import split

PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC = range(5)
"""SPIR's address spaces."""

VOID, POINTER = "void", "ptr"
I1, I8, I16, I32, I64 = "i1", "i8", "i16", "i32", "i64"
F16, F32, F64 = "half", "float", "double"
NUMBERS = (I8, I16, I32, I64, F16, F32, F64)

_NO_STRUCTS: Mapping[str, str] = {}
_SEQUENCE = re.compile(r"[<\[](\d+) x (.*)[>\]]")
_POINTER = re.compile(r"ptr(?: addrspace\((\d+)\))?")
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_FLOAT_SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_POINTER_BITS = 64


@functools.cache
def _shape(type: str) -> tuple[int, str] | None:
    match = _SEQUENCE.fullmatch(type)
    return (int(match[1]), match[2]) if match else None


@functools.cache
def is_vector(type: str) -> bool:
    return type.startswith("<") and _shape(type) is not None


@functools.cache
def lanes(type: str) -> int:
    """The length of a vector or array; 1 for anything else."""
    shape = _shape(type)
    return shape[0] if shape else 1


@functools.cache
def element(type: str) -> str:
    """The element of a vector or array; anything else is its own element."""
    shape = _shape(type)
    return shape[1] if shape else type


def vector(count: int, of: str) -> str:
    return f"<{count} x {of}>"


def array(count: int, of: str) -> str:
    return f"[{count} x {of}]"


def integer(bits: int) -> str:
    return f"i{bits}"


def floating(bits: int) -> str:
    return {16: F16, 32: F32, 64: F64}[bits]


def target(name: str, *parameters: object) -> str:
    """An opaque type, such as one of SPIR-V's images."""
    return "target(" + ", ".join([f'"{name}"', *map(str, parameters)]) + ")"


def target_parts(type: str) -> list[str]:
    """The name and then the parameters of such a type; none for any other."""
    is_opaque = type.startswith("target(")
    return [item.strip('"') for item in split(type.removeprefix("target(")[:-1])] if is_opaque else []


def with_element(type: str, new: str) -> str:
    """The same shape, scalar or vector, with another element."""
    return vector(lanes(type), new) if is_vector(type) else new


def pointer(space: int) -> str:
    return f"ptr addrspace({space})" if space else "ptr"


@functools.cache
def address_space(type: str) -> int | None:
    """None unless `type` is a pointer."""
    match = _POINTER.fullmatch(type)
    return int(match[1] or 0) if match else None


@functools.cache
def is_numeric(type: str) -> bool:
    """Whether it is one of `NUMBERS`, or a vector of them."""
    return not type.startswith("[") and element(type) in NUMBERS


def is_float(type: str) -> bool:
    """Also true for vectors of floats."""
    return element(type) in _FLOAT_BITS


def is_integer(type: str) -> bool:
    """Also true for vectors of integers."""
    return element(type).startswith("i")


@functools.cache
def element_bits(type: str) -> int:
    scalar = element(type)
    if scalar.startswith(("ptr", "target(")):
        return _POINTER_BITS
    return _FLOAT_BITS.get(scalar) or int(scalar.removeprefix("i"))


def members(type: str, named: Mapping[str, str] = _NO_STRUCTS) -> list[str] | None:
    """The members of a struct, else None. `named` holds the module's `%name = type ...` lines."""
    body = named.get(type, type)
    return split(body.removeprefix("<").removesuffix(">")[1:-1]) if body.startswith(("{", "<{")) else None


def store_size(type: str, named: Mapping[str, str] = _NO_STRUCTS) -> int:
    """The bytes that a load or store of `type` touches."""
    if type.startswith("["):
        return lanes(type) * allocation_size(element(type), named)
    fields = members(type, named) if type[0] in "%{" or type[1] == "{" else None
    if fields is None:
        return (lanes(type) * element_bits(type) + 7) // 8
    return round_up(member_offsets(type, named)[-1], alignment(type, named))


def member_offsets(struct: str, named: Mapping[str, str]) -> list[int]:
    """Where each member starts, and last where the last one ends."""
    packed, offsets = named.get(struct, struct).startswith("<"), [0]
    for field in members(struct, named) or []:
        offsets[-1] = round_up(offsets[-1], 1 if packed else alignment(field, named))
        offsets.append(offsets[-1] + allocation_size(field, named))
    return offsets


def pointer_offsets(type: str, named: Mapping[str, str]) -> list[int]:
    """Where in `type` there are pointers, in bytes."""
    if address_space(type) is not None:
        return [0]
    if type.startswith("["):
        inner, step = pointer_offsets(element(type), named), allocation_size(element(type), named)
        return [index * step + offset for offset in inner for index in range(lanes(type))]
    fields = members(type, named) or []
    starts = member_offsets(type, named) if fields else []
    return [
        start + at
        for start, field in zip(starts, fields, strict=False)
        for at in pointer_offsets(field, named)
    ]


def allocation_size(type: str, named: Mapping[str, str] = _NO_STRUCTS) -> int:
    """The distance between neighbours in an array of `type`."""
    return round_up(store_size(type, named), alignment(type, named))


def alignment(type: str, named: Mapping[str, str]) -> int:
    """In SPIR's data layout, scalars and vectors align to their size, rounded up to a power of two."""
    if type.startswith("["):
        return alignment(element(type), named)
    fields = members(type, named)
    if fields is None:
        return 1 << (store_size(type, named) - 1).bit_length()
    packed = named.get(type, type).startswith("<")
    return 1 if packed else max((alignment(field, named) for field in fields), default=1)


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def suffix(type: str) -> str:
    """How `type` is spelled in the name of an overloaded intrinsic: `v16f32`, `p4`."""
    if is_vector(type):
        return f"v{lanes(type)}{suffix(element(type))}"
    if parts := target_parts(type):
        return "_".join(["t", *("isVoid" if item == VOID else item for item in parts)])
    space = address_space(type)
    return _FLOAT_SUFFIXES.get(type, type) if space is None else f"p{space}"
