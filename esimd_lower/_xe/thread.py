"""How an instruction reads its operands and writes its result."""

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import constant, i32, integers, zero
from esimd_lower._xe.constants import Constants
from esimd_lower._xe.data import address_in
from esimd_lower._xe.instructions import Instruction, Operand
from esimd_lower._xe.layout import Cells, region
from esimd_lower._xe.registers import Registers, lanes_of
from esimd_lower._xe.zebin import HIGH_HALF, Zebin


class Thread:
    """Within one basic block. Values are the bits of the lanes, as integers."""

    def __init__(self, registers: Registers, constants: Constants, binary: Zebin) -> None:
        self.registers, self.constants, self._binary = registers, constants, binary
        self.emit, self.layout = registers.emit, registers.layout
        self.instruction: Instruction
        self.is_masked = False
        """Whether the execution mask may switch off lanes of this instruction."""
        self._lane_masks: dict[tuple[Value, int, int], Value] = {}

    def read(self, operand: Operand) -> Value:
        """Without its modifiers."""
        emit, lanes, bits = self.emit, self.instruction.lanes, operand.type.bits
        require(bits >= 8, f"type {operand.type.name} is unknown here")
        if operand.file == "immediate":
            return self._immediate(operand)
        if operand.is_indirect:
            self.registers.before_indirect_access(range(self.layout.general_bytes), writes=False)
            return emit.call_helper(_read_indirect, self.registers.memory, *self._indirect(operand))
        if operand.file == "null":
            return zero(lanes_of(lanes, types.integer(bits)))
        if operand.file == "ip":
            return self.each_lane(i32(self.instruction.address))
        if operand.file == "tm":
            clock = emit.view(emit.call("llvm.readcyclecounter", types.I64), types.integer(bits))
            found = emit.shuffle(clock, (min(operand.element + n, clock.lanes) for n in range(lanes)))
            return emit.bitcast(found, lanes_of(lanes, found.element))
        found = self.registers.read(self.layout.cells(operand, lanes))
        if operand.file != "f":
            return found
        packed = emit.bitcast(emit.resize(found, 1), lanes_of(found.lanes // bits, types.integer(bits)))
        return packed if packed.lanes == lanes else self.each_lane(packed)

    def write(self, value: Value, enabled: Value | None) -> None:
        """The result, in the lanes that are `enabled`."""
        emit, lanes, operand = self.emit, self.instruction.lanes, self.instruction.result
        assert operand
        if operand.is_indirect:
            self.registers.before_indirect_access(range(self.layout.general_bytes), writes=True)
            emit.call_helper(_write_indirect, self.registers.memory, *self._indirect(operand), value, enabled)
        elif operand.file == "f":
            require(lanes == 1, "a flag register is written by several lanes")
            bits = emit.resize(emit.bitcast(value, types.vector(value.bits, types.I1)), 8)
            self.registers.write(self.layout.cells(operand, lanes), bits, enabled)
        elif operand.file == "sr" and self.layout.start_of(operand) == self.layout.dispatch_mask.start:
            self._dispatch(self.layout.cells(operand, lanes), value, enabled)
        elif operand.file != "null":
            self.registers.write(self.layout.cells(operand, lanes), value, enabled)

    def _dispatch(self, cells: Cells, value: Value, enabled: Value | None) -> None:
        """Lanes that are added to the dispatch mask start to execute, and those that are taken out stop."""
        emit, registers, layout = self.emit, self.registers, self.layout
        not_parked = emit.or_(
            registers.read(layout.execution_mask), emit.not_(registers.read(layout.dispatch_mask))
        )
        registers.write(cells, value, enabled)
        registers.write(layout.execution_mask, emit.and_(not_parked, registers.read(layout.dispatch_mask)))

    def set_flags(self, holds: Value, enabled: Value | None) -> None:
        self.registers.write(self.layout.flags(self.instruction), self.emit.resize(holds, 8), enabled)

    def each_lane(self, scalar: Value) -> Value:
        return scalar if self.instruction.lanes == 1 else self.emit.splat(scalar, self.instruction.lanes)

    def enabled(self) -> Value | None:
        """The lanes that the mask and the predicate both allow. None stands for all."""
        active, chosen = self.active(), self.chosen()
        return self.emit.and_(active, chosen) if active and chosen else active or chosen

    def active(self) -> Value | None:
        if not self.is_masked:
            return None
        emit, lanes, first = self.emit, self.instruction.lanes, self.instruction.first_lane
        key = self.registers.read(self.layout.execution_mask), lanes, first
        if key not in self._lane_masks:
            own = emit.resize(emit.lshr(key[0], first), lanes)
            self._lane_masks[key] = emit.bitcast(own, lanes_of(lanes, types.I1))
        return self._lane_masks[key]

    def chosen(self) -> Value | None:
        """By the predicate."""
        emit, instruction = self.emit, self.instruction
        if instruction.predicate is None:
            return None
        if instruction.predicate:
            found = self._combined_flags(instruction.predicate)
        else:
            found = emit.resize(self.registers.read(self.layout.flags(instruction)), 1)
        return emit.not_(found) if instruction.is_inverted else found

    def _combined_flags(self, way: str) -> Value:
        emit, instruction, width = self.emit, self.instruction, self.instruction.combined_flags
        require(way[:4] in (".any", ".all") and way[-1] != "v", f"predicate {way} is unknown")
        start = self.layout.flags(instruction).start - instruction.first_lane % width
        bits = emit.resize(self.registers.read(Cells.row(start, max(width, instruction.lanes), 1)), 1)
        groups = emit.bitcast(bits, types.vector(bits.lanes // width, types.integer(width)))
        holds = emit.compare(groups, "!=", 0) if way.startswith(".any") else emit.compare(groups, "==", -1)
        if instruction.is_uniform:
            return self.each_lane(emit.lane(holds, 0))
        return emit.shuffle(holds, (lane // width for lane in range(instruction.lanes)))

    def _immediate(self, operand: Operand) -> Value:
        emit, lanes, type = self.emit, self.instruction.lanes, types.integer(operand.type.bits)
        if operand.relocation:
            address = emit.resize(address_in(emit.listing, self._binary, operand.relocation), 64)
            half = emit.lshr(address, 32 * (operand.relocation.type == HIGH_HALF))
            return self.each_lane(emit.resize(half, operand.type.bits))
        if operand.type.name == "vf":
            floats = [_widened(operand.number >> 8 * (lane % 4) & 0xFF) for lane in range(lanes)]
            return integers(type, floats) if lanes > 1 else constant(type, floats[0])
        if operand.type.name not in ("v", "uv"):
            return constant(lanes_of(lanes, type), operand.number)
        # The nibbles go to the words of the result, even of `null`. So a dword takes every other
        # (ReduceExecSize.cpp in IGC).
        result, sign = self.instruction.result, 8 * operand.type.is_signed
        step = max(result.type.size * (result.vstride or 1) // 2, 1) if result else 1
        numbers = [(operand.number >> 4 * (lane * step % 8) & 0xF ^ sign) - sign for lane in range(lanes)]
        return integers(type, numbers) if lanes > 1 else constant(type, numbers[0])

    def _indirect(self, operand: Operand) -> tuple[Value, Cells]:
        """The start of each row that has an address, and the cells of one."""
        emit, lanes = self.emit, self.instruction.lanes
        rows = max(lanes // operand.width, 1) if operand.vstride is None else 1
        if gathers := self.instruction.opcode == "movi":
            rows = lanes
        starts = self.registers.read(Cells.row(self.layout.starts["a"] + 2 * operand.element, rows, 2))
        starts = emit.and_(emit.add(starts, operand.offset), self.layout.general_bytes - 1)
        if gathers:  # from one register, which the first address names
            within = self.layout.register_bytes - 1
            starts = emit.or_(
                emit.and_(starts, within), self.each_lane(emit.and_(emit.lane(starts, 0), ~within))
            )
        return emit.resize(starts, 32), region(operand, lanes // rows, 0)


def _widened(byte: int) -> int:
    """The bits of the float with this sign, three bits of exponent and four of mantissa."""
    return (byte & 0x80) << 24 | (byte & 0x7F and (byte & 0x7F) + (124 << 4) << 19)


def _span(row: Cells) -> tuple[str, list[int]]:
    """The type that covers a region, and each lane's place in it."""
    places = [distance // row.size for distance in row.distances]
    return types.vector(1 << max(places).bit_length(), types.integer(8 * row.size)), places


def _read_indirect(emit: Emitter, memory: Value, starts: Value, row: Cells) -> Value:
    type, places = _span(row)
    rows = (emit.read(emit.offset(memory, emit.lane(starts, n)), type) for n in range(starts.lanes))
    found = emit.join([emit.shuffle(item, places) for item in rows])
    return emit.bitcast(found, lanes_of(found.lanes, found.element))


def _write_indirect(
    emit: Emitter, memory: Value, start: Value, row: Cells, value: Value, enabled: Value | None
) -> None:
    (type, places), place = _span(row), emit.offset(memory, start)
    old, value = emit.read(place, type), emit.as_vector(value)
    if enabled:
        value = emit.select(enabled, value, emit.shuffle(old, places))
    chosen = (old.lanes + places.index(n) if n in places else n for n in range(old.lanes))
    emit.write(place, emit.shuffle(old, chosen, emit.padded(value, old.lanes)))
