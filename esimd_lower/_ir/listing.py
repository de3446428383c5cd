"""A whole module as LLVM printed it, open to edits."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from esimd_lower._ir import types
from esimd_lower._ir.function import Function
from esimd_lower._ir.header import Parameter, Signature, attribute_key
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.metadata import Metadata
from esimd_lower._ir.syntax import NAME, symbol, words
from esimd_lower._ir.values import Value, byte_array
from esimd_lower._ir.variable import Variable

_TYPE = re.compile(rf"(%{NAME}) = type (.*)")


class Listing:
    def __init__(self, text: str = "") -> None:
        self.preamble: list[str] = []
        """The source's name, data layout, triple and comdats."""
        self.types: dict[str, str] = {}
        """The body of each named struct, by `%name`."""
        self.variables: dict[str, Variable] = {}
        self.functions: dict[str, Function] = {}
        self.attribute_groups: dict[str, list[str]] = {}
        self.helpers: dict[object, Function] = {}
        """What `Emitter.call_helper` has made, by all that it depends on."""
        variable_lines = []
        start = 0
        while start < len(text) and text[start] != "!":
            end = (
                text.index("\n}\n", start) + 2
                if text.startswith("define", start)
                else text.index("\n", start)
            )
            item, start = text[start:end], end + 1
            if item.startswith(("define", "declare")):
                self.add_function(item)
            elif item.startswith("@"):
                variable_lines.append(item)
            elif item.startswith("attributes"):
                _, group, _, body = item.split(" ", 3)
                self.attribute_groups[group] = words(body[1:-1])
            elif named := _TYPE.match(item):
                self.types[named[1]] = named[2]
            elif item and not item.startswith(";"):
                self.preamble.append(item)
        for line in variable_lines:
            self.add_variable(line)
        self.metadata = Metadata(text[start:])

    def __str__(self) -> str:
        return "\n".join(self.snapshot())

    def snapshot(self) -> list[str]:
        """Its text, less the line breaks between items. What no pass has touched is not copied."""
        items = [*map(str, self.variables.values()), *map(str, self.functions.values())]
        return self._around(items, str(self.metadata))

    def render(self, items: list[str], metadata: str) -> str:
        """A module with this one's types and attribute groups, and the given globals and functions."""
        return "\n".join(self._around(items, metadata))

    def _around(self, items: list[str], metadata: str) -> list[str]:
        structs = (f"{name} = type {body}" for name, body in self.types.items())
        groups = (
            f"attributes {name} = {{ {' '.join(body)} }}" for name, body in self.attribute_groups.items()
        )
        return [*self.preamble, *structs, *items, *groups, metadata]

    def add_function(self, text: str) -> Function:
        """Add or replace a `declare` line or a `define` whose instructions are indented as LLVM's are."""
        function = Function(text.strip(), self)
        self.functions[function.name] = function
        return function

    def add_variable(self, line: str) -> Variable:
        variable = Variable(line, self.attribute_groups)
        self.variables[variable.name] = variable
        return variable

    def declare(
        self, name: str, result: str, parameters: Iterable[str], attributes: Iterable[str]
    ) -> Function:
        """Declare a function unless the module has it. All but `llvm.*` get the `spir_func` convention."""
        convention = "" if name.startswith("llvm.") else "spir_func "
        return self.functions.get(name) or self.add_function(
            f"declare {convention}{result} {symbol(name)}({', '.join(parameters)}) {' '.join(attributes)}"
        )

    def declare_constant(self, name: str, type: str, space: int = types.GLOBAL) -> Variable:
        return self.add_variable(f"{symbol(name)} = external addrspace({space}) constant {type}")

    def define_data(self, name: str, parts: Sequence[bytes | Value], is_constant: bool) -> Variable:
        """A global variable that holds these bytes and constants, with nothing between them."""
        members = [item if isinstance(item, Value) else byte_array(item) for item in parts]
        type, value = (", ".join(each) for each in ([item.type for item in members], map(str, members)))
        kind = f"addrspace({types.GLOBAL}) {'constant' if is_constant else 'global'}"
        return self.add_variable(f"{symbol(name)} = {kind} <{{ {type} }}> <{{ {value} }}>, align 64")

    def define(
        self,
        name: str,
        result: str,
        parameters: Iterable[str | Parameter],
        attributes: Iterable[str] = (),
        qualifiers: str = "internal spir_func",
    ) -> Function:
        """Add or replace a function, with one empty block. A parameter is a type, or has attributes too."""
        unnamed = (
            item if isinstance(item, str) else Parameter(item.type, item.attributes, "")
            for item in parameters
        )
        listed = ", ".join(f"{item} %{number}" for number, item in enumerate(unnamed))
        header = f"{symbol(name)}({listed}) {' '.join(['nounwind', *attributes])}"
        return self.add_function(f"define {qualifiers} {result} {header} {{\n }}")

    def rename(self, function: Function, name: str) -> None:
        """Rename the definition alone. Its users then refer to whatever takes over the old name."""
        del self.functions[function.name]
        function.name = name
        self.functions[name] = function

    def definitions(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_definition]

    def declarations(self) -> list[Signature]:
        return [
            Signature(name, function.header.return_type, tuple(item.type for item in function.parameters))
            for name, function in self.functions.items()
            if not function.is_definition
        ]

    def kernels(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_kernel]

    def calls(self, callees: Container[str]) -> Iterator[tuple[Function, Instruction]]:
        """Every direct call to one of `callees`. Only the bodies that hold one are read."""
        if any(name in callees for name in self.functions):
            for function in self.definitions():
                yield from ((function, call) for call in function.calls(callees))

    def reachable(self, roots: Iterable[str], stop: Container[str] = ()) -> list[str]:
        """`roots` and every function and global that they name, directly or not, never entering `stop`."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for name in found:
            item = self.functions.get(name) or self.variables[name]
            new = [other for other in item.references() if other not in seen and other not in stop]
            seen.update(new)
            found += new
        return found

    def remove_attributes(self, is_unwanted: Callable[[str], bool]) -> None:
        """Remove attributes, chosen by bare key, from every function, call and global."""
        for function in self.functions.values():
            function.remove_attributes(is_unwanted)
        for variable in self.variables.values():
            variable.attributes = [w for w in variable.attributes if not is_unwanted(attribute_key(w))]
        for name, body in self.attribute_groups.items():
            # LLVM cannot parse an empty group, and device code never unwinds.
            self.attribute_groups[name] = [w for w in body if not is_unwanted(attribute_key(w))] or [
                "nounwind"
            ]

    def has_attribute_word(self, word: str) -> bool:
        """Whether anything was printed with this attribute and value."""
        return any(word in body for body in self.attribute_groups.values())

    def has_attribute(self, *keys: str) -> bool:
        """Whether any function, call or global was printed with one of these attributes."""
        return any(attribute_key(word) in keys for body in self.attribute_groups.values() for word in body)

    def parts(self) -> Iterator[object]:
        """Itself, and every object that has been read from it."""
        yield from (self, self.metadata, *self.variables.values())
        for function in self.functions.values():
            yield from function.parts()
