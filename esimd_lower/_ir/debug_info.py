"""Leaves out the debug information that describes only the SYCL and C++ headers.

Each device image gets a copy of all that its compile unit lists, which is about a megabyte, and every later
tool spends most of its time on that. No instruction changes. Lines, scopes, variables and the layout of their
types are kept, and so is all that the user's own files declare.
"""

import functools
import re

from esimd_lower._ir.listing import Listing
from esimd_lower._ir.metadata import tuple_text
from esimd_lower._ir.source import is_library

_UNIT_LISTS = re.compile(r"\b(?:enums|retainedTypes|imports): (!\d+)")
_MEMBERS = re.compile(r"\belements: (!\d+)")
_FILE = re.compile(r"\bfile: (!\d+)")


def drop_library_declarations(listing: Listing) -> None:
    """A node that nothing names any more is gone once the text has been parsed."""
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
