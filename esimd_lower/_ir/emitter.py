"""The one way to make IR: single instructions, and what is built from several."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Concatenate, ParamSpec

from esimd_lower._ir import types
from esimd_lower._ir.builder import Builder, Operand
from esimd_lower._ir.function import Function
from esimd_lower._ir.types import I1, I8, I32, VOID
from esimd_lower._ir.values import FALSE, Value, constant, i32, zero

CACHE_LINE = 64
NOTHING = Value(VOID, "")
"""The result of what has none."""

_HELPER = "esimd.helper."
_Arguments = ParamSpec("_Arguments")


def is_helper(function: Function) -> bool:
    return function.name.startswith(_HELPER)


def _map_values(item: Any, change: Callable[[Value], Value]) -> Any:
    if isinstance(item, Value):
        return change(item)
    if isinstance(item, tuple):
        return tuple.__new__(type(item), [_map_values(member, change) for member in item])
    return item


class Emitter(Builder):
    """Most methods take scalars as well as vectors."""

    # Helpers

    def call_helper(
        self,
        build: "Callable[Concatenate[Emitter, _Arguments], Value | None]",
        *arguments: _Arguments.args,
        **_: _Arguments.kwargs,
    ) -> Value:
        """The same as `build(self, *arguments)`, but by way of a function that LLVM inlines later.

        So `build` may branch wherever it is called from, and runs only once for arguments that differ just in
        their values. Those may be inside tuples; all else must be hashable.
        """
        return self._call_once_built(build, arguments, "alwaysinline")

    def call_shared(
        self,
        build: "Callable[Concatenate[Emitter, _Arguments], Value | None]",
        *arguments: _Arguments.args,
        **_: _Arguments.kwargs,
    ) -> Value:
        """Like `call_helper`, but never inlined: long or rare code is compiled once, not at each call."""
        return self._call_once_built(build, arguments, "noinline")

    def _call_once_built(self, build: Callable[..., Value | None], arguments: object, inlining: str) -> Value:
        passed: list[Value] = []

        def leave_out(value: Value) -> Value:
            passed.append(value)
            return Value(value.type, "")

        template, listing = _map_values(arguments, leave_out), self.listing
        if (helper := listing.helpers.get((build, template))) is None:
            names = (f"{_HELPER}{build.__name__}.{n}" for n in range(len(listing.helpers), 1 << 32))
            name = next(name for name in names if name not in listing.functions)
            helper = listing.define(name, VOID, [value.type for value in passed], [inlining])
            emit, parameters = Emitter(at_end=helper.blocks[0]), iter(helper.parameters)
            result = build(emit, *_map_values(template, lambda _: next(parameters).value)) or NOTHING
            helper.header.return_type = result.type
            emit.ret(result)
            listing.helpers[build, template] = helper
        return self.call(helper.name, helper.header.return_type, *passed)

    def intrinsic(self, name: str, *arguments: Value) -> Value:
        """One of LLVM's, such as `fma`, whose result has the type of its first argument."""
        return self.call(f"llvm.{name}.{types.suffix(arguments[0].type)}", arguments[0].type, *arguments)

    # Control flow, at the end of a block

    def choose(
        self, condition: Value, usual: Callable[[], Value | None], other: Callable[[], Value | None]
    ) -> Value:
        """Branch, and give the result of the side that ran."""
        first, second, after = map(self.function.add_block, ("usual", "other", "after"))
        self.branch_if(condition, first.label, second.label, is_likely=True)
        results = []
        for self.block, build in ((first, usual), (second, other)):
            results.append((build() or NOTHING, self.block.label))
            self.branch(after.label)
        self.block, type = after, results[0][0].type
        return NOTHING if type == VOID else self.phi(type, results)

    @contextlib.contextmanager
    def only_if(self, condition: Value, is_likely: bool | None = None) -> Iterator[None]:
        then, after = map(self.function.add_block, ("then", "after"))
        self.branch_if(condition, then.label, after.label, is_likely)
        self.block = then
        yield
        self.branch(after.label)
        self.block = after

    def loop(self, body: Callable[..., Sequence[Value]], *carried: Value) -> Sequence[Value]:
        """`body(*carried)` gives whether to go round again, and then the next values. Gives the last ones."""
        before, (header, inside, after) = self.block, map(self.function.add_block, ("loop", "round", "after"))
        self.branch(header.label)
        self.block, phis = inside, [self.reserve(value.type) for value in carried]
        again, *following = body(*phis)
        self.branch_if(again, header.label, after.label)
        last, self.block = self.block, header
        for phi, first, later in zip(phis, carried, following, strict=True):
            self.phi(phi.type, [(first, before.label), (later, last.label)], phi)
        self.branch(inside.label)
        self.block = after
        return following

    def repeat(
        self, count: int, body: Callable[..., Sequence[Value] | None], *carried: Value
    ) -> Sequence[Value]:
        """A loop of `count` >= 1 rounds. `body(index, *carried)` gives the next values, as does this."""

        def counted(index: Value, *values: Value) -> list[Value]:
            following, next_index = body(index, *values) or (), self.add(index, 1)
            return [self.compare(next_index, "<", count), next_index, *following]

        return self.loop(counted, i32(0), *carried)[1:]

    @contextlib.contextmanager
    def counting(self, count: int) -> Iterator[Value]:
        """The same for a loop that carries no value. Gives the index."""
        before, body, after = self.block, *map(self.function.add_block, ("round", "after"))
        self.branch(body.label)
        self.block, index = body, self.reserve(I32)
        following = self.add(index, 1)
        first = self.emitted[-1]
        yield index
        self.branch_if(self.compare(following, "<", count), body.label, after.label)
        Emitter(before=first).phi(I32, [(i32(0), before.label), (following, self.block.label)], index)
        self.block = after

    # Lanes

    def as_vector(self, value: Value) -> Value:
        return value if types.is_vector(value.type) else self.splat(value, 1)

    def splat(self, scalar: Value, count: int) -> Value:
        if scalar.integer is not None:
            return constant(types.vector(count, scalar.type), scalar.integer)
        single = self.insert(zero(types.vector(1, scalar.type)), scalar, 0)
        return single if count == 1 else self.shuffle(single, zero(types.vector(count, I32)))

    def spread(self, value: Value, count: int) -> Value:
        """A vector of `count` lanes: a single lane is repeated, and otherwise as `padded`."""
        is_single = value.lanes == 1 and value.type != types.vector(count, value.element)
        return self.splat(self.lane(value, 0), count) if is_single else self.padded(value, count)

    def lane(self, value: Value, index: int) -> Value:
        return self.extract(value, index) if types.is_vector(value.type) else value

    def padded(self, vector: Value, count: int) -> Value:
        """Cut, or followed by zeros, to `count` lanes."""
        have = vector.lanes
        return vector if have == count else self.shuffle(vector, (min(index, have) for index in range(count)))

    def join(self, parts: Sequence[Value]) -> Value:
        if len(parts) == 1:
            return parts[0]
        middle = (len(parts) + 1) // 2
        left, right = self.join(parts[:middle]), self.join(parts[middle:])
        common = max(left.lanes, right.lanes)
        indices = [*range(left.lanes), *range(common, common + right.lanes)]
        return self.shuffle(self.padded(left, common), indices, self.padded(right, common))

    def transposed(self, matrix: Value, rows: int) -> Value:
        columns = matrix.lanes // rows
        indices = (row * columns + column for column in range(columns) for row in range(rows))
        return matrix if 1 in (rows, columns) else self.shuffle(matrix, indices)

    def view(self, value: Value, element: str) -> Value:
        """The same bytes as a vector of `element`."""
        return self.bitcast(value, types.vector(value.size // types.store_size(element), element))

    def pack(self, mask: Value) -> Value:
        """The lanes as the bits of an integer."""
        return self.bitcast(mask, types.integer(mask.lanes))

    def any(self, mask: Value) -> Value:
        return self.compare(self.pack(mask), "!=", 0)

    def all(self, mask: Value) -> Value:
        return self.compare(self.pack(mask), "==", -1)

    # Arithmetic

    def not_(self, value: Value) -> Value:
        return self.xor(value, -1)

    def negate(self, value: Value) -> Value:
        return self.sub(zero(value.type), value)

    def resize(self, value: Value, bits: int, *, signed: bool = False) -> Value:
        """Truncate or extend each lane. Pointers become their addresses."""
        if value.element.startswith(types.POINTER):
            return self.cast("ptrtoint", value, types.integer(bits))
        opcode = "trunc" if bits < value.bits else "sext" if signed else "zext"
        return self.cast(opcode, self.as_integer(value), types.integer(bits))

    def resize_float(self, value: Value, bits: int) -> Value:
        return self.cast(
            "fptrunc" if bits < value.bits else "fpext", self.as_float(value), types.floating(bits)
        )

    def as_integer(self, value: Value) -> Value:
        return self.cast("bitcast", value, types.integer(value.bits))

    def as_float(self, value: Value) -> Value:
        return self.cast("bitcast", value, types.floating(value.bits))

    def as_pointer(self, value: Value, space: int) -> Value:
        """Of an address, or of a pointer into another address space."""
        return self.cast(
            "inttoptr" if types.is_integer(value.type) else "addrspacecast", value, types.pointer(space)
        )

    def extreme(self, relation: str, left: Value, right: Operand, *, signed: bool = False) -> Value:
        """The minimum for "<" and the maximum for ">". A NaN loses against a number."""
        keep_left = self.compare(left, relation, right, signed=signed)
        if types.is_float(left.type) and isinstance(right, Value):
            keep_left = self.or_(keep_left, self.is_nan(right))
        return self.select(keep_left, left, right)

    def clamp(self, value: Value, low: Operand, high: Operand) -> Value:
        """Of signed integers."""
        return self.extreme("<", self.extreme(">", value, low, signed=True), high, signed=True)

    # Memory. These assume no alignment: a misaligned address is a finding for the checks, not a crash.

    def scratch(self, size: int) -> Value:
        return self.variable(types.array(size, I8), CACHE_LINE)

    def spill(self, value: Value) -> Value:
        """A pointer to a copy on the stack. Lanes of a mask become bytes."""
        value = self.resize(value, 8) if value.element == I1 else value
        memory = self.scratch(value.size)
        self.write(memory, value)
        return memory

    def pinned(self, value: Value) -> Value:
        """The same value by way of volatile memory, so that LLVM neither sees through it nor moves it."""
        memory = self.scratch(value.size)
        self.store(value, memory, 1, volatile=True)
        return self.spelled(value.type, f"load volatile {value.type}, {memory}, align 1")

    def read(self, pointer: Value, type: str) -> Value:
        return self.load(type, pointer, 1)

    def write(self, pointer: Value, value: Value) -> None:
        self.store(value, pointer, 1)

    def copy_bytes(self, target: Value, source: Value, size: Value) -> None:
        self._overloaded("llvm.memcpy", VOID, [target, source, size], target, source, size, FALSE)

    def clear_bytes(self, target: Value, size: Value, byte: Value | int = 0) -> None:
        byte = byte if isinstance(byte, Value) else constant(I8, byte)
        self._overloaded("llvm.memset", VOID, [target, size], target, byte, size, FALSE)

    def gather(self, pointers: Value, mask: Value, old: Value, alignment: int = 1) -> Value:
        """Lanes that are off give `old`."""
        found = self._overloaded("llvm.masked.gather", old.type, [old, pointers], pointers, mask, old)
        self._state_alignment(pointers, alignment)
        return found

    def scatter(self, pointers: Value, mask: Value, values: Value, alignment: int = 1) -> Value:
        """Of lanes with one address, the last wins."""
        self._overloaded("llvm.masked.scatter", VOID, [values, pointers], values, pointers, mask)
        self._state_alignment(pointers, alignment)
        return NOTHING

    def _state_alignment(self, pointers: Value, alignment: int) -> None:
        call = self.emitted[-1]
        call.set_text(
            call.text.replace(f"{pointers}, ", f"{pointers.type} align {alignment} {pointers.text}, ")
        )

    def _overloaded(self, name: str, result: str, overloads: Iterable[Value], *arguments: Value) -> Value:
        return self.call(
            ".".join([name, *(types.suffix(item.type) for item in overloads)]), result, *arguments
        )
