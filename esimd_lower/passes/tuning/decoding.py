"""The shifts and masks that decode a byte become one mask, one product and one sum, in the result's lanes.

The optimisers narrow such code to bytes, which the GPU can only move. So the new constants are opaque.

Why no result changes: the new code gives the same for all 256 bytes, and its steps in floats are exact.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from esimd_lower._ir import Emitter, Function, Instruction, Value, flow, types
from esimd_lower._ir.integers import lowest_bit
from esimd_lower._ir.values import constant, repeated
from esimd_lower.passes.tuning import regions
from esimd_lower.passes.tuning.byte_functions import (
    IDENTITY,
    OPERATIONS,
    ByteFunctions,
    Bytes,
    Table,
    as_signed,
    choice_of,
    splat_of,
)
from esimd_lower.passes.tuning.interleaving import CONVERSIONS, interleave_early
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.workarounds.opaque import opaque_constant

_LEAST_LANES = 8
_FLAG_LANES = 64
"""So many fit the flag registers of any GPU."""
_TURN_LANES = 32
"""Constants that differ by lane take registers, so they are no longer than one instruction."""
_HALF_1024, _HALF_FRACTION_BITS = 0x6400, 10


class _Line(NamedTuple):
    """`(byte & mask) * 2**shift + offset`, where the byte may be extended by its sign. Lanes take turns."""

    is_signed: bool
    masks: tuple[int, ...]
    shifts: tuple[int, ...]
    offsets: tuple[int, ...]


class _Code(NamedTuple):
    cost: float
    """In instructions, for lanes that take one each."""
    emit: Callable[[Emitter, Value], Value]
    """Takes the bytes."""
    has_mask: bool = False


def decode_bytes(kernel: Kernel) -> bool:
    function = kernel.function
    if not function.mentions("x i8>", "shr <", "and <"):
        return False
    decoder, changed = _Decoder(function), False
    if writes := [
        item
        for item in function.having("wrregioni", "wrregionf")
        if regions.interleaved_by(item, decoder.definitions)
    ]:
        for write in writes:
            interleave_early(
                write, decoder.definitions, lambda parts: bool(decoder.functions.interleaved(parts))
            )
        decoder = (
            _Decoder(function)
            if any(write.before or write.stem not in regions.WRITES for write in writes)
            else decoder
        )
    items = decoder.items
    # From the bottom up, so that what only fed a replaced value is passed over.
    used = {name for item in items if item.opcode == "phi" for name in item.used_names}
    for item in reversed(items):
        if item.result and item.result not in used and item.operation in (*OPERATIONS, *CONVERSIONS):
            continue
        if item.result and "<" in item.text and (found := decoder.better(item)):
            used.add(found[0].source.text)
            item.replace_with(_emit(Emitter(before=item), item.value, *found))
            changed = True
        else:
            used |= item.used_names
    return changed


class _Decoder:
    def __init__(self, function: Function) -> None:
        self.items = [item for block in flow.blocks_in_order(function) for item in block.instructions]
        self.definitions = function.definitions()
        self.functions = ByteFunctions(self.definitions)
        for item in self.items:
            if item.operation in OPERATIONS and "<" in item.text:
                self.functions.follow(item)

    def better(self, item: Instruction) -> tuple[Bytes, _Code] | None:
        if item.operation not in (*OPERATIONS, *CONVERSIONS, "fadd") or not types.is_numeric(item.type):
            return None
        value, added, last = item.value, 0, item
        if value.lanes < _LEAST_LANES or value.bits not in (16, 32):
            return None
        if item.opcode == "fadd":
            number, source = item.operands[1].half_splat, self.definitions.get(item.operands[0].text)
            if not source or source.opcode not in CONVERSIONS or number is None or not number.is_integer():
                return None
            item, added = source, int(number)
        integer = item.operands[0] if item.opcode in CONVERSIONS else value
        if not (found := self.functions.of(integer)) or not _shape(found.bytes):
            return None
        if integer is value:
            code = self._integers(value, value.bits)
        else:
            tables = [
                as_signed(table, integer.bits) if item.opcode == "sitofp" else table for table in found.tables
            ]
            code = _converting(tables, added, value.element)
        old = self._cost(last, found.bytes.source) if code else 0
        return (found.bytes, code) if code and max(code.cost, 1.5) < old else None

    def _cost(self, last: Instruction, source: Value) -> float:
        steps, total = [last], 0.0
        for step in steps:
            operands = regions.interleaved_by(step, self.definitions) or step.operands
            inputs = (self.definitions.get(value.text) for value in operands if value != source)
            steps += [item for item in dict.fromkeys(inputs) if item and item not in steps]
            if step.opcode in CONVERSIONS:
                total += 3 if step.value.bits == 16 else 1 if step.operands[0].bits == 32 else 2
            elif step.opcode not in ("bitcast", "zext", "sext", "trunc"):
                total += 2 if step.value.bits == 8 else 1
        # The back end narrows what is computed from extended bytes.
        return total + 0.75 * any(step.opcode == "zext" and step.operands[0].bits == 8 for step in steps)

    def _integers(self, value: Value, bits: int) -> _Code | None:
        found, step = self.functions.of(value), self.definitions.get(value.text)
        if (number := splat_of(value)) is not None:
            return _Code(
                0, lambda _, bytes: constant(types.with_element(bytes.type, types.integer(bits)), number)
            )
        if not found:
            return None
        if line := _fitted(found.tables, bits):
            cost = (set(line.masks) != {-1}) + any(line.shifts) + any(line.offsets)
            return _Code(max(cost, 1 + (min(line.shifts) < 0)), functools.partial(_emit_line, line, bits))
        if (
            not step
            or len(set(found.tables)) > 1
            or not (choice := choice_of(step))
            or not (mask := self.functions.of(choice[0]))
        ):
            return None
        test, first, second = (
            _test_for(mask.tables[0]) if len(set(mask.tables)) == 1 else None,
            *(self._integers(side, bits) for side in choice[1:]),
        )
        if not (test and first and second):
            return None

        def choose(emit: Emitter, bytes: Value) -> Value:
            tested = _emit_line(_Line(False, (test[0],), (0,), (0,)), bits, emit, bytes)
            sides = first.emit(emit, bytes), second.emit(emit, bytes)
            return emit.select(emit.compare(tested, test[1], test[2]), *sides)

        return _Code(1 + first.cost + second.cost, choose, has_mask=True)


@functools.cache
def _fitted(tables: tuple[Table, ...], bits: int) -> _Line | None:
    for is_signed in (False, True):
        if len(
            found := [line for table in tables if (line := _mask_and_shift(table, bits, is_signed))]
        ) == len(tables):
            masks, shifts = zip(*found, strict=True)
            if min(shifts) >= 0 or max(shifts) <= 0:
                return _Line(is_signed, masks, shifts, tuple(table[0] for table in tables))
    return None


def _mask_and_shift(table: Table, bits: int, is_signed: bool) -> tuple[int, int] | None:
    """Each bit of the byte adds its own weight. Those give the two, and then all 256 bytes are tried."""
    modulus = 1 << bits
    weights = [(table[1 << bit] - table[0]) % modulus for bit in range(8)]
    first = next((bit for bit, weight in enumerate(weights) if weight), None)
    if first is None:
        return None
    shift = lowest_bit(weights[first]).bit_length() - 1 - first
    shift = min(shift, 0) if first == 7 else shift
    total = sum(weights) % modulus
    for mask in (-1, total >> shift if shift >= 0 else as_signed((total,), bits)[0] << -shift):
        masked = (byte & mask for byte in (as_signed(IDENTITY, 8) if is_signed else IDENTITY))
        results = tuple(
            ((byte << shift if shift >= 0 else byte >> -shift) + table[0]) % modulus for byte in masked
        )
        if results == table and (shift >= 0 or abs(mask) < modulus // 2):
            return mask, shift
    return None


@functools.cache
def _test_for(table: Table) -> tuple[int, str, int] | None:
    """A mask, a relation and a number."""
    mask = sum(
        1 << bit for bit in range(8) if any(table[byte] != table[byte ^ 1 << bit] for byte in IDENTITY)
    )
    for relation, outcome in (("==", 1), ("!=", 0)):
        if len(numbers := {byte & mask for byte in IDENTITY if table[byte] == outcome}) == 1:
            return mask, relation, numbers.pop()
    return None


def _emit_line(line: _Line, bits: int, emit: Emitter, bytes: Value) -> Value:
    value = emit.resize(bytes, bits, signed=line.is_signed)

    def opaque(numbers: Sequence[int]) -> Value:
        return opaque_constant(emit, repeated(value.type, numbers))

    if set(line.masks) != {-1}:
        value = emit.and_(value, opaque(line.masks))
    if max(line.shifts) > 0:  # unlike a shift, a product reads bytes directly
        value = emit.mul(value, opaque([1 << shift for shift in line.shifts]))
    elif any(line.shifts):
        value = emit.binary(
            "ashr" if line.is_signed else "lshr", value, opaque([-shift for shift in line.shifts])
        )
    return emit.add(value, opaque(line.offsets)) if any(line.offsets) else value


def _converting(tables: Sequence[Table], added: int, element: str) -> _Code | None:
    line = _fitted(tuple(tuple(number % (1 << 32) for number in table) for table in tables), 32)
    if (
        not line
        or max(line.shifts) > 0
        or max(abs(number) for table in tables for number in (*table, added)) > 256
    ):
        return None
    offsets, scales = [table[0] + added for table in tables], [2.0**shift for shift in line.shifts]
    masks = tuple(mask & -1 << -shift for mask, shift in zip(line.masks, line.shifts, strict=True))
    masked = _Line(line.is_signed, masks, (0,), (0,))

    def by_conversion(emit: Emitter, bytes: Value) -> Value:
        value = emit.cast("sitofp", _emit_line(masked, 32, emit, bytes), element)
        if any(line.shifts):
            value = emit.binary("fmul", value, repeated(value.type, scales), ["contract"])
        return (
            emit.binary("fadd", value, repeated(value.type, offsets), ["contract"]) if any(offsets) else value
        )

    # A conversion to `half` needs its lanes spread out, and packed again. So the integer is added to the
    # bits of a power of two whose last place has the right weight, and that power is subtracted.
    def by_bits(emit: Emitter, bytes: Value) -> Value:
        bias = 128 * line.is_signed
        powers = tuple(_HALF_1024 + (shift << _HALF_FRACTION_BITS) + bias for shift in line.shifts)
        value = emit.as_float(_emit_line(masked._replace(offsets=powers), 16, emit, bytes))
        rests = [offset - (1024 + bias) * scale for offset, scale in zip(offsets, scales, strict=True)]
        return emit.fadd(value, repeated(value.type, rests))

    if element == types.F32:
        return _Code(2 + (1 if any(offsets) else 0.5 * any(line.shifts)), by_conversion)
    return _Code(2 + (set(masks) != {-1}), by_bits)


def _shape(found: Bytes) -> tuple[int, int, int] | None:
    """Of the region that holds them."""
    strides = {second - first for first, second in itertools.pairwise(found.places)} or {0}
    return (
        (found.period, len(found.places), max(strides))
        if len(strides) == 1 and strides <= {0, 1, 2}
        else None
    )


def _emit(emit: Emitter, like: Value, found: Bytes, code: _Code) -> Value:
    whole, shape, width = emit.view(found.source, types.I8), _shape(found), len(found.places)
    count = _FLAG_LANES if code.has_mask else _TURN_LANES if width > 1 else like.lanes
    count = like.lanes if like.lanes % count else count
    if width == 1:
        shape = (0, count, found.period) if found.period > 1 else None
    starts = (first // width * found.period + found.places[0] for first in range(0, like.lanes, count))
    parts = [code.emit(emit, regions.read(emit, whole, count, start, shape)) for start in starts]
    return emit.bitcast(regions.joined(emit, parts, parts[0].element), like.type)
