"""Finds 32-bit offsets that wrapped, by doing their arithmetic again in 64 bits.

The tree of additions, subtractions, multiplications and left shifts behind an offset is computed twice, with
its leaves widened as signed and as unsigned numbers. Both results agree with the offset in their low 32 bits,
so one of them matches it if and only if it lies in [-2**31, 2**32).
"""

from collections.abc import Sequence
from typing import NamedTuple

from esimd_lower._checks.instrument import Doubt, Instrument, Lanes, Question
from esimd_lower._checks.provenance import Provenance
from esimd_lower._checks.subject import Step, Subject
from esimd_lower._genx.operations import OWORD, MemoryOp, Space
from esimd_lower._ir import Emitter, Instruction, Value, expression_of, types
from esimd_lower._ir.halves import shift_behind
from esimd_lower._ir.values import constant, integers
from esimd_lower._native import abi

_ARITHMETIC = ("add", "sub", "mul", "shl", "or")
_MOVES = ("insertelement", "shufflevector", "extractelement", "select")
_OWORD_BITS = 4


class _Node(NamedTuple):
    value: Value
    signed: bool
    shift: int
    """How far it is shifted left on its way to the offset. That many of its high bits do not matter, so the
    optimiser clears them in constants: `(i - 1) << 2` can become `(i + 0x3fffffff) << 2`."""


class Wrapping(Instrument):
    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._offsets = {subject: _Offsets(subject.provenance) for subject in subjects}

    def before_access(self, step: Step, op: MemoryOp) -> Question | None:
        offsets = self._offsets[step.subject]
        if op.space is Space.GLOBAL or not types.is_integer(op.place.type):
            is_payload = op.space is Space.GLOBAL and op.place.bits == 32
            true_offsets = None if is_payload else offsets.of_address(step.emit, op.place)
        elif op.scale == OWORD:
            true_offsets = offsets.of_owords(step.emit, op.place)
        else:
            true_offsets = offsets.of_sum(step.emit, [op.base, op.place] if op.base else [op.place])
        return true_offsets and Question(_has_wrapped, abi.JUDGE_WRAPPING, (true_offsets,))


def _has_wrapped(emit: Emitter, lanes: Lanes, true_offsets: Value) -> Doubt:
    true_offsets = emit.spread(true_offsets, lanes.addresses.lanes)
    return Doubt(emit.any(emit.and_(lanes.access.mask, emit.compare(true_offsets, "!=", 0))), true_offsets)


class _Offsets:
    """Of one function. Gives the true value of each lane that wrapped, else zero; None if none can wrap."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance = provenance
        self._wide: dict[_Node, Value] = {}
        self._pending: list[_Node] = []

    def of_sum(self, emit: Emitter, terms: list[Value]) -> Value | None:
        terms = [term for term in terms if term.integer != 0]
        if len(terms) == 1 and (tree := self._behind_low_bits(terms[0], 32)):
            return self._judge(emit, [tree], 0)
        return self._judge(emit, terms, 0) if len(terms) > 1 or any(map(self._is_computed, terms)) else None

    def of_owords(self, emit: Emitter, owords: Value) -> Value:
        """For the byte offset that the headers have divided by 16."""
        tree, shift = self._behind_low_bits(owords, 32 - _OWORD_BITS) or owords, _OWORD_BITS
        step = self._provenance.definition(tree)
        if step and step.opcode == "lshr" and (amount := step.operands[1].integer or 32) <= _OWORD_BITS:
            tree, shift = step.operands[0], shift - amount
        return self._judge(emit, [tree], shift)

    def of_address(self, emit: Emitter, address: Value) -> Value | None:
        """For the first that wrapped among the 32-bit offsets which are added up to an address."""
        found = None
        for tree in self._offsets_in(address):
            found, other = self._judge(emit, [tree], 0), found
            if other:
                found, other = _same_shape(emit, found, other)
                found = emit.select(emit.compare(found, "==", 0), other, found)
        return found

    # Finding trees

    def _offsets_in(self, address: Value) -> list[Value]:
        trees, pending = [], [address]
        for value in pending:
            step = self._provenance.definitions.get(value.text)
            if step is None or value.lanes not in (1, address.lanes):
                continue
            if tree := self._behind_low_bits(value, 32):
                trees.append(tree)
            elif value.element == types.I32:
                trees += [value] * self._is_computed(value)
            elif value.bits == 64:
                pending += (item for item in self._terms_of(step) if item not in pending)
        return trees

    def _terms_of(self, step: Instruction) -> list[Value]:
        if scaled := shift_behind(step, self._provenance.definitions):
            return [scaled[0]]
        if step.opcode == "shufflevector":
            return step.operands[:1] if step.operands[2].is_zero else []
        if step.opcode == "insertelement":
            return step.operands[1:2] if step.operands[0].is_undefined else []
        keeps_terms = ("getelementptr", "bitcast", "addrspacecast", "inttoptr", "ptrtoint", "zext", "sext")
        if step.opcode == "add" or step.opcode in keeps_terms:
            return step.operands
        return step.operands[:1] if step.opcode == "shl" else []  # an index that is scaled to bytes

    def _behind_low_bits(self, value: Value, bits: int) -> Value | None:
        """`x`, if `value` is what the optimiser makes of `x` cut to `bits` bits: a mask of them that may
        spare those known to be zero."""
        step = self._provenance.definition(value)
        masks = step.operands[1].integers if step and step.opcode == "and" else None
        if (
            step and step.opcode == "ashr" and value.bits == 64 and bits == 32
        ):  # cut, and extended with its sign
            raised = self._provenance.definition(step.operands[0])
            if raised and raised.opcode == "shl" and raised.operands[1].integers == [32] * value.lanes:
                return raised.operands[0] if max(step.operands[1].integers or [64]) <= 32 else None
        if not step or not masks or value.bits <= bits:
            return None
        keeps_all = all(mask > 0 and mask | (mask - 1) == (1 << bits) - 1 for mask in masks)
        return step.operands[0] if keeps_all else None

    def _is_computed(self, value: Value) -> bool:
        """Whether there is any arithmetic in its tree."""
        pending = [value]
        for item in pending:
            if self._whole_index(item):
                return True
            if step := self._inner_step(item):
                if step.opcode in _ARITHMETIC:
                    return True
                pending += (operand for operand in step.operands if operand not in pending)
        return False

    def _whole_index(self, leaf: Value) -> Value | None:
        """The 64-bit argument or loaded number that a leaf is, or was cut from.

        Two 32-bit members of a struct are also copied as one such number, but then its upper half is used.
        """
        provenance, step = self._provenance, self._provenance.definitions.get(leaf.text)
        if step and step.opcode == "trunc" and leaf.bits == 32:
            return self._whole_index(step.operands[0])
        is_given = leaf.is_local and (step is None or (step.opcode == "load" and (step.alignment or 0) >= 8))
        if (
            leaf.element != types.I64
            or not is_given
            or (step and "@" in step.text)
            or provenance.holds_address(leaf)
        ):
            return None
        return (
            None
            if any(user.opcode in ("lshr", "ashr") for user in provenance.users.get(leaf.text, ()))
            else leaf
        )

    def _inner_step(self, value: Value) -> Instruction | None:
        """None for a leaf."""
        step = self._provenance.definitions.get(value.text)
        if step and step.opcode == "trunc" and (step.operands[0].bits, value.bits) == (64, 32):
            is_index = self._inner_step(step.operands[0]) and not self._provenance.holds_address(
                step.operands[0]
            )
            return step if is_index else None
        if step is None or not (step.opcode in _ARITHMETIC or step.opcode in _MOVES):
            return None
        # In `hash - hash / n * n`, the hash is meant to wrap.
        users = self._provenance.users.get(value.text, [])
        is_divided = any(user.opcode in ("udiv", "sdiv") and user.operands[0] == value for user in users)
        return None if is_divided else step

    # Widening them

    def _judge(self, emit: Emitter, terms: list[Value], shift: int) -> Value:
        totals = []
        for signed in (True, False):
            total, *others = (self._widen(emit, _Node(term, signed, shift)) for term in terms)
            for other in others:
                total = emit.add(*_same_shape(emit, total, other))
            totals.append(emit.shl(total, shift))
        while self._pending:  # a list, not recursion: an unrolled loop makes a deep tree
            self._define(self._pending.pop())
        wrapped = emit.and_(*(emit.compare(emit.add(total, 2**31), ">=", 2**31 + 2**32) for total in totals))
        shown = emit.select(emit.compare(totals[0], "<", 0, signed=True), totals[1], totals[0])
        return emit.select(wrapped, shown, 0)

    def _widen(self, emit: Emitter, node: _Node) -> Value:
        """A leaf is widened where it is needed, and an inner node once, next to its definition."""
        if not self._inner_step(node.value):
            return self._widen_leaf(emit, node)
        if node not in self._wide:
            self._wide[node] = emit.reserve(types.with_element(node.value.type, types.I64))
            self._pending.append(node)
        return self._wide[node]

    def _widen_leaf(self, emit: Emitter, node: _Node) -> Value:
        value = node.value
        if not value.is_local and not expression_of(value):
            return _recast(value, types.I64, 32 - node.shift if node.signed else 32, node.signed)
        if whole := self._whole_index(value):
            return whole
        if value.bits == 64:
            value = emit.resize(value, 32)
        elif node.signed and node.shift:
            value = self._restore_high_bits(emit, value, node.shift)
        return emit.resize(value, 64, signed=node.signed)

    def _restore_high_bits(self, emit: Emitter, leaf: Value, shift: int) -> Value:
        """The leaf as it was if it was negative before the optimiser dropped its high bits."""
        step = self._provenance.definition(leaf)
        if step and step.opcode == "lshr" and max(step.operands[1].integers or [32]) <= shift:
            return emit.ashr(*step.operands)
        if not step or step.opcode not in ("and", "xor"):
            return leaf
        first, second = (v if v.is_local else _recast(v, v.element, 32 - shift, True) for v in step.operands)
        return emit.binary(step.opcode, first, second)

    def _define(self, node: _Node) -> None:
        step = self._provenance.definitions[node.value.text]
        emit = Emitter(before=step)
        if step.opcode == "trunc":
            result = self._widen(emit, node._replace(value=step.operands[0]))
        elif step.opcode == "select":
            condition, *arms = step.operands
            result = emit.select(condition, *(self._widen(emit, node._replace(value=arm)) for arm in arms))
        elif step.opcode in _MOVES:
            *data, index = step.operands
            first, *rest = (self._widen(emit, node._replace(value=item)) for item in data)
            if step.opcode == "shufflevector":
                result = emit.shuffle(first, index, rest[0])
            else:
                result = emit.insert(first, rest[0], index) if rest else emit.extract(first, index)
        else:
            result = self._arithmetic(emit, step, node)
        emit.fulfil(self._wide[node], result)

    def _arithmetic(self, emit: Emitter, step: Instruction, node: _Node) -> Value:
        left, right = step.operands
        if step.opcode == "shl":
            shift = min(31, node.shift + max(0, min(right.integers or [0])))
            first = self._widen(emit, _Node(left, node.signed, shift))
            return emit.shl(first, self._widen_leaf(emit, _Node(right, False, 0)))
        first, second = (self._widen(emit, node._replace(value=item)) for item in (left, right))
        if step.opcode != "or":
            return emit.binary(step.opcode, first, second)
        # The optimiser writes a sum as an `or` where no bit is set on both sides. Any other `or` is a leaf.
        either = self._widen_leaf(emit, node._replace(value=emit.or_(left, right)))
        return emit.select(emit.compare(emit.and_(left, right), "==", 0), emit.add(first, second), either)


def _same_shape(emit: Emitter, first: Value, second: Value) -> tuple[Value, Value]:
    count = max(first.lanes, second.lanes)
    return (
        (first, second)
        if first.type == second.type
        else (emit.spread(first, count), emit.spread(second, count))
    )


def _recast(known: Value, element: str, bits: int, signed: bool) -> Value:
    """The low `bits` bits of each lane, extended. Undefined lanes become zero."""
    half = 1 << (bits - 1) if signed else 0
    numbers = [((lane.integer or 0) + half) % (1 << bits) - half for lane in known.elements or [known]]
    return integers(element, numbers) if types.is_vector(known.type) else constant(element, numbers[0])
