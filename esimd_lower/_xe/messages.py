"""Sends. They become GenX's raw sends, which the one decoder knows.

Only the driver knows what a binding table index or a surface state stands for, so that is resolved here.
"""

from dataclasses import dataclass

from esimd_lower._errors import require
from esimd_lower._genx.devices import Device, Feature
from esimd_lower._genx.intrinsics import GENX, SLM_SURFACE
from esimd_lower._genx.sends import legacy, lsc
from esimd_lower._genx.sends.restating import recognise
from esimd_lower._genx.sends.send import (
    DATA_PORT_0,
    DATA_PORT_1,
    GATEWAY,
    GLOBAL_UNIT,
    SLM_UNIT,
    Descriptor,
    Plan,
)
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, constant, i32, undefined, zero
from esimd_lower._native.abi import SURFACES, ArgumentKind
from esimd_lower._xe.constants import THREAD_COUNT
from esimd_lower._xe.data import base_address, in_variables, untraced
from esimd_lower._xe.instructions import TYPES, Operand
from esimd_lower._xe.interface import is_simt
from esimd_lower._xe.layout import Cells
from esimd_lower._xe.payload import BASES, HANDLE_SHIFT, LONGEST_MESSAGE, Payload
from esimd_lower._xe.registers import lanes_of
from esimd_lower._xe.thread import Thread

_UNITS = {"gtwy": GATEWAY, "dc0": DATA_PORT_0, "dc1": DATA_PORT_1, "slm": SLM_UNIT}
_UNITS |= dict.fromkeys(("ugm", "ugml"), GLOBAL_UNIT)
_ALL, _LENGTHS = 0xFFFF_FFFF, 0x1FF0_0000
_KIND, _ADDRESS_SIZE = 29, 7  # the first of two bits in an LSC descriptor
_PAYLOAD_INDEX = 255
_NO_SURFACE = SURFACES - 1
_SCRATCH_UNIT = 32  # bytes, in the offset of a legacy spill
_SIGNAL_OPERANDS = 8  # bytes into a barrier's payload: its id, the role, and two counts


@dataclass
class Traffic:
    """What the messages of a block do, as far as that tells a loop that polls."""

    synchronizes: bool = False
    writes: bool = False
    addresses_of_loads: tuple[int, ...] = ()
    """A mask of cells for each."""


class Message:
    """One send."""

    def __init__(self, thread: Thread, payload: Payload, device: Device, traffic: Traffic) -> None:
        self.thread, self.emit, self.instruction = thread, thread.emit, thread.instruction
        self._payload, self._traffic = payload, traffic
        self._address, self._data, self._extended, stated = self.instruction.sources
        known, ones = thread.constants.of(stated)
        require(known & _LENGTHS == _LENGTHS, "the lengths in its descriptor are known only at run time")
        require(self.instruction.function in _UNITS or self._is_typed_fence(ones), "its unit is unknown")
        self._unknown = None if known == _ALL else self.emit.and_(self._scalar(stated), _ALL & ~known)
        self.descriptor = Descriptor(
            _UNITS.get(self.instruction.function, GLOBAL_UNIT),
            ones,
            self.instruction.lanes,
            device.register_bytes,
            Feature.SEND_OFFSETS in device.features,
        )
        is_lsc = self.descriptor.unit in (SLM_UNIT, GLOBAL_UNIT)
        for feature in lsc.features_of(self.descriptor) if is_lsc else ():
            require(feature in device.features, f"{device.name} lacks {feature.value}")
        if self._address.file == "s" and is_lsc and not self._unknown:
            self._split_gathered_registers()
        self._extended_value = self._scalar(self._extended)
        self._addresses: Value | None = None
        """In place of the first operand."""

    def _split_gathered_registers(self) -> None:
        """On Xe3, bytes of the scalar register can name the registers to send: addresses first, then data."""
        sent, addresses = self.descriptor.bits(28, 25), recognise(self.descriptor).addresses
        if 0 < addresses < sent:
            first = self._address.element * self._address.type.size + addresses
            self._data = Operand("s", TYPES["ub"], element=first, registers=sent - addresses)
            self._restate(25, addresses, width=4)

    def _gathered(self, operand: Operand, size: int, lane_bytes: int) -> Value:
        thread, each, parts = self.thread, self.descriptor.register_bytes, []
        for n, start in enumerate(range(0, size, each)):
            known, number = thread.constants.at(thread.layout.start_of(operand) + n, 1)
            require(known == 0xFF, "the registers that it gathers are known only at run time")
            parts.append(self._read(Operand("r", number=number), min(each, size - start), lane_bytes))
        return self.emit.join(list(map(self.emit.as_vector, parts))) if parts[1:] else parts[0]

    def _is_typed_fence(self, descriptor: int) -> bool:
        return self.instruction.function == "tgm" and descriptor & 0x3F == lsc.FENCE

    def _scalar(self, operand: Operand) -> Value:
        known, ones = self.thread.constants.of(operand)
        return (
            i32(ones) if known == _ALL else self.thread.registers.read(self.thread.layout.cells(operand, 1))
        )

    def send(self) -> None:
        unit = self.descriptor.unit
        if unit == GATEWAY and self._is_for_whole_group():
            GENX["sbarrier"].call(self.emit, types.VOID, constant(types.I8, 1))
            self._traffic.writes = True
        elif unit == GLOBAL_UNIT and self.descriptor.bits(5, 0) != lsc.FENCE:
            self._to_global_memory()
        elif unit in (DATA_PORT_0, DATA_PORT_1):
            self._to_data_port()
        else:
            self._send_raw()

    def _is_for_whole_group(self) -> bool:
        constants, start = (
            self.thread.constants,
            self.thread.layout.start_of(self._address) + _SIGNAL_OPERANDS,
        )
        known, ones = constants.at(start, 2)
        is_plain = known & 0xC0FF == 0xC0FF and not ones & 0xC0FF and self.descriptor.bits(3, 0) == lsc.SIGNAL
        return is_plain and constants.known.get(start + 2) == constants.known.get(start + 3) == THREAD_COUNT

    # Surfaces

    def _to_global_memory(self) -> None:
        emit, kind, extended = self.emit, self.descriptor.bits(_KIND + 1, _KIND), self._extended_value
        opcode = self.descriptor.bits(5, 0)
        if kind == lsc.FLAT:
            is_plain = self.descriptor.bits(_ADDRESS_SIZE + 1, _ADDRESS_SIZE) == 3 and not self._unknown
            if not (self._reaches_variables() and is_plain and opcode not in (*lsc.STRIDED, *lsc.BLOCKS_2D)):
                return self._send_raw()
            addresses = emit.as_vector(self._read(self._address, self.instruction.lanes * 8, 8))
            return self._send_to(emit.add(addresses, self._address.offset))
        require(opcode not in lsc.BLOCKS_2D, "a 2D block goes by address")
        offset = i32(self._address.offset)
        if kind == lsc.BINDING_TABLE and extended.unsigned is not None:
            if extended.unsigned >> 24 == _PAYLOAD_INDEX:
                return self._load_payload(self._first_address(0, offset))
            position = self._position_of(i32(extended.unsigned >> 24))
        elif kind == lsc.BINDING_TABLE:
            position = self._position_of(emit.lshr(extended, 24))
            offset = emit.ashr(emit.shl(extended, 8), 20) if self.descriptor.has_offsets else offset
        elif kind == lsc.BINDLESS:
            position = emit.lshr(extended, HANDLE_SHIFT if self._has_long_handle() else 12)
        else:
            return self._to_scratch(offset)
        if is_simt(self._payload.kernel):
            return self._send_by_address(self._pointer_at(position), offset)
        self._restate(_KIND, lsc.BINDING_TABLE)
        if offset.integer != 0:
            self._addresses = self._offsets(offset)
        self._extended_value = (
            i32(position.integer << 24) if position.integer is not None else emit.shl(position, 24)
        )
        self._send_raw()

    def _reaches_variables(self) -> bool:
        return any(item["arg_type"] == "global_base" for item in self._payload.bases)

    def _has_long_handle(self) -> bool:
        return self.descriptor.has_offsets or "ExBSO" in self.instruction.options

    def _position_of(self, index: Value) -> Value:
        """Among the kernel's arguments, of the surface that has this index in the binding table."""
        entries = self._payload.kernel.entries("binding_table_indices")
        table = {item["bti_value"]: item["arg_index"] for item in entries} | {SLM_SURFACE: SLM_SURFACE}
        table |= {
            item["bti_value"]: BASES[item["arg_type"]] for item in self._payload.bases if "bti_value" in item
        }
        if index.integer is not None:
            return i32(table.get(index.integer, _NO_SURFACE))
        position = i32(_NO_SURFACE)
        for key, value in table.items():
            position = self.emit.select(self.emit.compare(index, "==", key), i32(value), position)
        return position

    def _pointer_at(self, position: Value) -> Value:
        emit, address = self.emit, zero(types.I64)
        for number, (kind, _) in enumerate(self._payload.parameters):
            if kind in (ArgumentKind.POINTER, ArgumentKind.SURFACE) and position.integer in (None, number):
                address = emit.select(
                    emit.compare(position, "==", number), self._payload.address_of(emit, number), address
                )
        for name in {item["arg_type"]: item for item in self._payload.bases}:
            is_meant = emit.compare(position, "==", BASES[name])
            address = emit.select(is_meant, base_address(emit, self._payload.binary, name), address)
        return address

    def _restate(self, first_bit: int, field: int, width: int = 2) -> None:
        mask = (1 << width) - 1 << first_bit
        self.descriptor = self.descriptor._replace(number=self.descriptor.number & ~mask | field << first_bit)
        self._unknown = self._unknown and self.emit.and_(self._unknown, _ALL & ~mask)

    def _offsets(self, added: Value) -> Value:
        """Of each lane of an LSC message to a surface."""
        size, opcode = 1 << self.descriptor.bits(_ADDRESS_SIZE + 1, _ADDRESS_SIZE), self.descriptor.bits(5, 0)
        require(size <= 4 and opcode not in lsc.STRIDED, "such a message to a surface is unknown")
        offsets = self.emit.as_vector(self._read(self._address, self.instruction.lanes * size, size))
        self._restate(_ADDRESS_SIZE, 2)
        return self.emit.add(self.emit.resize(offsets, 32), self.emit.splat(added, offsets.lanes))

    def _send_by_address(self, base: Value, added: Value) -> None:
        offsets = self.emit.resize(self._offsets(added), 64)
        self._send_to(self.emit.add(self.emit.splat(base, offsets.lanes), offsets))

    def _send_to(self, addresses: Value) -> None:
        if self._reaches_variables():
            addresses = in_variables(self.emit, self._payload.binary, addresses)
        self._addresses, self._extended_value = addresses, i32(0)
        self._restate(_KIND, lsc.FLAT)
        self._restate(_ADDRESS_SIZE, 3)
        self._send_raw()

    def _to_data_port(self) -> None:
        emit, descriptor, index = self.emit, self.descriptor, self.descriptor.bits(7, 0)
        if descriptor.unit == DATA_PORT_0 and descriptor.bits(18):
            return self._spill(i32(descriptor.bits(11, 0) * _SCRATCH_UNIT), self._whole_registers())
        if legacy.goes_by_surface(descriptor):
            if index in legacy.STATELESS:
                unit, size = legacy.block_read(descriptor)
                return self._load_payload(self._first_address(8, i32(0), unit), size)
            require(
                index == SLM_SURFACE or not is_simt(self._payload.kernel), "it names a pointer as a surface"
            )
            if self._unknown:
                position = self._position_of(emit.or_(emit.and_(self._unknown, 0xFF), index))
                self._restate(0, 0, 8)
                self._unknown = emit.or_(self._unknown, emit.and_(position, 0xFF))
            else:
                self._restate(0, self._position_of(i32(index)).integer or 0, 8)
        self._send_raw()

    # The thread's own memory

    def _first_address(self, at: int, added: Value, unit: int = 1) -> Value:
        start = self.thread.layout.start_of(self._address) + at
        known, ones = self.thread.constants.at(start)
        if known == _ALL and added.integer is not None:
            return i32(ones * unit + added.integer)
        return self.emit.add(self.emit.mul(self.thread.registers.read(Cells.row(start)), unit), added)

    def _block_bytes(self) -> int:
        require(self.descriptor.bits(15) and not self._unknown, "it is no block")
        return self._flat_plan().data_bytes

    def _flat_plan(self) -> Plan:
        flat = self.descriptor.number & ~(3 << _KIND) | 3 << _ADDRESS_SIZE
        return recognise(self.descriptor._replace(number=flat))

    def _whole_registers(self) -> int:
        count = self.descriptor.returned or self._data_registers() or self.descriptor.bits(28, 25) - 1
        return count * self.descriptor.register_bytes

    def _load_payload(self, offset: Value, size: int | None = None) -> None:
        emit, registers, payload = self.emit, self.thread.registers, self._payload
        require(self.descriptor.returned, "it writes to the kernel's arguments")
        cells = Cells.row(payload.block.start, (size or self._block_bytes()) // 4)
        if offset.integer is not None and 0 <= offset.integer < payload.shared_bytes:
            return self._receive(registers.read(cells._replace(start=cells.start + offset.integer)))
        registers.before_indirect_access(payload.block, writes=False)
        own = emit.sub(offset, emit.mul(payload.thread_number(emit), payload.thread_bytes))
        offset = emit.extreme(
            "<", emit.select(emit.compare(offset, "<", payload.shared_bytes), offset, own), len(payload.block)
        )
        place = emit.offset(registers.memory, emit.add(offset, cells.start))
        self._receive(emit.call_helper(Emitter.read, place, lanes_of(len(cells.distances), types.I32)))

    def _scratch(self) -> tuple[Value, int]:
        size = self._payload.kernel.memory_bytes("scratch")
        return self._payload.memory(self.emit, "scratch", size + LONGEST_MESSAGE), size

    def _to_scratch(self, added: Value) -> None:
        """A kernel finds only its two surfaces by their state. The second holds private arrays."""
        emit, slots = self.emit, self._payload.kernel.entries("per_thread_memory_buffers")
        first = sum(item["size"] for item in slots if item["type"] == "scratch" and not item.get("slot"))
        if self._extended_value.integer != 0 and first != self._scratch()[1]:
            added = emit.add(added, emit.select(emit.compare(self._extended_value, ">=", 64), i32(first), 0))
        if self.descriptor.bits(15) and self.descriptor.bits(5, 0) in (lsc.LOAD, lsc.STORE):
            return self._spill(self._first_address(0, added), self._block_bytes())
        self._send_by_address(untraced(emit, self._scratch()[0]), added)

    def _spill(self, offset: Value, size: int) -> None:
        """Or fill. No other thread sees this memory, and the source has no such access."""
        emit, (memory, end), type = self.emit, self._scratch(), lanes_of(size // 4, types.I32)
        place = emit.offset(
            memory,
            emit.extreme("<", offset, end) if offset.integer is None else min(offset.unsigned or 0, end),
        )
        enabled, lanes = self.thread.enabled(), self.instruction.lanes
        enabled = enabled and (
            enabled if lanes == 1 else emit.shuffle(enabled, (n % lanes for n in range(size // 4)))
        )
        if self.descriptor.returned:
            return self._receive(emit.call_helper(Emitter.read, place, type), enabled)
        source = self._data if self._data_registers() else Operand("r", number=self._address.number + 1)
        value = self._read(source, size)
        if enabled:
            value = emit.select(enabled, value, emit.call_helper(Emitter.read, place, type))
        emit.call_helper(Emitter.write, place, value)

    # Registers

    def _read(self, operand: Operand, size: int, lane_bytes: int = 4) -> Value:
        require(size, "its descriptor gives an operand no length")
        if operand.file == "null":
            return zero(lanes_of(size // lane_bytes, types.integer(8 * lane_bytes)))
        if operand.file == "s":
            return self._gathered(operand, size, lane_bytes)
        require(not operand.is_indirect, "its operand is indirect")
        cells = Cells.row(self.thread.layout.start_of(operand), size // lane_bytes, lane_bytes)
        return self.thread.registers.read(cells)

    def _receive(self, value: Value, enabled: Value | None = None) -> None:
        result = self.instruction.result
        if result and result.file != "null":
            value = self.emit.bitcast(value, lanes_of(value.lanes, value.element))
            cells = Cells.row(self.thread.layout.start_of(result), value.lanes, value.bits // 8)
            self.thread.registers.write(cells, value, enabled)

    def _data_registers(self) -> int:
        if self._data.file == "null" or self._data.registers is not None:
            return self._data.registers or 0
        known, ones = (bits >> 6 & 31 for bits in self.thread.constants.of(self._extended))
        require(known == 31, "the length of its data is known only at run time")
        return ones

    def _send_raw(self) -> None:
        emit, descriptor, thread, size = (
            self.emit,
            self.descriptor,
            self.thread,
            self.descriptor.register_bytes,
        )
        plan = Plan(bool) if self._unknown else recognise(descriptor)
        enabled, data_registers = thread.enabled(), self._data_registers()
        sent = descriptor.registers(self._addresses.size) if self._addresses else descriptor.bits(28, 25)
        require(
            not self._addresses or data_registers or descriptor.returned, "its data follows its addresses"
        )
        only_addresses = data_registers or plan.sent == plan.addresses
        first_bytes = (plan.address_bytes if only_addresses else 0) or sent * size
        counts, operands = (
            [sent],
            [self._addresses or self._read(self._address, types.round_up(first_bytes, 4))],
        )
        if data_registers:
            counts.append(data_registers)
            operands.append(self._read(self._data, min(plan.data_bytes or _ALL, data_registers * size)))
        result = self.instruction.result
        if has_result := descriptor.returned and result and result.file != "null" and not plan.is_fence:
            assert result
            counts.append(descriptor.returned)
            is_dense, whole = (
                plan.data_bytes or plan.fills_result,
                plan.data_bytes or descriptor.returned * size,
            )
            old = undefined(types.vector(whole // 4, types.I32))
            operands.append(old if is_dense and not enabled else self._read(result, whole))
        elif descriptor.returned and not plan.is_fence:
            counts.append(descriptor.returned)
            operands.append(zero(types.vector(descriptor.returned * size // 4, types.I32)))
        operands = list(map(emit.as_vector, operands))
        returns = len(operands) > 1 + bool(data_registers)
        stem = "raw.send" + "s" * bool(data_registers) + "2" + ".noresult" * (not returns)
        found = GENX[stem].call(
            emit,
            operands[-1].type if returns else types.VOID,
            *(constant(types.I8, number) for number in (0, descriptor.lanes.bit_length() - 1)),
            emit.as_vector(enabled) if enabled else emit.splat(TRUE, descriptor.lanes),
            *(constant(types.I8, number) for number in (*counts, descriptor.unit)),
            self._extended_value,
            emit.or_(self._unknown, descriptor.number) if self._unknown else i32(descriptor.number),
            *operands,
        )
        self._traffic.synchronizes |= plan.is_fence or plan.is_atomic
        self._traffic.writes |= not (descriptor.returned or plan.is_fence)
        if has_result:
            address = Cells.row(thread.layout.start_of(self._address), first_bytes, 1)
            self._traffic.addresses_of_loads += (address.mask,)
            thread.registers.saw_loaded = True
            self._receive(found)
