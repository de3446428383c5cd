"""The C++ names and types of a kernel's arguments, from debug info: the integration header has neither."""

from typing import NamedTuple

from esimd_lower._ir import Function
from esimd_lower._ir.metadata import Metadata
from esimd_runtime._values import CppType

_NUMPY_KINDS = {
    "DW_ATE_boolean": "b",
    "DW_ATE_float": "f",
    "DW_ATE_signed": "i",
    "DW_ATE_signed_char": "i",
    "DW_ATE_unsigned": "u",
    "DW_ATE_unsigned_char": "u",
    "DW_ATE_UTF": "u",
}
_CLASS_DTYPES = {"half": "f2", "complex<float>": "c8", "complex<double>": "c16"}
_TRANSPARENT = {f"DW_TAG_{tag}_type" for tag in ("const", "volatile", "restrict", "enumeration")}
_TRANSPARENT.add("DW_TAG_typedef")


class Declaration(NamedTuple):
    name: str
    type: CppType
    """For a pointer or an accessor, that of its elements."""
    is_const: bool


def variables_by_function(metadata: Metadata) -> dict[str, dict[int, str]]:
    """For each function's `!dbg`, the names of its arguments by position."""
    names: dict[str, dict[int, str]] = {}
    for node, text in metadata.nodes.items():
        if text.startswith("!DILocalVariable(") and "arg" in (fields := metadata.fields(node)):
            name = fields.get("name", "").removeprefix("__arg_").removeprefix("_arg_")
            names.setdefault(fields["scope"], {})[int(fields["arg"]) - 1] = name
    return names


def declarations(metadata: Metadata, kernel: Function, names: dict[int, str]) -> list[Declaration]:
    """One for each argument, dead ones included."""
    signature = metadata.fields(metadata.fields(kernel.attachment("dbg")).get("type"))
    _result, *arguments = metadata.elements(signature.get("types")) or ["null"]
    return [_declaration(metadata, names.get(position, ""), node) for position, node in enumerate(arguments)]


def _declaration(metadata: Metadata, name: str, node: str) -> Declaration:
    fields, is_const = _underlying(metadata, node)
    if fields.get("tag") == "DW_TAG_pointer_type":
        fields, is_const = _underlying(metadata, fields.get("baseType"))
    spelling, size = fields.get("name", "void" if not fields else "struct"), int(fields.get("size", 0)) // 8
    kind = _NUMPY_KINDS.get(fields.get("encoding", ""))
    dtype = f"{kind}{size}" if kind and size <= 8 and spelling != "__bf16" else _CLASS_DTYPES.get(spelling)
    return Declaration(name, CppType(spelling, size, dtype), is_const)


def _underlying(metadata: Metadata, node: str | None) -> tuple[dict[str, str], bool]:
    """The type behind any aliases, qualifiers and enumerations, and whether it is `const`."""
    fields, is_const = metadata.fields(node), False
    while fields.get("tag") in _TRANSPARENT:
        is_const |= fields["tag"] == "DW_TAG_const_type"
        fields = metadata.fields(fields.get("baseType"))
    return fields, is_const
