"""Cutting a part out of a module."""

from collections.abc import Container

from esimd_lower._ir.listing import Listing
from esimd_lower._ir.metadata import tuple_text
from esimd_lower._ir.module import Module
from esimd_lower._ir.syntax import symbol, symbols_in
from esimd_lower._ir.variable import Variable

_LINKAGES = {"private", "internal", "linkonce", "linkonce_odr", "weak", "weak_odr", "common", "external"}


def keep_only(listing: Listing, names: Container[str]) -> None:
    """Turn every other definition into a declaration, since metadata may still name it."""
    for function in listing.definitions():
        if function.name not in names:
            function.make_declaration()
    for variable in list(listing.variables.values()):
        if variable.name in names:
            continue
        if variable.is_alias or "appending" in variable.qualifiers:
            del listing.variables[variable.name]
        else:
            make_external(variable)
            variable.initializer, variable.options = (
                "",
                [o for o in variable.options if o.startswith("align")],
            )
            variable.qualifiers.insert(0, "external")


def extract(listing: Listing, *kernels: str) -> Module:
    """A module with these kernels and all that they need. The cost does not grow with the others."""
    metadata, names = listing.metadata, set(listing.reachable(kernels))
    in_order = sorted(names, key=lambda name: (len(name), name))
    items = [str(listing.functions.get(name) or listing.variables[name]) for name in in_order]
    used = metadata.closure("\n".join(items))

    def belongs(name: str, node: str) -> bool:
        return (
            node in used
            if name == "!llvm.dbg.cu"
            else names.issuperset(symbols_in(metadata.nodes.get(node, "")))
        )

    lists = {
        name: [node for node in metadata.elements(name) if belongs(name, node)] for name in metadata.names()
    }
    nodes = {name: tuple_text(list(dict.fromkeys(kept))) for name, kept in lists.items() if kept}
    nodes |= used | metadata.closure(" ".join(nodes.values()))
    text = "".join(f"{key} = {value}\n" for key, value in nodes.items())
    # Debug info can name symbols that the kernel does not use. They are dropped again once parsed.
    items += (f"{symbol(name)} = external global i8" for name in symbols_in(text) if name not in names)
    module = Module.parse(listing.render(items, text))
    module.run("strip_dead_prototype")
    return module


def make_external(variable: Variable) -> None:
    variable.qualifiers = [word for word in variable.qualifiers if word not in _LINKAGES]


def linkage_of(variable: Variable) -> str:
    return next((word for word in variable.qualifiers if word in _LINKAGES), "external")


def to_module(listing: Listing) -> Module:
    """A module without the declarations and comdats that nothing uses."""
    module = Module.parse(str(listing))
    module.run("strip_dead_prototype")
    # Bitcode omits unused comdats. One that stayed would hide its namesake's members from the linker.
    return module.copy()
