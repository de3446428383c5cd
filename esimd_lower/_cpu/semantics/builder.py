"""llvmlite's IR builder, with what it lacks for vector code. Most helpers take scalars as well."""

import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

from llvmlite import ir

from esimd_lower._ir import types

Value: TypeAlias = ir.Value
Type: TypeAlias = ir.Type

I1, I8, I16, I32, I64 = (ir.IntType(width) for width in (1, 8, 16, 32, 64))
F16, F32, F64 = ir.HalfType(), ir.FloatType(), ir.DoubleType()
VOID = ir.VoidType()
PRIVATE, GLOBAL, LOCAL, GENERIC = (ir.PointerType(addrspace=space) for space in (0, 1, 3, 4))

CACHE_LINE = 64
_MANGLED_FLOATS = {32: "f", 64: "d"}


def lanes(type_: Type) -> int:
    return int(type_.count) if isinstance(type_, ir.VectorType) else 1


def element(type_: Type) -> Type:
    return type_.element if isinstance(type_, ir.VectorType) else type_


def is_float(type_: Type) -> bool:
    return types.is_float(str(type_))


def bits(type_: Type) -> int:
    """The width of one lane."""
    return types.element_bits(str(type_))


def size_of(type_: Type) -> int:
    """In bytes, without padding."""
    return lanes(type_) * bits(type_) // 8


def vector(lane: Type, count: int) -> Type:
    return ir.VectorType(lane, count)


def like(shape: Type, lane: Type) -> Type:
    """As many lanes as `shape` has, of another type."""
    return vector(lane, shape.count) if isinstance(shape, ir.VectorType) else lane


def float_of(width: int) -> Type:
    return {16: F16, 32: F32, 64: F64}[width]


class _Spelled(ir.Constant):  # type: ignore[misc]  # llvmlite has no type stubs
    """A constant given as text. llvmlite would make an object of each of up to thousands of lanes."""

    def __init__(self, type_: Type, text: str) -> None:
        self.type, self.constant, self._text = type_, (), text

    def _get_reference(self) -> str:
        return self._text


def constant(type_: Type, number: float) -> Value:
    """`number` in every lane."""
    if isinstance(type_, ir.VectorType):
        return _Spelled(type_, f"splat ({constant(type_.element, number)})")
    return ir.Constant(type_, float(number) if is_float(type_) else int(number))


def integers(lane: Type, numbers: Iterable[int]) -> Value:
    prefix = str(lane)
    items = [f"{prefix} {number}" for number in numbers]
    return _Spelled(vector(lane, len(items)), f"<{', '.join(items)}>")


def zero(type_: Type) -> Value:
    return ir.Constant(type_, None)


def _suffix(type_: Type) -> str:
    return types.suffix(str(type_))


class Builder(ir.IRBuilder):  # type: ignore[misc]  # llvmlite has no type stubs
    # Calls

    def call_external(self, name: str, result: Type, *arguments: Value) -> Value:
        callee = self.module.globals.get(name)
        if callee is None:
            callee = ir.Function(self.module, ir.FunctionType(result, [a.type for a in arguments]), name)
            callee.calling_convention = "" if name.startswith("llvm.") else "spir_func"
        return self.call(callee, arguments)

    def llvm(self, name: str, *arguments: Value) -> Value:
        """An LLVM intrinsic whose result has the type of its first argument."""
        result = arguments[0].type
        return self.call_external(f"llvm.{name}.{_suffix(result)}", result, *arguments)

    def opencl(self, name: str, *arguments: Value) -> Value:
        """A function of the runtime's vector math library, whose arguments and result have one type."""
        result, function = arguments[0].type, f"__spirv_ocl_{name}"
        first = repeated = _MANGLED_FLOATS[bits(result)]
        if isinstance(result, ir.VectorType):
            first, repeated = f"Dv{result.count}_{first}", "S_"
        mangled = f"_Z{len(function)}{function}{first}{repeated * (len(arguments) - 1)}"
        return self.call_external(mangled, result, *arguments)

    def call_shared(self, key: Sequence[Hashable], build: Callable[..., Value], *arguments: Value) -> Value:
        """Call a function that is never inlined, so that long code is compiled once and not per call site.

        `build(builder, *parameters)` writes it and returns its result, or None. `key` starts with a
        name and holds all that `build` depends on, apart from the types of the arguments.
        """
        shared = self.module.__dict__.setdefault("shared_functions", {})
        signature = (*key, *(str(argument.type) for argument in arguments))
        if signature not in shared:
            function_type = ir.FunctionType(VOID, [argument.type for argument in arguments])
            name = self.module.get_unique_name(f"__esimd_cpu_shared.{key[0]}")
            function = shared[signature] = ir.Function(self.module, function_type, name)
            function.calling_convention, function.linkage = "spir_func", "internal"
            function.attributes.add("noinline")
            builder = Builder(function.append_basic_block())
            result = build(builder, *function.args)
            if result is None:
                builder.ret_void()
            else:
                function_type.return_type = function.return_value.type = result.type
                builder.ret(result)
        return self.call(shared[signature], arguments)

    # Control flow

    def choose(self, condition: Value, usual: Callable[[], Value], other: Callable[[], Value]) -> Value:
        """Branch, and return the result of the side that ran, if the sides have one."""
        results = []
        with self.if_else(condition, likely=True) as sides:
            for side, build in zip(sides, (usual, other), strict=True):
                with side:
                    results.append((build(), self.block))
        if results[0][0] is None or results[0][0].type == VOID:
            return None
        merged = self.phi(results[0][0].type)
        for result, block in results:
            merged.add_incoming(result, block)
        return merged

    @contextlib.contextmanager
    def repeat(self, count: int, *carried: Value) -> Iterator[tuple[Value, list[Value]]]:
        """A loop of `count` >= 1 rounds. Gives the index and a list of values that the body replaces."""
        before, body = self.block, self.append_basic_block()
        self.branch(body)
        self.position_at_end(body)
        index, *phis = (self.phi(value.type) for value in (zero(I32), *carried))
        state = list(phis)
        yield index, state
        following = self.add(index, I32(1))
        for phi, first, later in zip((index, *phis), (zero(I32), *carried), (following, *state), strict=True):
            phi.add_incoming(first, before)
            phi.add_incoming(later, self.block)
        after = self.append_basic_block()
        self.cbranch(self.icmp_unsigned("<", following, I32(count)), body, after)
        self.position_at_end(after)

    # Lanes

    def as_vector(self, value: Value) -> Value:
        return value if isinstance(value.type, ir.VectorType) else self.splat(value, 1)

    def splat(self, scalar: Value, count: int) -> Value:
        single = self.insert_element(zero(vector(scalar.type, 1)), scalar, I32(0))
        return single if count == 1 else self.pick(single, [0] * count)

    def lane(self, value: Value, index: int) -> Value:
        return self.extract_element(self.as_vector(value), I32(index))

    def pick(self, first: Value, indices: Iterable[int], second: Value | None = None) -> Value:
        """A shuffle. Indices past `first` name lanes of `second`, which are zero by default."""
        return self.shuffle_vector(first, second or zero(first.type), integers(I32, indices))

    def padded(self, value: Value, count: int) -> Value:
        """`value` cut, or followed by zeros, to `count` lanes."""
        have = lanes(value.type)
        return value if have == count else self.pick(value, (min(index, have) for index in range(count)))

    def join(self, parts: Sequence[Value]) -> Value:
        if len(parts) == 1:
            return parts[0]
        middle = (len(parts) + 1) // 2
        left, right = self.join(parts[:middle]), self.join(parts[middle:])
        first, second = lanes(left.type), lanes(right.type)
        common = max(first, second)
        indices = [*range(first), *range(common, common + second)]
        return self.pick(self.padded(left, common), indices, self.padded(right, common))

    def transposed(self, matrix: Value, rows: int) -> Value:
        columns = lanes(matrix.type) // rows
        if 1 in (rows, columns):
            return matrix
        return self.pick(matrix, (row * columns + column for column in range(columns) for row in range(rows)))

    def view(self, value: Value, lane: Type) -> Value:
        """The same bytes as a vector of `lane`."""
        return self.bitcast(value, vector(lane, size_of(value.type) // size_of(lane)))

    # Masks

    def lane_mask(self, predicate: Value, count: int) -> Value:
        """One i1 for each of `count` lanes: a single one covers them all, and spare ones are ignored."""
        predicate = self.as_vector(predicate)
        return (
            self.pick(predicate, [0] * count) if lanes(predicate.type) == 1 else self.padded(predicate, count)
        )

    def pack(self, mask: Value) -> Value:
        """The lanes as the bits of an integer."""
        return self.bitcast(mask, ir.IntType(lanes(mask.type)))

    def any(self, mask: Value) -> Value:
        return self.compare(self.pack(mask), "!=", 0)

    def all(self, mask: Value) -> Value:
        return self.compare(self.pack(mask), "==", -1)

    # Arithmetic

    def not_(self, value: Value, name: str = "") -> Value:
        return self.xor(value, constant(value.type, -1), name)

    def resize(self, value: Value, width: int, *, signed: bool = False) -> Value:
        """Truncate or extend each lane."""
        convert = self.trunc if width < bits(value.type) else self.sext if signed else self.zext
        return convert(value, like(value.type, ir.IntType(width)))

    def resize_float(self, value: Value, width: int) -> Value:
        convert = self.fptrunc if width < bits(value.type) else self.fpext
        return convert(value, like(value.type, float_of(width)))

    def as_integer(self, value: Value) -> Value:
        return self.bitcast(value, like(value.type, ir.IntType(bits(value.type))))

    def as_float(self, value: Value) -> Value:
        return self.bitcast(value, like(value.type, float_of(bits(value.type))))

    def compare(self, left: Value, relation: str, right: Value | float, *, signed: bool = False) -> Value:
        """False for NaN, whatever the relation."""
        if isinstance(right, int | float):
            right = constant(left.type, right)
        if is_float(left.type):
            return self.fcmp_ordered(relation, left, right)
        return (self.icmp_signed if signed else self.icmp_unsigned)(relation, left, right)

    def is_nan(self, value: Value) -> Value:
        return self.fcmp_unordered("!=", value, value)

    def extreme(self, relation: str, left: Value, right: Value | float, *, signed: bool = False) -> Value:
        """The minimum for "<" and the maximum for ">". A NaN loses against a number."""
        if isinstance(right, int | float):
            right = constant(left.type, right)
        keep_left = self.compare(left, relation, right, signed=signed)
        if is_float(left.type):
            keep_left = self.or_(keep_left, self.is_nan(right))
        return self.select(keep_left, left, right)

    def clamp(self, value: Value, low: Value | int, high: Value | int) -> Value:
        """Of signed integers."""
        return self.extreme("<", self.extreme(">", value, low, signed=True), high, signed=True)

    # Memory. No alignment is assumed: a misaligned address is a finding for the checks, not a crash.

    def scratch(self, size: int) -> Value:
        """`size` bytes of private memory."""
        with self.goto_entry_block():
            slot = self.alloca(ir.ArrayType(I8, size))
        slot.type, slot.align = PRIVATE, CACHE_LINE
        return slot

    def advance(self, pointer: Value, offset: Value | int) -> Value:
        """`pointer` plus a signed number of bytes; a vector of offsets gives a vector of pointers."""
        offset = I64(offset) if isinstance(offset, int) else offset
        moved = self.gep(pointer, [offset], source_etype=I8)
        moved.type = like(offset.type, pointer.type)  # llvmlite assumes a scalar offset
        return moved

    def read(self, pointer: Value, type_: Type) -> Value:
        return self.load(pointer, typ=type_, align=1)

    def write(self, pointer: Value, value: Value) -> None:
        self.store(value, pointer, align=1)

    def copy(self, target: Value, source: Value, size: Value) -> None:
        name = f"llvm.memcpy.{_suffix(target.type)}.{_suffix(source.type)}.{_suffix(size.type)}"
        self.call_external(name, VOID, target, source, size, I1(0))

    def gather(self, pointers: Value, mask: Value, lane: Type) -> Value:
        """Lanes that are off read zero."""
        result = like(mask.type, lane)
        name = f"llvm.masked.gather.{_suffix(result)}.{_suffix(pointers.type)}"
        return self.call_external(name, result, pointers, I32(1), mask, zero(result))

    def scatter(self, pointers: Value, mask: Value, values: Value) -> None:
        """Of lanes with one address, the last wins."""
        name = f"llvm.masked.scatter.{_suffix(values.type)}.{_suffix(pointers.type)}"
        self.call_external(name, VOID, values, pointers, I32(1), mask)
