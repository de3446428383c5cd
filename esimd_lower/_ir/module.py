"""A module that moves between LLVM's memory and its printed text, each only when needed."""

from collections.abc import Iterable
from typing import Any

from esimd_lower._ir import llvm
from esimd_lower._ir.expiry import expire
from esimd_lower._ir.header import Signature
from esimd_lower._ir.limits import check_vector_lengths
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.syntax import name_numbered_symbols, split


class Module:
    """LLVM runs the passes; what it cannot do from Python is an edit of `listing`.

    A `Listing` is valid until the next call that hands the module to LLVM; using any part of it after that
    raises. Each change of side prints or parses the whole module, so group edits together. A listing that was
    only read costs no parse.
    """

    def __init__(self, handle: llvm.Handle, context: Any) -> None:
        self._handle = handle
        self._context = context
        self._listing: Listing | None = None
        self._unedited: list[str] = []

    @classmethod
    def parse(cls, source: str | bytes) -> "Module":
        """Parse text or bitcode that a tool wrote, without verifying. For users' files, see `reader`."""
        context = llvm.new_context()
        is_text = isinstance(source, str)
        parse: Any = llvm.parse_text if is_text else llvm.parse_bitcode
        return cls(parse(source, context), context)

    @property
    def listing(self) -> Listing:
        if self._listing is None:
            text = str(self._handle)
            check_vector_lengths(text)
            named = name_numbered_symbols(text)
            self._listing = Listing(named)
            self._unedited = self._listing.snapshot() if named == text else []
        return self._listing

    @property
    def handle(self) -> llvm.Handle:
        """llvmlite's module, for a caller that may change it."""
        handle = self._current()
        self._drop_listing()
        return handle

    def _drop_listing(self) -> None:
        if self._listing is not None:
            expire(self._listing.parts())
        self._listing, self._unedited = None, []

    def _current(self) -> llvm.Handle:
        if self._listing is not None and (items := self._listing.snapshot()) != self._unedited:
            # A new context, or LLVM would number the struct types to tell them from the old ones.
            context = llvm.new_context()
            handle = llvm.parse_text("\n".join(items), context)
            self._handle.close()
            self._handle, self._context, self._unedited = handle, context, items
        return self._handle

    def __str__(self) -> str:
        text = str(self._current())
        return text.partition("\n")[2] if text.startswith("; ModuleID") else text.lstrip("\n")

    def bitcode(self) -> bytes:
        data: bytes = self._current().as_bitcode()
        return data

    def copy(self) -> "Module":
        return Module.parse(self.bitcode())

    def verify(self) -> None:
        llvm.verify(self._current())

    def declarations(self, prefixes: str | tuple[str, ...] = "") -> list[Signature]:
        """The functions that have no body, and a name that starts so. Costs neither a print nor a parse."""
        if self._listing is not None:
            return [item for item in self._listing.declarations() if item.name.startswith(prefixes)]
        declared = (function for function in self._handle.functions if function.is_declaration)
        return [_signature(function) for function in declared if llvm.name_of(function).startswith(prefixes)]

    def has_variable_with(self, attribute: str) -> bool:
        """Whether a global has this string attribute. Costs neither a print nor a parse."""
        if self._listing is not None:
            return any(item.attribute(attribute) is not None for item in self._listing.variables.values())
        found = (group for item in self._handle.global_variables for group in item.attributes)
        return any(f'"{attribute}"'.encode() in group for group in found)

    def has_private_variable(self) -> bool:
        """Costs neither a print nor a parse."""
        if self._listing is not None:
            return any(not item.address_space for item in self._listing.variables.values())
        return any(str(item.type) == "ptr" for item in self._handle.global_variables)

    def has_function(self, name: str) -> bool:
        return llvm.find_function(self._current(), name) is not None

    def run(self, *passes: str) -> None:
        """Run LLVM's passes, named as in llvmlite's `add_NAME_pass`: `sroa`, `instruction_combine`."""
        llvm.run_passes(self.handle, passes)

    def inline(self, names: Iterable[str] = ()) -> None:
        """Inline these functions and all that are `alwaysinline`. None may be `noinline`."""
        chosen, handle = list(names), self.handle
        for name in chosen:
            llvm.find_function(handle, name).add_function_attribute("alwaysinline")
        self.run("always_inliner")

    def link(self, other: "Module | str | bytes") -> None:
        """Link in another module, or the text or bitcode of one."""
        handle = self.handle
        source = other.bitcode() if isinstance(other, Module) else other
        if isinstance(source, str):
            added = llvm.parse_text(source, self._context)
        else:
            added = llvm.parse_bitcode(source, self._context)
        added.data_layout, added.triple = handle.data_layout, handle.triple
        llvm.link(handle, added)

    def set_linkage(self, name: str, linkage: str) -> None:
        handle = self.handle
        value = llvm.find_function(handle, name) or llvm.find_variable(handle, name)
        value.linkage = {"linkonce": "linkonce_any"}.get(linkage, linkage)

    def rename_function(self, name: str, new: str) -> None:
        """Its users follow. Costs no print."""
        llvm.find_function(self.handle, name).name = new

    def become(self, other: "Module") -> None:
        """Take over the content of `other`, which is not to be used again."""
        self._drop_listing()
        self.__dict__, other.__dict__ = other.__dict__, self.__dict__


def _signature(function: Any) -> Signature:
    *result, listed = split(str(function.global_value_type), " ")
    parameters = (item for item in split(listed[1:-1]) if item != "...")
    return Signature(llvm.name_of(function), " ".join(result), tuple(parameters))
