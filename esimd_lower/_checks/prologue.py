"""What a checked function does first: get the launch's extents, and describe its own variables.

A root is a pointer that is the same for the whole launch: an argument, or a member of one.
"""

from esimd_lower._checks import abi
from esimd_lower._checks.abi import POINTER, ExtentKind, Trait
from esimd_lower._checks.origins import Origin, Origins
from esimd_lower._cpu.abi import declared_call, host_call
from esimd_lower._cpu.passes.define_hooks import CHECKS
from esimd_lower._cpu.semantics.memory import SURFACE_BASE
from esimd_lower._ir import Block, Function, Instruction, Listing, Value, types
from esimd_lower._ir.syntax import substitute, symbol

_UNLIKELY = '!prof !{!"branch_weights", i32 1, i32 2000}'


class Prologue:
    def __init__(self, listing: Listing, function: Function, origins: Origins) -> None:
        self._listing, self._function, self._origins = listing, function, origins
        self._lines: list[str] = []
        self._roots = [parameter.value for parameter in function.parameters] if function.is_kernel else []
        self._written: set[Origin] = set()
        self._variables = self._find_variables()
        self._described: dict[Value, None] = {}
        self._variable_table, self.table = self._new("variables"), self._new("extents")
        self._entries: dict[int, Value] = {}
        kernels = [function] if function.is_kernel else listing.kernels()
        self.most_arguments = min((len(kernel.parameters) for kernel in kernels), default=0)

    def is_variable(self, origin: Origin) -> bool:
        return origin in self._variables

    def is_root(self, origin: Value) -> bool:
        if origin not in self._roots and self._path_from_argument(origin):
            self._roots.append(origin)
        return origin in self._roots and not self.is_variable(origin)

    def note_write(self, origin: Origin) -> None:
        self._written.add(origin)

    def entry(self, index: int) -> Value:
        if index not in self._entries:
            entry = self._entries[index] = self._new("extent")
            self._lines.append(f"{entry.text} = getelementptr {abi.EXTENT}, {self.table}, i32 {index}")
        return self._entries[index]

    def extent_of(self, origin: Origin) -> Value | None:
        """None unless `origin` is a root or a variable."""
        if origin is not None and self.is_variable(origin):
            self._described[origin] = None
            result, index = self._new("extent"), list(self._described).index(origin)
            self._lines.append(
                f"{result.text} = getelementptr {abi.EXTENT}, {self._variable_table}, i32 {index}"
            )
            return result
        if origin is not None and self.is_root(origin):
            return self.entry(abi.FIRST_ARGUMENT_EXTENT + self._roots.index(origin))
        return None

    def variables(self, *, wanted: bool) -> Value:
        """A list of extents that ends with an unknown one. It is complete if it has ever been `wanted`."""
        if not self._function.is_kernel:
            return abi.NULL
        if not wanted:
            return self.entry(abi.UNKNOWN_EXTENT)
        self._described |= dict.fromkeys(self._variables)
        return self._variable_table

    def insert(self, traits: Trait) -> None:
        function, body = self._function, self._function.blocks[0]
        allocas = [item for item in body.instructions if self._is_fixed_alloca(item)]
        body.instructions = [item for item in body.instructions if item not in allocas]
        entry, first, ready = (function.fresh(name) for name in ("entry", "first", "ready"))
        found, made, checks, is_first = (self._new("checks") for _ in range(4))
        roots = self._new("roots")
        entry_lines = [
            f"{roots.text} = alloca [{len(self._roots)} x [2 x i64]]",
            f"{self._variable_table.text} = alloca [{len(self._described) + 1} x {abi.EXTENT}]",
            declared_call(self._listing, CHECKS, result=found),
            f"{is_first.text} = icmp eq {found}, null",
            f"br i1 {is_first.text}, label {first}, label {ready}, {_UNLIKELY}",
        ]
        first_lines = [*self._begin_checks(made, roots, traits), f"br label {ready}"]
        table_bytes = 8 * abi.EXTENT_WORDS * (abi.FIRST_ARGUMENT_EXTENT + len(self._roots))
        ready_lines = [
            f"{checks.text} = phi {POINTER} [ {found.text}, {entry} ], [ {made.text}, {first} ]",
            f"{self.table.text} = load {POINTER}, {checks}, align 8, !align !{{i64 8}}, "
            f"!dereferenceable !{{i64 {table_bytes}}}",
            *self._describe_variables(),
            *self._lines,
            f"br label {body.label}",
        ]
        function.blocks[:0] = [
            Block(entry, None, [*allocas, *map(Instruction, entry_lines)]),
            Block(first, None, map(Instruction, first_lines)),
            Block(ready, None, map(Instruction, ready_lines)),
        ]

    def _new(self, hint: str, type: str = POINTER) -> Value:
        return Value(type, self._function.fresh(hint))

    def _store_words(self, table: Value, start: int, words: list[str]) -> list[str]:
        lines = []
        for index, word in enumerate(words, start):
            place = self._new("word")
            lines += [f"{place.text} = getelementptr i64, {table}, i32 {index}", f"store i64 {word}, {place}"]
        return lines

    # Roots

    def _path_from_argument(self, origin: Value) -> list[Instruction]:
        """The instructions that read `origin` from a struct which is passed by value and never changed."""
        tail = [instruction] if (instruction := self._origins.definition(origin)) else []
        if tail and tail[0].opcode == "inttoptr":
            tail.insert(0, self._origins.definitions[tail[0].operands[0].text])
        if not tail or tail[0].opcode != "load":
            return []
        base, steps = self._origins.constant_path(tail[0].operands[0])
        is_argument = base in self._roots and self.is_variable(base) and self._origins.is_only_read(base)
        return [*steps, *tail] if is_argument else []

    def _read_root(self, index: int, address: Value) -> list[str]:
        root, lines = self._roots[index], []
        if index >= len(self._function.parameters):
            path = self._path_from_argument(root)
            names = {str(step.result): self._function.fresh("root") for step in path}
            lines = [substitute(step.text, names) for step in path]
            root = Value(root.type, names[root.text])
        elif root.type.startswith("target("):
            root = self._new("root", types.pointer(types.GLOBAL))
            lines = [declared_call(self._listing, SURFACE_BASE, [abi.i32(index)], root)]
        is_address = root.type == "i64" or types.address_space(root.type) is not None
        return [*lines, f"{address.text} = {abi.as_address(root if is_address else abi.NULL)}"]

    def _begin_checks(self, result: Value, roots: Value, traits: Trait) -> list[str]:
        if not self._function.is_kernel:  # its kernel has begun them
            return [declared_call(self._listing, CHECKS, result=result)]
        if any(not (origin in self._roots or self.is_variable(origin)) for origin in self._written):
            traits |= Trait.WRITES_ANYWHERE
        lines = []
        for index, root in enumerate(self._roots):
            address = self._new("address", "i64")
            lines += self._read_root(index, address)
            lines += self._store_words(roots, 2 * index, [address.text, str(int(root in self._written))])
        arguments = roots, abi.i32(len(self._roots)), abi.i32(traits)
        return [*lines, host_call(self._listing, "begin_checks", arguments, result)]

    # Variables

    @staticmethod
    def _is_fixed_alloca(instruction: Instruction) -> bool:
        return instruction.opcode == "alloca" and all(item.integer for item in instruction.operands)

    def _find_variables(self) -> dict[Value, int]:
        """The size of each, in bytes."""
        listing, function = self._listing, self._function
        found = {item.value: (item.byval, 1) for item in function.parameters if item.byval}
        for item in filter(self._is_fixed_alloca, function.blocks[0].instructions):
            found[item.value] = (item.stated_type, item.operands[0].integer or 1 if item.operands else 1)
        for name in listing.reachable([function.name]):
            variable = listing.variables.get(name)
            if variable and variable.initializer and variable.address_space != types.LOCAL:
                found[Value(types.pointer(variable.address_space), symbol(name))] = (variable.type, 1)
        return {
            value: count * types.allocation_size(type, listing.types)
            for value, (type, count) in found.items()
        }

    def _describe_variables(self) -> list[str]:
        lines = []
        for index, variable in enumerate(self._described):
            start, size = self._new("start", "i64"), str(self._variables[variable])
            kind = ExtentKind.PRIVATE if variable.type == "ptr" else ExtentKind.VARIABLE
            words = [start.text, size, size, size, str(kind.value)]
            words += ["0"] * (abi.EXTENT_WORDS - len(words))
            lines.append(f"{start.text} = ptrtoint {variable} to i64")
            lines += self._store_words(self._variable_table, index * abi.EXTENT_WORDS, words)
        last = len(self._described) * abi.EXTENT_WORDS
        return lines + self._store_words(self._variable_table, last, ["0"] * abi.EXTENT_WORDS)
