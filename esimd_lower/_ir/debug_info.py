"""Changes to debug information. None of them changes an instruction."""

import functools
import re

from esimd_lower._ir import types
from esimd_lower._ir.builder import Builder
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.metadata import tuple_text
from esimd_lower._ir.source import is_library
from esimd_lower._ir.syntax import split

_UNIT_LISTS = re.compile(r"\b(?:enums|retainedTypes|imports): (!\d+)")
_MEMBERS = re.compile(r"\belements: (!\d+)")
_FILE = re.compile(r"\bfile: (!\d+)")


def drop_library_declarations(listing: Listing) -> None:
    """Leave out what describes only the SYCL and C++ headers.

    Each device image gets a copy of all that its compile unit lists, which is about a megabyte, and every
    later tool spends most of its time on that. Lines, scopes, variables and the layout of their types are
    kept, and so is all that the user's own files declare.
    """
    metadata = listing.metadata
    nodes = metadata.nodes

    @functools.cache
    def is_library_file(file: str) -> bool:
        fields = metadata.fields(file)
        return is_library(fields.get("directory", ""), fields.get("filename", ""))

    def is_own(node: str) -> bool:
        file = _FILE.search(nodes.get(node, ""))
        return file is not None and not is_library_file(file[1])

    def is_data(node: str) -> bool:
        return not nodes.get(node, "").startswith("!DISubprogram(")

    for key, node in nodes.items():
        if node.startswith("distinct !DICompileUnit("):
            lists, is_kept = _UNIT_LISTS, is_own
        elif node.startswith(("!DICompositeType(", "distinct !DICompositeType(")) and not is_own(key):
            lists, is_kept = _MEMBERS, is_data
        else:
            continue
        for found in lists.finditer(node):
            kept = tuple_text(list(filter(is_kept, re.findall(r"!\d+|null", nodes[found[1]]))))
            nodes[key] = nodes[key].replace(found[0], found[0].replace(found[1], kept))


def leave_bookmark(instruction: Instruction, name: str) -> None:
    """Keep the line of an instruction that is about to go, as an unused variable. That survives SPIR-V."""
    metadata = instruction.function.listing.metadata
    if scope := metadata.fields(instruction.debug).get("scope"):
        type = metadata.add_node('!DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)')
        fields = f"scope: {scope}, file: {metadata.fields(scope).get('file', 'null')}, type: {type}"
        variable = metadata.add_node(f'!DILocalVariable(name: "__{name}", {fields}, flags: DIFlagArtificial)')
        record = f"#dbg_value(i32 0, {variable}, !DIExpression(), {instruction.debug})"
        Builder(before=instruction).spelled(types.VOID, record)


def is_bookmark(instruction: Instruction, name: str) -> bool:
    if instruction.opcode != "#dbg_value":
        return False
    variable = split(instruction.text.partition("(")[2][:-1])[1]
    listing: Listing = instruction.function.listing
    return listing.metadata.fields(variable).get("name") == f"__{name}"
