"""The C++ names and types of a kernel's arguments, from debug info: the integration header has neither."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from esimd_lower._ir import Listing
from esimd_lower._ir.metadata import Metadata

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
_INDEX_TYPE = re.compile(r"(?:id|item|nd_item)<([123])")
_PARTS = ("DW_TAG_member", "DW_TAG_inheritance")
_TRANSPARENT = {f"DW_TAG_{tag}_type" for tag in ("const", "volatile", "restrict", "reference", "enumeration")}
_TRANSPARENT.add("DW_TAG_typedef")


class CppType(NamedTuple):
    name: str
    size: int
    """In bytes; 0 for `void` and for a type that is only declared."""
    dtype: str | None
    """NumPy's code for it, if it is a number."""
    members: Sequence[str] = ()
    """Those of the numbers inside a class or an array, as far as the debug info has them."""


class Declaration(NamedTuple):
    name: str
    type: CppType
    """For a pointer or an accessor, that of its elements."""
    is_const: bool


class DeclaredKernel(NamedTuple):
    arguments: list[Declaration]
    """Dead ones included."""
    dimensions: int | None
    """Of the `id`, `item` or `nd_item` that its body takes, if it takes one."""


def declared_kernels(listing: Listing) -> dict[str, DeclaredKernel]:
    metadata = listing.metadata
    members: dict[str | None, list[dict[str, str]]] = {}  # the variables and methods in each scope
    for node, text in metadata.nodes.items():
        if text.removeprefix("distinct ").startswith(
            ("!DILocalVariable(", '!DISubprogram(name: "operator()')
        ):
            fields = metadata.fields(node)
            scope = fields.get("scope", "")
            if "!DILexicalBlock" in metadata.nodes.get(scope, ""):  # the braces of a function's body
                scope = metadata.fields(scope)["scope"]
            members.setdefault(scope, []).append(fields)
    kernels = {}
    for kernel in listing.kernels():
        variables = members.get(kernel.attachment("dbg"), [])
        names = {int(fields["arg"]): fields.get("name", "") for fields in variables if "arg" in fields}
        signature = _parameter_types(metadata, metadata.fields(kernel.attachment("dbg")))
        arguments = [_declaration(metadata, names.get(n, ""), node) for n, node in enumerate(signature, 1)]
        # A kernel's one local variable is the lambda or functor, which it rebuilds from its arguments.
        bodies = [call for own in variables if "arg" not in own for call in members.get(own["type"], [])]
        kernels[kernel.name] = DeclaredKernel(arguments, _dimensions(metadata, bodies))
    return kernels


def _parameter_types(metadata: Metadata, function: dict[str, str]) -> list[str]:
    return metadata.elements(metadata.fields(function.get("type")).get("types"))[1:]  # after the result's


def _dimensions(metadata: Metadata, bodies: list[dict[str, str]]) -> int | None:
    taken = (node for body in bodies for node in _parameter_types(metadata, body))
    indices = (_INDEX_TYPE.match(_underlying(metadata, node)[0].get("name", "")) for node in taken)
    found = {int(index[1]) for index in indices if index}
    return found.pop() if len(found) == 1 else None


def _declaration(metadata: Metadata, name: str, node: str) -> Declaration:
    fields, is_const = _underlying(metadata, node)
    if fields.get("tag") == "DW_TAG_pointer_type":
        fields, is_const = _underlying(metadata, fields.get("baseType"))
    return Declaration(name.removeprefix("__arg_").removeprefix("_arg_"), _type(metadata, fields), is_const)


def _type(metadata: Metadata, fields: dict[str, str]) -> CppType:
    spelling, size = fields.get("name", "void" if not fields else "struct"), int(fields.get("size", 0)) // 8
    kind = _NUMPY_KINDS.get(fields.get("encoding", ""))
    dtype = f"{kind}{size}" if kind and size <= 8 and spelling != "__bf16" else _CLASS_DTYPES.get(spelling)
    if fields.get("tag") == "DW_TAG_pointer_type":
        return CppType(spelling, size, None, ["u8"])
    holders = [fields] if fields.get("tag") == "DW_TAG_array_type" else []
    for member in map(metadata.fields, metadata.elements(fields.get("elements"))):
        holders += [member] * (member.get("tag") in _PARTS and "StaticMember" not in member.get("flags", ""))
    inner = (_type(metadata, _underlying(metadata, holder.get("baseType"))[0]) for holder in holders)
    members = {code for type in inner for code in (type.dtype, *type.members) if code}
    return CppType(spelling, size, dtype, sorted(members))


def _underlying(metadata: Metadata, node: str | None) -> tuple[dict[str, str], bool]:
    """The type behind any aliases, qualifiers, references and enumerations, and whether it is `const`."""
    fields, is_const = metadata.fields(node), False
    while fields.get("tag") in _TRANSPARENT:
        is_const |= fields["tag"] == "DW_TAG_const_type"
        fields = metadata.fields(fields.get("baseType"))
    return fields, is_const
