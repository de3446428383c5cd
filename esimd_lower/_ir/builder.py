"""A method for each of LLVM's instructions. Each checks the types of its operands, and returns a value."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self

from esimd_lower._ir import types
from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.instruction import Instruction, TypeMismatchError
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.syntax import substitute, symbol
from esimd_lower._ir.values import Value, constant, i32, i64, integers, zero

Operand = Value | float
"""A number stands for a constant of the other operand's type."""

PURE = ("nounwind", "willreturn", "memory(none)")
"""The attributes of a function that only computes its result."""

_RELATIONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_NEUTRAL = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "lshr": 0, "ashr": 0, "mul": 1, "and": -1}
_WEIGHTS = {None: "", True: "i32 99, i32 1", False: "i32 1, i32 2000"}


def _require(fits: object, what: str, *operands: Value | str) -> None:
    if not fits:
        raise TypeMismatchError(f"{what} cannot take {', '.join(map(str, operands))}")


def _like(left: Value, right: Operand) -> Value:
    return right if isinstance(right, Value) else constant(left.type, right)


def _binary(opcode: str) -> "Callable[[Builder, Value, Operand], Value]":
    return lambda emit, left, right: emit.binary(opcode, left, right)


class Builder:
    """Emits in one place: before or after an instruction, whose source line it takes, or at a block's end."""

    def __init__(
        self,
        *,
        before: Instruction | None = None,
        after: Instruction | None = None,
        at_end: Block | None = None,
        line_of: Instruction | None = None,
    ) -> None:
        place = before or after or at_end
        assert place, "name a place"
        assert not getattr(place, "erased", False), (
            "its block may have dropped it, and the new code would be lost"
        )
        self.function: Function = place.function
        self.listing: Listing = self.function.listing
        self._place, self._is_after = place, after is not None
        self._line_of = line_of
        self.emitted: list[Instruction] = []

    @classmethod
    def at_start(cls, function: Function) -> Self:
        """Behind the variables that are set aside there, so that the new code can use them."""
        return cls(before=next(item for item in function.blocks[0].instructions if not item.is_fixed_alloca))

    @property
    def block(self) -> Block:
        """Only code at the end of a block can branch."""
        assert isinstance(self._place, Block), "use call_helper for control flow inside a block"
        return self._place

    @block.setter
    def block(self, block: Block) -> None:
        self._place = block

    def spelled(self, type: str, text: str) -> Value:
        """For this package alone: add the instruction `text`, whose result has this type."""
        result = Value(type, "" if type == types.VOID else self.function.fresh("v"))
        self._insert(f"{result.text} = {text}" if result.text else text)
        return result

    def _insert(self, line: str) -> Instruction:
        place = self._place
        model = self._line_of if isinstance(place, Block) else place
        instruction = Instruction(model.located(line) if model else line, self.function)
        if isinstance(place, Block):
            place.append(instruction)
        elif self._is_after:
            place.after.append(instruction)
            self._place = instruction
        else:
            place.before.append(instruction)
        self.emitted.append(instruction)
        return instruction

    def copy(self, instruction: Instruction, names: Mapping[str, str]) -> None:
        """The same instruction again, with its own result, other values and labels renamed."""
        self._insert(substitute(instruction.text, names))

    def spelled_again(self, instruction: Instruction) -> None:
        """The same instruction in another function, and so without its source line."""
        self._insert(instruction.text.partition(", !")[0])

    def reserve(self, type: str) -> Value:
        """A value that can be used before `fulfil` says what it is."""
        return Value(type, self.function.fresh("v"))

    def fulfil(self, reserved: Value, value: Value) -> None:
        _require(reserved.type == value.type, "a reserved value", reserved, value)
        self._insert(f"{reserved.text} = bitcast {value} to {value.type}")

    # Arithmetic

    def binary(self, opcode: str, left: Value, right: Operand, flags: Iterable[str] = ()) -> Value:
        if not isinstance(right, Value) and right == _NEUTRAL.get(opcode):
            return left
        right, is_right_kind = _like(left, right), types.is_float if opcode[0] == "f" else types.is_integer
        _require(left.type == right.type and is_right_kind(left.type), opcode, left, right)
        return self.spelled(left.type, f"{' '.join([opcode, *flags])} {left}, {right.text}")

    add, sub, mul, udiv, urem = map(_binary, ("add", "sub", "mul", "udiv", "urem"))
    and_, or_, xor, shl, lshr, ashr = map(_binary, ("and", "or", "xor", "shl", "lshr", "ashr"))
    fadd, fsub, fmul, fdiv = map(_binary, ("fadd", "fsub", "fmul", "fdiv"))

    def fneg(self, value: Value) -> Value:
        _require(types.is_float(value.type), "fneg", value)
        return self.spelled(value.type, f"fneg {value}")

    def compare(self, left: Value, relation: str, right: Operand, *, signed: bool = False) -> Value:
        """`relation` is spelled as in C. For NaN the answer is false, whatever the relation."""
        right, predicate = _like(left, right), _RELATIONS[relation]
        _require(left.type == right.type, relation, left, right)
        sign = "" if relation in ("==", "!=") else "us"[signed]
        return self.compare_by(("o" if types.is_float(left.type) else sign) + predicate, left, right)

    def compare_by(self, predicate: str, left: Value, right: Value) -> Value:
        """`predicate` is one of LLVM's, such as `ult`."""
        head = f"{'fcmp' if types.is_float(left.type) else 'icmp'} {predicate}"
        return self.spelled(types.with_element(left.type, types.I1), f"{head} {left}, {right.text}")

    def freeze(self, value: Value) -> Value:
        """Undefined lanes become some fixed number."""
        return self.spelled(value.type, f"freeze {value}")

    def is_nan(self, value: Value) -> Value:
        _require(types.is_float(value.type), "a test for NaN", value)
        return self.spelled(types.with_element(value.type, types.I1), f"fcmp uno {value}, {value.text}")

    def select(self, condition: Value, if_true: Value, if_false: Operand) -> Value:
        if_false, masks = _like(if_true, if_false), (types.I1, types.with_element(if_true.type, types.I1))
        _require(
            condition.type in masks and if_true.type == if_false.type, "select", condition, if_true, if_false
        )
        return self.spelled(if_true.type, f"select {condition}, {if_true}, {if_false}")

    def cast(self, opcode: str, value: Value, element: str) -> Value:
        """Convert each lane. A value that has the type already is returned as it is."""
        type = types.with_element(value.type, element)
        return value if type == value.type else self.spelled(type, f"{opcode} {value} to {type}")

    def bitcast(self, value: Value, type: str) -> Value:
        if type == value.type:
            return value
        bits = types.lanes(type) * types.element_bits(type)
        _require(value.lanes * value.bits == bits, "bitcast", value, type)
        return self.spelled(type, f"bitcast {value} to {type}")

    # Vectors

    def extract(self, vector: Value, index: Value | int) -> Value:
        _require(types.is_vector(vector.type), "extractelement", vector)
        return self.spelled(vector.element, f"extractelement {vector}, {_like(i32(0), index)}")

    def insert(self, vector: Value, lane: Value, index: Value | int) -> Value:
        _require(types.is_vector(vector.type) and vector.element == lane.type, "insertelement", vector, lane)
        return self.spelled(vector.type, f"insertelement {vector}, {lane}, {_like(i32(0), index)}")

    def shuffle(self, first: Value, indices: Value | Iterable[int], second: Value | None = None) -> Value:
        """Indices past `first` name lanes of `second`, which are zero by default."""
        second, mask = (
            second or zero(first.type),
            indices if isinstance(indices, Value) else integers(types.I32, indices),
        )
        _require(types.is_vector(first.type) and first.type == second.type, "shufflevector", first, second)
        return self.spelled(
            types.vector(mask.lanes, first.element), f"shufflevector {first}, {second}, {mask}"
        )

    def wrap(self, value: Value, struct: str) -> Value:
        """A struct whose only member is `value`."""
        _require(types.members(struct, self.listing.types) == [value.type], "a struct", value, struct)
        return self.spelled(struct, f"insertvalue {struct} poison, {value}, 0")

    # Memory

    def variable(self, type: str, alignment: int | None = None) -> Value:
        """A pointer to memory on the stack, which is set aside where the function starts."""
        name = self.function.fresh("variable")
        self.function.blocks[0].prepend(
            Instruction(f"{name} = alloca {type}{_aligned(alignment)}", self.function)
        )
        return Value(types.POINTER, name)

    def offset(self, pointer: Value, distance: Value | int) -> Value:
        """`pointer` plus a signed number of bytes. A vector of distances gives a vector of pointers."""
        if distance == 0:
            return pointer
        distance = _like(i64(0), distance)
        _require(
            _is_pointer(pointer.element) and types.is_integer(distance.type), "an offset", pointer, distance
        )
        type = (
            pointer.type if types.is_vector(pointer.type) else types.with_element(distance.type, pointer.type)
        )
        return self.spelled(type, f"getelementptr i8, {pointer}, {distance}")

    def load(
        self,
        type: str,
        pointer: Value,
        alignment: int | None = None,
        *,
        is_invariant: bool = False,
        volatile: bool = False,
    ) -> Value:
        """Without an `alignment`, the type's own. An invariant load gives the same wherever it stands."""
        _require(_is_pointer(pointer.type), "load", pointer)
        marks = _aligned(alignment) + ", !invariant.load !{}" * is_invariant
        return self.spelled(type, f"load {'volatile ' * volatile}{type}, {pointer}{marks}")

    def load_pointer(self, pointer: Value, readable_bytes: int) -> Value:
        """An invariant one, behind which so many bytes can be read. So loads from there can leave loops."""
        marks = (
            f"align 8, !invariant.load !{{}}, !align !{{i64 8}}, !dereferenceable !{{i64 {readable_bytes}}}"
        )
        return self.spelled(types.POINTER, f"load ptr, {pointer}, {marks}")

    def store(
        self, value: Value, pointer: Value, alignment: int | None = None, *, volatile: bool = False
    ) -> Value:
        _require(_is_pointer(pointer.type), "store", pointer)
        return self.spelled(
            types.VOID, f"store {'volatile ' * volatile}{value}, {pointer}{_aligned(alignment)}"
        )

    def atomic_load(self, type: str, pointer: Value, order: str = "seq_cst") -> Value:
        return self.spelled(type, f"load atomic {type}, {pointer} {order}, align {types.store_size(type)}")

    def atomic_update(self, operation: str, pointer: Value, value: Value) -> Value:
        """Gives the old value."""
        return self.spelled(value.type, f"atomicrmw {operation} {pointer}, {value} seq_cst")

    def compare_and_swap(self, pointer: Value, expected: Value, new: Value) -> Value:
        """Gives the old value."""
        _require(expected.type == new.type, "cmpxchg", expected, new)
        pair = self.spelled(f"{{ {new.type}, i1 }}", f"cmpxchg {pointer}, {expected}, {new} seq_cst seq_cst")
        return self.spelled(new.type, f"extractvalue {pair}, 0")

    def fence(self, order: str) -> None:
        self.spelled(types.VOID, f"fence {order}")

    # Calls

    def call(self, name: str, result: str, *arguments: Value, attributes: Sequence[str] = ()) -> Value:
        """Declares the function with these attributes unless the module has it."""
        passed = [argument.type for argument in arguments]
        header = self.listing.declare(name, result, passed, attributes).header
        is_declared_so = (header.return_type, [item.type for item in header.parameters]) == (result, passed)
        _require(is_declared_so, name, *arguments)
        listed = (
            f"{value.type} byval({item.byval}) {value.text}" if item.byval else str(value)
            for item, value in zip(header.parameters, arguments, strict=True)
        )
        convention = "spir_func " * ("spir_func" in header.qualifiers)
        return self.spelled(result, f"call {convention}{result} {symbol(name)}({', '.join(listed)})")

    def call_pointer(self, callee: Value, result: str, *arguments: Value) -> Value:
        """Of a C function."""
        return self.spelled(result, f"call {result} {callee.text}({', '.join(map(str, arguments))}) nounwind")

    def call_variadic(self, name: str, result: str, fixed: Value, *others: Value) -> Value:
        """Of a C function such as `printf`."""
        self.listing.declare(name, result, [fixed.type, "..."], ())
        listed = ", ".join(map(str, (fixed, *others)))
        return self.spelled(result, f"call spir_func {result} ({fixed.type}, ...) {symbol(name)}({listed})")

    # Control flow. Blocks are named by their labels.

    def phi(self, type: str, incoming: Iterable[tuple[Value, str]], name: Value | None = None) -> Value:
        """`name` is a reserved value that it fulfils."""
        pairs, result = list(incoming), name or self.reserve(type)
        _require(all(value.type == type for value, _ in pairs), "phi", *(value for value, _ in pairs))
        self._insert(
            f"{result.text} = phi {type} {', '.join(f'[ {value.text}, {to} ]' for value, to in pairs)}"
        )
        return result

    def branch(self, label: str) -> None:
        self._insert(f"br label {label}")

    def branch_if(self, condition: Value, if_true: str, if_false: str, is_likely: bool | None = None) -> None:
        _require(condition.type == types.I1, "a branch", condition)
        weights = _WEIGHTS[is_likely] and f', !prof !{{!"branch_weights", {_WEIGHTS[is_likely]}}}'
        self._insert(f"br {condition}, label {if_true}, label {if_false}{weights}")

    def switch(self, number: Value, cases: Mapping[int, str], otherwise: str) -> None:
        listed = "".join(f"    {constant(number.type, key)}, label {to}\n" for key, to in cases.items())
        self._insert(f"switch {number}, label {otherwise} [\n{listed}  ]")

    def ret(self, value: Value | None = None) -> None:
        wanted = self.function.header.return_type
        _require(wanted == (value.type if value else types.VOID), f"a return of {wanted}", value or "nothing")
        self._insert(f"ret {value}" if value and value.text else "ret void")


def _aligned(alignment: int | None) -> str:
    return f", align {alignment}" if alignment else ""


def _is_pointer(type: str) -> bool:
    return type.startswith(types.POINTER)
