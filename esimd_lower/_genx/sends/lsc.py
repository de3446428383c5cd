"""Raw sends to the load/store cache (LSC) and to the gateway."""

from collections.abc import Iterator, Sequence
from functools import partial

from esimd_lower._errors import require
from esimd_lower._genx.decoders.lsc import ATOMICS, COUNTS, SIZES, TRANSPOSED
from esimd_lower._genx.decoders.synchronization import SLM_FENCE
from esimd_lower._genx.devices import Feature
from esimd_lower._genx.sends.send import SLM_UNIT, Descriptor, Plan, Send
from esimd_lower._ir import Value, types
from esimd_lower._ir.values import i32, integers

RELEVANT_BITS = 0x6000_FFBF
"""The others hold lengths and cache hints."""

LOAD, _STRIDED_LOAD, _QUAD_LOAD, _LOAD_2D, STORE, _STRIDED_STORE, _QUAD_STORE, _STORE_2D = range(8)
_UNCOMPRESSED_STORE, FENCE = 0x1C, 0x1F
STRIDED, BLOCKS_2D = (_STRIDED_LOAD, _STRIDED_STORE), (_LOAD_2D, _STORE_2D)
FLAT, BINDLESS, BINDING_TABLE = 0, 1, 3
_OPERANDS = {"inc": 0, "dec": 0, "load": 0, "cmpxchg": 2, "fcmpxchg": 2}
_ATOMIC_SIZES = (3, 4, 6)  # 32 and 64 bits, and 16 in a dword
SIGNAL = 4
_BOTH_ORDERS = 1


def features_of(descriptor: Descriptor) -> Iterator[Feature]:
    opcode, is_64_bits = descriptor.bits(5, 0), descriptor.bits(11, 9) == 3
    if opcode in BLOCKS_2D:
        yield Feature.BLOCK_2D
    if descriptor.lanes > 16:
        yield Feature.LSC_32_LANES
    if opcode in ATOMICS and descriptor.unit == SLM_UNIT and is_64_bits:
        yield Feature.SLM_ATOMICS_64


def recognise(descriptor: Descriptor) -> Plan:
    opcode = descriptor.bits(5, 0)
    if opcode == FENCE:
        memory = SLM_FENCE if descriptor.unit == SLM_UNIT else 0
        scope = descriptor.bits(11, 9)
        fence = Plan(lambda send: send.message("lsc.fence", memory=memory, scope=scope), 1, is_fence=True)
        return fence._replace(ignored=0x6000_F180)
    require(
        opcode <= _STORE_2D or opcode in (*ATOMICS, _UNCOMPRESSED_STORE), f"operation {opcode:#x} is unknown"
    )
    require(descriptor.bits(11, 9) + 1 in SIZES, "its data size is unknown")
    if opcode in BLOCKS_2D:
        is_flat = descriptor.unit != SLM_UNIT and descriptor.bits(30, 29) == FLAT
        require(is_flat and descriptor.bits(11, 9) <= 3, "a 2D block has whole elements, and goes by address")
        require(not (descriptor.bits(7) and descriptor.bits(15)), "a 2D block is either transposed or packed")
        return Plan(_block_2d, ignored=0x7100, is_likely=descriptor.lanes == 1, fills_result=True)
    lanes = _Lanes(descriptor)
    return lanes.plan()._replace(
        addresses=lanes.address_registers,
        address_padding=lanes.address_pitch - lanes.address_registers,
        data_padding=lanes.data_pitch - lanes.data_registers,
        is_likely=lanes.lanes == descriptor.lanes,
        address_bytes=0 if lanes.is_strided else lanes.lanes * lanes.address_bytes,
        data_bytes=lanes.dense_bytes,
        is_atomic=opcode in ATOMICS,
    )


class _Lanes:
    """A load, store or atomic."""

    def __init__(self, descriptor: Descriptor) -> None:
        self.descriptor, self.opcode, kind = descriptor, descriptor.bits(5, 0), descriptor.bits(30, 29)
        self.memory = (
            "slm" if descriptor.unit == SLM_UNIT else "bti" if kind == BINDING_TABLE else "stateless"
        )
        self.address_bytes, self.size_code = 1 << descriptor.bits(8, 7), descriptor.bits(11, 9) + 1
        require(kind == FLAT or self.memory == "bti", "it finds its surface by the driver's own tables")
        require(
            self.address_bytes in ((8,) if self.memory == "stateless" else (2, 4)),
            "its address size does not suit its memory",
        )
        self.element_bytes, slot_bytes = SIZES[self.size_code]
        self.slot, is_quad = types.integer(8 * slot_bytes), self.opcode in (_QUAD_LOAD, _QUAD_STORE)
        self.is_transposed = descriptor.bits(15) and not is_quad
        self.lanes = 1 if self.is_transposed else descriptor.lanes
        self.channels = [n for n in range(4) if descriptor.bits(12 + n)] if is_quad else []
        self.count_code = 1 if is_quad else descriptor.bits(14, 12) + 1
        count = len(self.channels) if is_quad else COUNTS[self.count_code]
        require(count and not (self.is_transposed and self.is_strided), "it moves nothing that a message can")
        require(
            count <= 8 or self.is_transposed, "only a transposed message has more than 8 elements for a lane"
        )
        require(
            self.opcode not in ATOMICS or descriptor.bits(15, 12) == 0,
            "an atomic has one element for each lane",
        )
        require(self.opcode not in ATOMICS or self.size_code in _ATOMIC_SIZES, "no atomic has its data size")
        self.places = (
            list(range(count)) if self.is_transposed else descriptor.rows(count, self.lanes, slot_bytes)
        )
        self.data_registers = descriptor.registers((self.places[-1] + 1) * slot_bytes)
        self.address_registers = (
            1 if self.is_strided else descriptor.registers(self.lanes * self.address_bytes)
        )
        # From the start of an operand to that of the next.
        self.data_pitch, self.address_pitch = self.data_registers, self.address_registers
        if not self.is_transposed:
            self.data_pitch = count * descriptor.row_registers(self.lanes, slot_bytes)
        if not self.is_transposed and not self.is_strided:
            self.address_pitch = descriptor.row_registers(self.lanes, self.address_bytes)

    @property
    def is_strided(self) -> bool:
        return self.opcode in STRIDED

    @property
    def dense_bytes(self) -> int:
        size = len(self.places) * types.store_size(self.slot)
        has_two = self.opcode in ATOMICS and self._operands > 1
        return 0 if has_two or size % 4 or self.places[-1] >= len(self.places) else size

    def plan(self) -> Plan:
        returned = self.data_registers * bool(self.descriptor.returned)
        if self.opcode < STORE:
            require(returned or self.memory != "slm", "SLM cannot be prefetched")
            return Plan(self._load, self.address_registers, returned)
        if self.opcode in ATOMICS:
            data = self._operands and (self._operands - 1) * self.data_pitch + self.data_registers
            return Plan(self._update, self.address_registers + data, returned)
        require(not returned, "a store returns nothing")
        return Plan(self._store, self.address_registers + self.data_registers)

    @property
    def _operands(self) -> int:
        return _OPERANDS.get(ATOMICS[self.opcode], 1)

    def _parts(self, send: Send) -> list[tuple[Sequence[int], dict[str, Value | int]]]:
        """The slots and the common operands of each named message. A quad message is one for each channel."""
        emit, address_type = send.emit, types.integer(8 * self.address_bytes)
        address = send.sent(0, address_type, [0] * self.lanes if self.is_strided else range(self.lanes))
        address = emit.resize(address, max(32, address.bits))
        if self.is_strided:
            stride = emit.splat(emit.resize(send.header(2), address.bits, signed=True), self.lanes)
            address = emit.add(address, emit.mul(stride, integers(address.element, range(self.lanes))))
        offset = send.offset(23 if self.memory == "bti" else 31, 12)
        if offset.integer is None or (offset.integer and self.memory == "slm"):
            added, offset = emit.splat(emit.resize(offset, address.bits, signed=True), self.lanes), i32(0)
            address = emit.add(address, added)
        address = send.in_slm(address) if self.memory == "slm" else address
        common: dict[str, Value | int] = {
            "mask": emit.padded(send.mask, self.lanes),
            "opcode": self.opcode,
            "scale": 1,
            "size": self.size_code,
            "count": self.count_code,
            "order": TRANSPOSED if self.is_transposed else _BOTH_ORDERS,
            "address": address,
            "surface": send.field("extended_descriptor", 31, 24) if self.memory == "bti" else 0,
        }
        step = len(self.places) // len(self.channels or [0])
        return [
            (
                self.places[n * step :][:step],
                common | {"immediate": (offset.integer or 0) + channel * self.element_bytes},
            )
            for n, channel in enumerate(self.channels or [0])
        ]

    def _data(self, send: Send, places: Sequence[int], operand: int = 0) -> Value:
        first = send.call.number("a_registers") if "b" in send.call.named else self.address_pitch
        return send.sent(first + operand * self.data_pitch, self.slot, places)

    def _load(self, send: Send) -> None:
        for places, common in self._parts(send):
            if self.descriptor.returned:
                send.receive(
                    self.slot, places, partial(_merged, send, f"lsc.load.merge.{self.memory}", common)
                )
            else:
                send.message(f"lsc.prefetch.{self.memory}", types.VOID, **common)

    def _store(self, send: Send) -> None:
        for places, common in self._parts(send):
            send.message(f"lsc.store.{self.memory}", types.VOID, **common, values=self._data(send, places))

    def _update(self, send: Send) -> None:
        ((places, common),) = self._parts(send)
        sources = {name: self._data(send, places, n * (n < self._operands)) for n, name in enumerate("ab")}
        send.receive(
            self.slot, places, partial(_merged, send, f"lsc.xatomic.{self.memory}", common | sources)
        )


def _merged(send: Send, stem: str, operands: dict[str, Value | int], old: Value) -> Value:
    return send.message(stem, old.type, **operands, old=old)


def _block_2d(send: Send) -> None:
    """The block's shape is in the payload. Each of its three sizes is one less than the true one."""
    emit, descriptor, shape = send.emit, send.descriptor, send.header(7)
    element = types.integer(8 << descriptor.bits(11, 9))
    width, height, blocks = (
        emit.add(emit.resize(emit.and_(emit.lshr(shape, 8 * n), 0xFF), 16), 1) for n in range(3)
    )
    operands: dict[str, Value | int] = {
        "mask": emit.lane(send.mask, 0),
        "blocks": emit.resize(blocks, 8),
        "width": width,
        "height": height,
        "descriptor": send.sent(0, types.I32, range(16)),
        "x": send.offset(21, 12),
        "y": send.offset(31, 22),
    }
    if descriptor.bits(5, 0) == _STORE_2D:
        require("b" in send.call.named, "a 2D store has its data in a second operand")
        send.message(
            "lsc.store.2d.ugm.desc", types.VOID, **operands, values=emit.view(send.call["b"], element)
        )
    elif descriptor.returned and send.result:
        stem = "lsc.load.2d.ugm.desc" + ".transpose" * descriptor.bits(15) + ".vnni" * descriptor.bits(7)
        count = min(send.result.size, descriptor.returned * 64) // types.store_size(element)
        send.receive(element, range(count), lambda old: send.message(stem, old.type, **operands, values=old))
    else:
        send.message("lsc.prefetch.2d.ugm.desc", types.VOID, **operands, values=send.sent(0, element, [0]))


def recognise_gateway(descriptor: Descriptor) -> Plan:
    require(descriptor.bits(3, 0) == SIGNAL, "of the gateway's messages, only the barrier's signal is known")

    def signal(send: Send) -> None:
        id, role, producers, consumers = (send.header(8 + n, types.I8) for n in range(4))
        send.message(
            "nbarrier.arrive", id=id, role=send.emit.lshr(role, 6), producers=producers, consumers=consumers
        )

    return Plan(signal)
