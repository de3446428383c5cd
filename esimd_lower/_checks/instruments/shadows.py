"""The shadow of a value says which of its bytes are undefined.

It has the value's shape, in integers. A byte of it is zero if the value's byte is defined. Otherwise its low
bits are the number of the origin, and `COMPUTED` is set once the value has been through arithmetic. Of two
shadows that meet, the greater goes on. `None` stands for a shadow that is known to be all zeros.
"""

from functools import reduce

from esimd_lower._genx import dpas
from esimd_lower._genx.devices import Feature
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import Region
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.values import constant, zero
from esimd_lower._native.abi import COMPUTED
from esimd_lower._semantics import regions

Shadow = Value | None

_KEEP_BYTES = ("zext", "sext", "trunc", "ptrtoint", "inttoptr", "addrspacecast")


def shadow_type(type: str) -> str | None:
    """None for a struct or an array, which is taken to be defined."""
    element = types.element(type) if types.is_vector(type) else type
    if types.address_space(element) is not None:
        return types.with_element(type, types.I64)
    if type[:1] in ("", "[") or not (types.is_integer(type) or types.is_float(type)):
        return None
    return types.with_element(type, types.integer(types.round_up(types.element_bits(type), 8)))


def filled(type: str, code: int) -> Value:
    return constant(type, int.from_bytes(bytes([code]) * (types.element_bits(type) // 8)))


def _greater(emit: Emitter, left: Value, right: Value) -> Value:
    return emit.intrinsic("umax", left, right)


def _bytewise(emit: Emitter, shadows: list[Value]) -> Value:
    joined = reduce(lambda a, b: _greater(emit, a, b), (emit.view(item, types.I8) for item in shadows))
    return emit.bitcast(joined, shadows[0].type)


def greatest_bytes(emit: Emitter, shadow: Value, parts: int) -> Value:
    """One byte for each of so many equal parts."""
    found = emit.view(shadow, types.I8)
    while (each := found.lanes // parts) > 1:
        half = (each + 1) // 2
        halves = (
            [part * each + start + n for part in range(parts) for n in range(half)]
            for start in (0, each - half)
        )
        found = _greater(emit, *(emit.shuffle(found, places) for places in halves))
    return found


def _spread_bytes(emit: Emitter, codes: Value, type: str) -> Value:
    each = types.store_size(type) // codes.lanes
    return emit.bitcast(emit.shuffle(codes, (n // each for n in range(types.store_size(type)))), type)


def _reshaped(emit: Emitter, shadow: Value, type: str) -> Value:
    """Lane by lane if the lanes match. Else any undefined byte spoils them all."""
    if shadow.type == type:
        return shadow
    return _spread_bytes(
        emit, greatest_bytes(emit, shadow, shadow.lanes if shadow.lanes == types.lanes(type) else 1), type
    )


def _flagged(emit: Emitter, shadow: Value) -> Value:
    codes = emit.view(shadow, types.I8)
    return emit.bitcast(
        emit.select(emit.compare(codes, "==", 0), codes, emit.or_(codes, COMPUTED)), shadow.type
    )


def _computed(emit: Emitter, type: str, operands: tuple[Value, ...], needs_flag: bool) -> Value:
    joined = reduce(lambda a, b: _greater(emit, a, b), (_reshaped(emit, item, type) for item in operands))
    return _flagged(emit, joined) if needs_flag else joined


def _only_inside(emit: Emitter, region: Region, shadow: Value) -> Value:
    inside = emit.freeze(emit.compare(regions.indices(emit, region), "<", region.vector.lanes))
    return emit.select(inside if types.is_vector(shadow.type) else emit.any(inside), shadow, 0)


class Propagation:
    """The shadow of what one instruction computes, from those of its operands. At least one is not None."""

    def __init__(self, emit: Emitter, item: Instruction, shadows: list[Shadow], flagged: set[Value]) -> None:
        """`flagged` holds the shadows that are known to have `COMPUTED` in each byte that is not zero."""
        self._emit, self._item, self._shadows, self._flagged = emit, item, shadows, flagged
        self._type = str(shadow_type(item.type))

    def _whole(self, index: int) -> Value:
        return self._shadows[index] or zero(str(shadow_type(self._item.operands[index].type)))

    def _computed(self, *shadows: Shadow) -> Value:
        given = tuple(filter(None, shadows))
        result = self._emit.call_helper(_computed, self._type, given, not self._flagged.issuperset(given))
        self._flagged.add(result)
        return result

    def _spoiled(self, result: Value, by: Shadow) -> Value:
        """For what is chosen by an undefined index or mask."""
        return _greater(self._emit, result, self._computed(by)) if by else result

    def of_region(self, region: Region) -> Value:
        emit, operands, count = self._emit, self._item.operands, 1 if region.values is None else 2
        data, steering = [self._whole(index) for index in range(count)], self._shadows[count:]
        others = [
            emit.freeze(item) if shadow else item
            for item, shadow in zip(operands[count:], steering, strict=True)
        ]
        if count == 2 and (of_mask := steering[-1]):
            data[1] = _greater(emit, data[1], emit.call_helper(_computed, data[1].type, (of_mask,), True))
            others[-1] = emit.or_(others[-1], emit.compare(of_mask, "!=", 0))
        result = GENX["rdregioni" if count == 1 else "wrregioni"].call(emit, self._type, *data, *others)
        if count == 1 and region.known_indices() is None:  # a lane outside has a finding of its own
            result = emit.call_helper(_only_inside, region, result)
        return self._spoiled(result, steering[3])

    def of_others(self) -> Value:
        emit, item, shadows = self._emit, self._item, self._shadows
        opcode, operands = item.opcode, item.operands
        if opcode == "bitcast":
            return emit.call_helper(_recast, self._whole(0), operands[0].bits, self._type, item.value.bits)
        if opcode in _KEEP_BYTES and 1 not in (operands[0].bits, item.value.bits):
            return emit.resize(self._whole(0), types.element_bits(self._type))
        if opcode == "shufflevector":
            places = (lane.integer or 0 for lane in operands[2].elements or ())
            return emit.shuffle(self._whole(0), places, self._whole(1))
        if opcode in ("extractelement", "insertelement"):
            index = (
                operands[-1]
                if operands[-1].integer is not None
                else emit.urem(emit.freeze(operands[-1]), operands[0].lanes)
            )
            vector = self._whole(0)
            moved = (
                emit.extract(vector, index)
                if len(operands) == 2
                else emit.insert(vector, self._whole(1), index)
            )
            return self._spoiled(moved, shadows[-1])
        if opcode == "select":
            return self._spoiled(
                emit.select(emit.freeze(operands[0]), self._whole(1), self._whole(2)), shadows[0]
            )
        if opcode in ("and", "or") and item.value.bits in (1, 8, 16, 32, 64):
            return self._logic()
        amounts = set(operands[1].integers or ()) if opcode in ("shl", "lshr", "ashr") else set()
        if (
            len(amounts) == 1
            and item.value.bits % 8 == 0
            and 0 <= (amount := amounts.pop()) < item.value.bits
        ):
            return self._shifted(amount)
        if item.stem in dpas.STEMS:
            return self._product()
        return self.of_any()

    def of_any(self) -> Value:
        return self._computed(*self._shadows)

    def of_bit_field(self) -> Value:
        """A shadow cannot tell the bits of a byte apart, so a byte with some set counts as defined."""
        given, size = self._item.operands[1].integer or 0, types.store_size(self._type)
        kept = (given if self._item.opcode == "and" else ~given) % 256**size
        return self._emit.and_(
            self._whole(0), int.from_bytes(bytes(255 * (byte == 255) for byte in kept.to_bytes(size)))
        )

    def _logic(self) -> Value:
        item, emit = self._item, self._emit
        pairs = tuple((value, self._whole(index)) for index, value in enumerate(item.operands))
        result = emit.call_helper(_logic, pairs, 0 if item.opcode == "and" else -1)
        known = item.operands[1].integers
        size = -(-item.value.bits // 8)
        only_moves = not known or {byte for n in known for byte in (n % 256**size).to_bytes(size)} <= {0, 255}
        return result if only_moves else self._computed(result)

    def _shifted(self, amount: int) -> Value:
        emit, shadow, opcode = self._emit, self._whole(0), "shl" if self._item.opcode == "shl" else "lshr"
        reaches = {amount // 8 * 8, types.round_up(amount, 8)} - {shadow.bits}
        result = _bytewise(emit, [emit.binary(opcode, shadow, reach) for reach in sorted(reaches)])
        return self._computed(result) if amount % 8 else result

    def _product(self) -> Value:
        """A row of A reaches only that row of the result, and a column of B only that column."""
        intrinsic = GENX[self._item.stem]
        *c, b, a = self._shadows[: 3 if "c" in intrinsic.operands else 2]
        rows = dpas.Shape.of_call(self._item).rows
        is_shared = intrinsic.needs is Feature.DPASW  # the other half of A is another work-item's
        spread = [
            shadow and self._emit.call_helper(build, shadow, rows, self._type)
            for shadow, build in ((None if is_shared else a, _along_rows), (b, _along_columns))
        ]
        return self._computed(*c, *spread, zero(self._type))


def _along_rows(emit: Emitter, a: Value, rows: int, type: str) -> Value:
    return _spread_bytes(emit, greatest_bytes(emit, a, rows), type)


def _along_columns(emit: Emitter, b: Value, rows: int, type: str) -> Value:
    dwords, columns = emit.view(b, types.I32), types.lanes(type) // rows
    lines = (emit.shuffle(dwords, range(start, start + columns)) for start in range(0, dwords.lanes, columns))
    codes = greatest_bytes(emit, reduce(lambda left, right: _greater(emit, left, right), lines), columns)
    return _spread_bytes(emit, emit.shuffle(codes, list(range(columns)) * rows), type)


def _logic(emit: Emitter, pairs: tuple[tuple[Value, Value], ...], deciding: int) -> Value:
    """A defined byte of all zeros decides an `and` by itself, and one of all ones an `or`."""
    result = emit.view(_bytewise(emit, [shadow for _, shadow in pairs]), types.I8)
    for value, shadow in pairs:
        known = emit.view(emit.resize(emit.freeze(value), shadow.bits, signed=True), types.I8)
        decides = emit.and_(
            emit.compare(known, "==", deciding), emit.compare(emit.view(shadow, types.I8), "==", 0)
        )
        result = emit.select(emit.not_(decides), result, 0)
    return emit.bitcast(result, pairs[0][1].type)


def _recast(emit: Emitter, shadow: Value, bits: int, type: str, new_bits: int) -> Value:
    """Each lane of a mask has a whole byte of shadow."""
    if bits == 1 != new_bits:
        size = types.store_size(type)
        return emit.bitcast(greatest_bytes(emit, emit.padded(emit.as_vector(shadow), 8 * size), size), type)
    if new_bits == 1 != bits:
        return emit.bitcast(
            emit.shuffle(emit.view(shadow, types.I8), (n // 8 for n in range(types.lanes(type)))), type
        )
    return emit.bitcast(shadow, type) if shadow.size == types.store_size(type) else zero(type)
