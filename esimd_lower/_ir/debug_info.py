"""Changes to debug information. None of them changes an instruction."""

import functools
import re

from esimd_lower._ir import flow, types
from esimd_lower._ir.builder import Builder
from esimd_lower._ir.function import Function
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.metadata import Metadata, tuple_text
from esimd_lower._ir.source import frames, is_library
from esimd_lower._ir.syntax import split
from esimd_lower._ir.values import Value

_UNIT_LISTS = re.compile(r"\b(?:enums|retainedTypes|imports): (!\d+)")
_MEMBERS = re.compile(r"\belements: (!\d+)")
_ADDRESS_SPACE = re.compile(r"DW_OP_constu, \d+, DW_OP_swap, DW_OP_xderef(, )?")
_WHOLE_OR_PART = re.compile(r"!DIExpression\((?:DW_OP_LLVM_fragment, (\d+), \d+)?\)")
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


def drop_template_parameters(listing: Listing) -> None:
    """Once they have been read back from SPIR-V, they crash the back end. Names still spell them."""
    nodes = listing.metadata.nodes
    for key, node in nodes.items():
        if "templateParams: " in node:
            nodes[key] = re.sub(r", templateParams: !\d+", "", node)


def let_variables_move(listing: Listing) -> None:
    """Simplify the records of the user's variables, since SROA forgets a struct whose record is not plain."""
    for function in listing.definitions():
        if not function.mentions("#dbg_declare(") or any(
            item.in_library for item in frames(listing.metadata, function.attachment("dbg"))
        ):
            continue
        definitions, stores = function.definitions(), (item.operands for item in function.having("store"))
        held = {place.text: flow.without_casts(value, definitions) for value, place in stores}
        for record in function.having("#dbg_declare"):
            place, variable, expression, location = split(record.text.partition("(")[2][:-1])
            expression, slot = _ADDRESS_SPACE.sub("", expression), place.rpartition(" ")[2]
            if expression == "!DIExpression(DW_OP_deref)" and slot in held:  # an object passed by value
                place, expression = str(held[slot]), "!DIExpression()"
            Builder(before=record).spelled(
                types.VOID, f"#dbg_declare({place}, {variable}, {expression}, {location})"
            )
            record.erase()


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


def step_over_library(function: Function) -> None:
    """Give code from the SYCL headers the user's line that called for it, or that line has no breakpoint."""
    metadata = function.listing.metadata

    @functools.cache
    def users(location: str | None) -> str | None:
        if location is None or not any(item.in_library for item in frames(metadata, location)[:1]):
            return location
        return users(metadata.fields(location).get("inlinedAt"))

    for instruction in function.instructions():
        if instruction.opcode[0] != "#" and (location := users(instruction.debug)):
            instruction.move_to(location)


def store_variables(function: Function) -> None:
    """Store each new value of a variable on the stack, where a debugger finds it at every line.

    The variables of the SYCL headers are dropped, and so are values that would have to be computed.
    """
    metadata, homes = function.listing.metadata, dict[tuple[str, str | None], Value]()
    current = None  # a record has the line of the declaration, to which stepping must not jump back
    for record in function.instructions():
        if record.opcode[0] != "#":
            current = record.debug or current
            continue
        emit, location = Builder(before=record), record.debug
        record.erase()
        if record.opcode not in ("#dbg_value", "#dbg_declare") or any(
            item.in_library for item in frames(metadata, location)[:1]
        ):
            continue
        given, variable, expression, _ = split(record.text.partition("(")[2][:-1])
        part, size = (
            _WHOLE_OR_PART.fullmatch(_ADDRESS_SPACE.sub("", expression)),
            _size_of(metadata, variable),
        )
        if given.startswith("!") or not part or not size or (value := Value.parse(given)).is_undefined:
            continue
        if record.opcode == "#dbg_declare":
            emit.spelled(types.VOID, f"#dbg_declare({value}, {variable}, {part[0]}, {location})")
            continue
        key, offset = (variable, metadata.fields(location).get("inlinedAt")), int(part[1] or 0) // 8
        if key not in homes:
            homes[key] = emit.variable(types.array(size, types.I8))
            emit.spelled(types.VOID, f"#dbg_declare({homes[key]}, {variable}, !DIExpression(), {location})")
        if offset + types.store_size(value.type, function.listing.types) <= size:
            emit.store(value, emit.offset(homes[key], offset), 1)
        for instruction in emit.emitted:
            instruction.move_to(current or location or "")


def _size_of(metadata: Metadata, variable: str) -> int:
    """In bytes; zero if unknown."""
    fields = metadata.fields(metadata.fields(variable).get("type"))
    while "size" not in fields and fields.get("tag") in (
        "DW_TAG_typedef",
        "DW_TAG_const_type",
        "DW_TAG_volatile_type",
    ):
        fields = metadata.fields(fields.get("baseType"))
    return int(fields.get("size", 64 * ("baseType" in fields))) // 8
