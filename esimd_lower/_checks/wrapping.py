"""Finds 32-bit offsets that wrapped, by doing their arithmetic again in 64 bits.

The tree of additions, subtractions, multiplications and left shifts behind an offset is computed twice, with
its leaves widened as signed and as unsigned numbers. Both results agree with the offset in their low 32 bits,
so one of them matches it if and only if it lies in [-2**31, 2**32).
"""

from typing import NamedTuple

from esimd_lower._checks.origins import Origins, operation
from esimd_lower._ir import Function, Instruction, Value, types

_ARITHMETIC = ("add", "sub", "mul", "shl", "or")
_MOVES = {"insertelement": 2, "shufflevector": 2, "extractelement": 1}
"""Opcodes that only move lanes, and how many of their operands are data."""
_OWORD_BITS = 4


class _Node(NamedTuple):
    value: Value
    signed: bool
    shift: int
    """How far it is shifted left on its way to the offset. That many of its high bits do not matter, so the
    optimiser clears them in constants: `(i - 1) << 2` can become `(i + 0x3fffffff) << 2`."""


class Offsets:
    """Of one function."""

    def __init__(self, function: Function, origins: Origins) -> None:
        self._function, self._origins = function, origins
        self._wide: dict[_Node, Value] = {}
        self._pending: list[_Node] = []

    def of_sum(self, before: Instruction, terms: list[Value]) -> Value:
        """The true value of the sum of 32-bit `terms` in each lane where that wrapped, and zero elsewhere."""
        terms = [term for term in terms if term.integer != 0]
        if len(terms) == 1 and (tree := self._behind_low_bits(terms[0], 32)):
            return self._judge(before, [tree], 0)
        is_computed = len(terms) > 1 or any(map(self._is_computed, terms))
        return self._judge(before, terms, 0) if is_computed else Value("i64", "0")

    def of_owords(self, before: Instruction, owords: Value) -> Value:
        """The same for the byte offset that the headers have divided by 16."""
        tree, shift = self._behind_low_bits(owords, 32 - _OWORD_BITS) or owords, _OWORD_BITS
        step = self._origins.definition(tree)
        if step and step.opcode == "lshr" and (amount := step.operands[1].integer or 32) <= _OWORD_BITS:
            tree, shift = step.operands[0], shift - amount
        return self._judge(before, [tree], shift)

    def of_address(self, before: Instruction, address: Value) -> Value:
        """The same for the first that wrapped among the 32-bit offsets which are added up to an address."""
        found = Value("i64", "0")
        for tree in self._offsets_in(address):
            found, other = self._judge(before, [tree], 0), found
            if other.text != "0":
                found, other = self._same_shape(before, found, other)
                is_clean = self._emit(before, _flags(found), f"icmp eq {found}, zeroinitializer")
                found = self._emit(before, found.type, f"select {is_clean}, {other}, {found}")
        return found

    # Finding trees

    def _offsets_in(self, address: Value) -> list[Value]:
        trees, pending = [], [address]
        for value in pending:
            step = self._origins.definitions.get(value.text)
            if step is None or types.lanes(value.type) not in (1, types.lanes(address.type)):
                continue
            if tree := self._behind_low_bits(value, 32):
                trees.append(tree)
            elif types.element(value.type) == "i32":
                trees += [value] * self._is_computed(value)
            elif types.element_bits(value.type) == 64:
                pending += (item for item in self._terms_of(step) if item not in pending)
        return trees

    def _terms_of(self, step: Instruction) -> list[Value]:
        if step.opcode == "shufflevector":
            return step.operands[:1] if step.operands[2].text == "zeroinitializer" else []
        if step.opcode == "insertelement":
            return step.operands[1:2] if step.operands[0].is_undefined else []
        keeps_terms = ("getelementptr", "bitcast", "addrspacecast", "inttoptr", "ptrtoint", "zext", "sext")
        if step.opcode == "add" or step.opcode in keeps_terms:
            return step.operands
        return step.operands[:1] if step.opcode == "shl" else []  # an index that is scaled to bytes

    def _behind_low_bits(self, value: Value, bits: int) -> Value | None:
        """`x`, if `value` is what the optimiser makes of `x` cut to `bits` bits: a mask of them that may
        spare those known to be zero."""
        step = self._origins.definition(value)
        masks = step.operands[1].integers if step and step.opcode == "and" else None
        if not step or not masks or types.element_bits(value.type) <= bits:
            return None
        keeps_all = all(mask > 0 and mask | (mask - 1) == (1 << bits) - 1 for mask in masks)
        return step.operands[0] if keeps_all else None

    def _is_computed(self, value: Value) -> bool:
        """Whether there is any arithmetic in its tree."""
        pending = [value]
        for item in pending:
            if step := self._inner_step(item):
                if step.opcode in _ARITHMETIC:
                    return True
                pending += (operand for operand in step.operands if operand not in pending)
        return False

    def _inner_step(self, value: Value) -> Instruction | None:
        """None for a leaf."""
        step = self._origins.definitions.get(value.text)
        if step is None or not (step.opcode in _ARITHMETIC or step.opcode in _MOVES):
            return None
        # In `hash - hash / n * n`, the hash is meant to wrap.
        users = self._origins.users.get(value.text, [])
        is_divided = any(user.opcode in ("udiv", "sdiv") and user.operands[0] == value for user in users)
        return None if is_divided else step

    # Widening them

    def _judge(self, before: Instruction, terms: list[Value], shift: int) -> Value:
        totals, misses = [], []
        for signed in (True, False):
            total, *others = (self._widen(before, _Node(term, signed, shift)) for term in terms)
            for other in others:
                total, other = self._same_shape(before, total, other)
                total = self._emit(before, total.type, f"add {total}, {other.text}")
            total = self._emit(before, total.type, f"shl {total}, {_constant(total.type, shift)}")
            moved = self._emit(before, total.type, f"add {total}, {_constant(total.type, 2**31)}")
            limit = _constant(total.type, 2**31 + 2**32)
            misses.append(self._emit(before, _flags(total), f"icmp uge {moved}, {limit}"))
            totals.append(total)
        while self._pending:  # a list, not recursion: an unrolled loop makes a deep tree
            self._define(self._pending.pop())
        wrapped = self._emit(before, misses[0].type, f"and {misses[0]}, {misses[1].text}")
        is_negative = self._emit(before, wrapped.type, f"icmp slt {totals[0]}, zeroinitializer")
        shown = self._emit(before, total.type, f"select {is_negative}, {totals[1]}, {totals[0]}")
        return self._emit(before, total.type, f"select {wrapped}, {shown}, {total.type} zeroinitializer")

    def _widen(self, before: Instruction, node: _Node) -> Value:
        """A leaf is widened where it is needed, and an inner node once, next to its definition."""
        if not self._inner_step(node.value):
            return self._widen_leaf(before, node)
        if node not in self._wide:
            self._wide[node] = Value(_wide_type(node.value), self._function.fresh("wide"))
            self._pending.append(node)
        return self._wide[node]

    def _widen_leaf(self, before: Instruction, node: _Node) -> Value:
        value, type = node.value, _wide_type(node.value)
        if not value.is_local and not value.expression:
            return _recast(value, type, 32 - node.shift if node.signed else 32, node.signed)
        if types.element_bits(value.type) == 64:
            narrow = types.with_element(value.type, "i32")
            value = self._emit(before, narrow, f"trunc {value} to {narrow}")
        elif node.signed and node.shift:
            value = self._restore_high_bits(before, value, node.shift)
        return self._emit(before, type, f"{'sext' if node.signed else 'zext'} {value} to {type}")

    def _restore_high_bits(self, before: Instruction, leaf: Value, shift: int) -> Value:
        """The leaf as it was if it was negative before the optimiser dropped its high bits."""
        step = self._origins.definition(leaf)
        name = operation(step) if step else ""
        if step and name == "lshr" and max(step.operands[1].integers or [32]) <= shift:
            return self._emit(before, leaf.type, f"ashr {step.operands[0]}, {step.operands[1].text}")
        if not step or name not in ("select", "and", "xor"):
            return leaf
        *condition, first, second = step.operands
        first, second = (v if v.is_local else _recast(v, v.type, 32 - shift, True) for v in (first, second))
        operands = f"{condition[0]}, {first}, {second}" if condition else f"{first}, {second.text}"
        return self._emit(before, leaf.type, f"{name} {operands}")

    def _define(self, node: _Node) -> None:
        step, result = self._origins.definitions[node.value.text], self._wide[node]
        if step.opcode in _MOVES:
            count = _MOVES[step.opcode]
            data = [self._widen(step, node._replace(value=item)) for item in step.operands[:count]]
            text = f"{step.opcode} " + ", ".join(map(str, [*data, *step.operands[count:]]))
        else:
            text = self._arithmetic(step, node)
        step.insert_after(f"{result.text} = {text}")

    def _arithmetic(self, step: Instruction, node: _Node) -> str:
        left, right = step.operands
        if step.opcode == "shl":
            shift = min(31, node.shift + max(0, min(right.integers or [0])))
            first = self._widen(step, _Node(left, node.signed, shift))
            return f"shl {first}, {self._widen_leaf(step, _Node(right, False, 0)).text}"
        first, second = (self._widen(step, node._replace(value=item)) for item in (left, right))
        if step.opcode != "or":
            return f"{step.opcode} {first}, {second.text}"
        # The optimiser writes a sum as an `or` where no bit is set on both sides. Any other `or` is a leaf.
        common = self._emit(step, left.type, f"and {left}, {right.text}")
        is_sum = self._emit(step, _flags(left), f"icmp eq {common}, zeroinitializer")
        total = self._emit(step, first.type, f"add {first}, {second.text}")
        either = self._emit(step, left.type, f"or {left}, {right.text}")
        return f"select {is_sum}, {total}, {self._widen_leaf(step, node._replace(value=either))}"

    def _same_shape(self, before: Instruction, first: Value, second: Value) -> tuple[Value, Value]:
        type = max(first.type, second.type, key=lambda item: (types.lanes(item), types.is_vector(item)))

        def spread(value: Value) -> Value:
            if value.type == type:
                return value
            if not types.is_vector(value.type):
                value = self._emit(before, "<1 x i64>", f"bitcast {value} to <1 x i64>")
            pattern = f"{types.with_element(type, 'i32')} zeroinitializer"
            return self._emit(before, type, f"shufflevector {value}, {value.type} poison, {pattern}")

        return spread(first), spread(second)

    def _emit(self, before: Instruction, type: str, text: str) -> Value:
        result = Value(type, self._function.fresh("wide"))
        before.insert_before(f"{result.text} = {text}")
        return result


def _wide_type(value: Value) -> str:
    return types.with_element(value.type, "i64")


def _flags(value: Value) -> str:
    return types.with_element(value.type, "i1")


def _constant(type: str, number: int) -> str:
    return f"splat (i64 {number})" if types.is_vector(type) else str(number)


def _recast(constant: Value, type: str, bits: int, signed: bool) -> Value:
    """The low `bits` bits of each lane, extended. Undefined lanes become zero."""
    half = 1 << (bits - 1) if signed else 0
    numbers = [((lane.integer or 0) + half) % (1 << bits) - half for lane in constant.elements or [constant]]
    if types.is_vector(type):
        return Value.of_integers(types.element(type), numbers)
    return Value(type, str(numbers[0]))
