"""The shifts and masks that decode a byte become one mask, one product and one sum, in the result's lanes.

The optimisers narrow such code to bytes, which the GPU can only move. So the new constants are opaque.

Why no result changes: the new code gives the same for all 256 bytes, and its steps in floats are exact.
"""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from esimd_lower._ir import Emitter, Instruction, Value, flow, types
from esimd_lower._ir.integers import lowest_bit
from esimd_lower._ir.values import constant
from esimd_lower.passes.tuning import regions
from esimd_lower.passes.tuning.byte_functions import IDENTITY, OPERATIONS, ByteFunctions, Bytes, Table, as_signed, choice_of, splat_of
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.tuning.narrow_integers import opaque

_LEAST_LANES = 8
_FLAG_LANES = 64
"""So many fit the flag registers of any GPU."""
_CONVERSIONS = ("uitofp", "sitofp")
_HALF_ONE, _HALF_FRACTION_BITS = 0x3C00, 10


class _Line(NamedTuple):
    """`(byte & mask) * 2**shift + offset`, where the byte may be extended by its sign."""

    is_signed: bool
    mask: int
    shift: int
    offset: int


class _Code(NamedTuple):
    cost: float
    """In instructions, for lanes that take one each."""
    emit: Callable[[Emitter, Value], Value]
    """Takes the bytes."""
    has_mask: bool = False


def decode_bytes(kernel: Kernel) -> bool:
    if not kernel.function.mentions("x i8>", "shr <", "and <"):
        return False
    items = [item for block in flow.blocks_in_order(kernel.function) for item in block.instructions]
    decoder, changed = _Decoder(kernel.function.definitions()), False
    for item in items:
        if item.operation in OPERATIONS and "<" in item.text:
            decoder.functions.follow(item)
    # From the bottom up, so that what only fed a replaced value is passed over.
    used = {name for item in items if item.opcode == "phi" for name in item.used_names}
    for item in reversed(items):
        if item.result and item.result not in used and item.operation in (*OPERATIONS, *_CONVERSIONS):
            continue
        if item.result and "<" in item.text and (found := decoder.better(item)):
            used.add(found[0].source.text)
            item.replace_with(_emit(Emitter(before=item), item.value, *found))
            changed = True
        else:
            used |= item.used_names
    return changed


class _Decoder:
    def __init__(self, definitions: Mapping[str, Instruction]) -> None:
        self.functions, self._definitions = ByteFunctions(), definitions

    def better(self, item: Instruction) -> tuple[Bytes, _Code] | None:
        if item.operation not in (*OPERATIONS, *_CONVERSIONS, "fadd") or not types.is_numeric(item.type):
            return None
        value, added, last = item.value, 0, item
        if value.lanes < _LEAST_LANES or value.bits not in (16, 32):
            return None
        if item.opcode == "fadd":
            number, source = item.operands[1].half_splat, self._definitions.get(item.operands[0].text)
            if not source or source.opcode not in _CONVERSIONS or number is None or not number.is_integer():
                return None
            item, added = source, int(number)
        integer = item.operands[0] if item.opcode in _CONVERSIONS else value
        if not (found := self.functions.of(integer)) or not _shape(found.bytes):
            return None
        if integer is value:
            code = self._integers(value, value.bits)
        else:
            numbers = as_signed(found.table, integer.bits) if item.opcode == "sitofp" else found.table
            code = _converting(numbers, added, value.element)
        if not code:
            return None
        # Without a byte in sight, the back end has nothing to narrow the old code to.
        margin = 0 if found.bytes.source.element == types.I8 else 0.5
        old = self._cost(last, found.bytes.source)
        return (found.bytes, code) if code.cost + margin <= old and old > 1 else None

    def _cost(self, last: Instruction, source: Value) -> float:
        steps, total = [last], 0.0
        for step in steps:
            inputs = (self._definitions.get(value.text) for value in step.operands if value != source)
            steps += [item for item in dict.fromkeys(inputs) if item and item not in steps]
            if step.opcode in _CONVERSIONS:
                total += 3 if step.value.bits == 16 else 1 if step.operands[0].bits == 32 else 2
            elif step.opcode not in ("bitcast", "zext", "sext", "trunc"):
                total += 2 if step.value.bits == 8 else 1
        return total

    def _integers(self, value: Value, bits: int) -> _Code | None:
        found, step = self.functions.of(value), self._definitions.get(value.text)
        if (number := splat_of(value)) is not None:
            return _Code(0, lambda _, bytes: constant(types.with_element(bytes.type, types.integer(bits)), number))
        if not found:
            return None
        if line := _fitted(found.table, bits):
            cost = (line.mask != -1) + max(bool(line.shift), line.offset != 0) + (line.shift < 0 and line.offset != 0)
            return _Code(max(cost, 1 + (line.shift < 0)), functools.partial(_emit_line, line, bits))
        if not step or not (choice := choice_of(step)) or not (mask := self.functions.of(choice[0])):
            return None
        test, first, second = _test_for(mask.table), *(self._integers(side, bits) for side in choice[1:])
        if not (test and first and second):
            return None

        def choose(emit: Emitter, bytes: Value) -> Value:
            tested = _emit_line(_Line(False, test[0], 0, 0), bits, emit, bytes)
            sides = first.emit(emit, bytes), second.emit(emit, bytes)
            return emit.select(emit.compare(tested, test[1], test[2]), *sides)

        return _Code(1 + first.cost + second.cost, choose, has_mask=True)


@functools.cache
def _fitted(table: Table, bits: int) -> _Line | None:
    """Each bit of the byte adds its own weight. Those give the shift and the mask, and all 256 are tried."""
    modulus = 1 << bits
    weights = [(table[1 << bit] - table[0]) % modulus for bit in range(8)]
    first = next((bit for bit, weight in enumerate(weights) if weight), None)
    if first is None:
        return None
    shift = lowest_bit(weights[first]).bit_length() - 1 - first
    shift = min(shift, 0) if first == 7 else shift
    total = sum(weights) % modulus
    mask = total >> shift if shift >= 0 else as_signed((total,), bits)[0] << -shift
    for line in (_Line(signed, kept, shift, table[0]) for kept in (-1, mask) for signed in (False, True)):
        masked = (byte & line.mask for byte in (as_signed(IDENTITY, 8) if line.is_signed else IDENTITY))
        if tuple(((byte << shift if shift >= 0 else byte >> -shift) + line.offset) % modulus for byte in masked) == table:
            return line if abs(line.mask) < modulus else None
    return None


@functools.cache
def _test_for(table: Table) -> tuple[int, str, int] | None:
    """A mask, a relation and a number."""
    mask = sum(1 << bit for bit in range(8) if any(table[byte] != table[byte ^ 1 << bit] for byte in IDENTITY))
    for relation, outcome in (("==", 1), ("!=", 0)):
        if len(numbers := {byte & mask for byte in IDENTITY if table[byte] == outcome}) == 1:
            return mask, relation, numbers.pop()
    return None


def _emit_line(line: _Line, bits: int, emit: Emitter, bytes: Value) -> Value:
    value = emit.resize(bytes, bits, signed=line.is_signed)
    if line.mask != -1:
        value = emit.and_(value, opaque(emit, value.type, line.mask))
    if line.shift > 0:  # unlike a shift, a product reads bytes directly, and takes in the sum
        value = emit.mul(value, opaque(emit, value.type, 1 << line.shift))
    elif line.shift:
        value = emit.binary("ashr" if line.is_signed else "lshr", value, opaque(emit, value.type, -line.shift))
    return emit.add(value, opaque(emit, value.type, line.offset)) if line.offset else value


def _converting(numbers: Table, added: int, element: str) -> _Code | None:
    line = _fitted(tuple(number % (1 << 32) for number in numbers), 32)
    if not line or line.shift > 0 or max(map(abs, (*numbers, added))) > 256:
        return None
    offset = numbers[0] + added
    if line.shift and line.mask == -1:
        line = line._replace(mask=-1 << -line.shift)
    masked = line._replace(shift=0, offset=0)
    if element == types.F32:

        def by_conversion(emit: Emitter, bytes: Value) -> Value:
            value = emit.cast("sitofp", _emit_line(masked, 32, emit, bytes), element)
            value = emit.binary("fmul", value, 2.0**line.shift, ["contract"]) if line.shift else value
            return emit.binary("fadd", value, offset, ["contract"]) if offset else value

        return _Code(2 + (1 if offset else 0.5 if line.shift else 0), by_conversion)

    # A conversion to `half` needs its lanes spread out, and packed again. So the integer is added to the bits of
    # a power of two whose last place has the right weight, and that power is subtracted.
    power, bias = _HALF_FRACTION_BITS + line.shift, 128 * line.is_signed

    def by_bits(emit: Emitter, bytes: Value) -> Value:
        bits = _emit_line(masked._replace(offset=_HALF_ONE + (power << _HALF_FRACTION_BITS) + bias), 16, emit, bytes)
        return emit.fadd(emit.as_float(bits), offset - 2**power - bias * 2.0**line.shift)

    return _Code(2 + (line.mask != -1), by_bits)


def _shape(found: Bytes) -> tuple[int, int, int] | None:
    """Of the region that holds them."""
    size, places = found.source.bits // 8, found.places
    strides = {second - first for first, second in zip(places, places[1:], strict=False)} or {size}
    stride = strides.pop()
    return (size, len(places), stride) if not strides and stride in (1, 2, 4) and len(places) != 3 else None


def _emit(emit: Emitter, like: Value, found: Bytes, code: _Code) -> Value:
    whole, shape = emit.view(found.source, types.I8), _shape(found)
    assert shape
    size, width, stride = shape
    count = _FLAG_LANES if code.has_mask and like.lanes % _FLAG_LANES == 0 else like.lanes
    shape = (0, count, stride) if width * stride == size else shape
    parts = [
        code.emit(emit, regions.read(emit, whole, count, first // width * size + found.places[0], None if size == 1 else shape))
        for first in range(0, like.lanes, count)
    ]
    return emit.bitcast(regions.joined(emit, parts, parts[0].element), like.type)
