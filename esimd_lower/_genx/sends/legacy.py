"""Raw sends to the two data ports that predate the load/store cache."""

from collections.abc import Callable
from functools import partial

from esimd_lower._errors import require
from esimd_lower._genx.decoders.lsc import ATOMICS, COUNTS
from esimd_lower._genx.decoders.synchronization import SLM_FENCE
from esimd_lower._genx.intrinsics import SLM_SURFACE
from esimd_lower._genx.operations import DWORD, OWORD
from esimd_lower._genx.sends.send import DATA_PORT_0, DATA_PORT_1, Descriptor, Plan, Send
from esimd_lower._ir import Value, types

RELEVANT_BITS = 0x000F_FF00
"""The others hold lengths and the surface."""
STATELESS = (0xFD, 0xFF)
"""In place of a surface."""

_OWORDS = {0: 1, 1: 1, 2: 2, 3: 4, 4: 8, 5: 16}
_IN_SECOND_OWORD = 1
_ALIGNED, _UNALIGNED, _DOUBLE_OWORDS = 0, 1, 3  # as IGC encodes them; its disassembler swaps two names
_GPU_SCOPE = 3
_NO_ALLOCATION = "it goes by 32-bit addresses, which reach no allocation"
_ATOMICS = {1: "and", 2: "or", 3: "xor", 4: "xchg", 5: "inc", 6: "dec", 7: "add", 8: "sub"}
_ATOMICS |= {0xA: "smax", 0xB: "smin", 0xC: "umax", 0xD: "umin", 0xE: "cmpxchg", 0xF: "dec"}
_FLOAT_ATOMICS = {1: "fmax", 2: "fmin", 3: "fcmpxchg", 4: "fadd", 5: "fsub", 6: "fadd", 7: "fsub"}
_OF_DOUBLES = (6, 7)
_BYTES_IN_DWORD = (5, 6, 3)  # LSC's codes for one, two and four
_GIVES_NEW_VALUE = 0xF
_LSC_OPCODES = {name: opcode for opcode, name in ATOMICS.items()}


def _surface(send: Send) -> Value:
    surface = send.field("descriptor", 7, 0)
    require(surface.integer not in STATELESS, _NO_ALLOCATION)
    return surface


def _place(send: Send, name: str, offsets: Value, unit: int = 1) -> dict[str, Value]:
    surface = _surface(send)
    return {
        "surface": surface,
        name: send.in_slm(offsets, unit) if surface.integer == SLM_SURFACE else offsets,
    }


def _has_header(descriptor: Descriptor, wanted: bool) -> None:
    require(
        descriptor.bits(19) == wanted, "it needs a header" if wanted else "its header has no known meaning"
    )


def _block(descriptor: Descriptor, stem: str, unit: int = OWORD) -> Plan:
    _has_header(descriptor, True)
    size = descriptor.bits(10, 8)
    require(size in _OWORDS and (stem.startswith("svm") or not descriptor.bits(13)), "its size is unknown")
    first = OWORD // DWORD * (size == _IN_SECOND_OWORD and unit == OWORD)
    places = range(first, first + _OWORDS[size] * unit // DWORD)
    registers = descriptor.registers(places.stop * DWORD)

    def place(send: Send) -> dict[str, Value]:
        if stem.startswith("svm"):
            return {"address": send.header(0, types.I64)}
        return _place(send, "offset", send.header(2), 1 if stem.endswith("unaligned") else OWORD)

    def load(send: Send) -> None:
        send.receive(types.I32, places, lambda old: send.message(stem, old.type, **place(send)))

    def store(send: Send) -> None:
        send.message(stem, types.VOID, **place(send), values=send.sent(1, types.I32, places))

    return Plan(store, 1 + registers) if ".st" in stem else Plan(load, 1, registers)


def _block_by_address(descriptor: Descriptor, stem: str) -> Plan:
    kind = descriptor.bits(12, 11)
    require(kind in (_UNALIGNED, _ALIGNED, _DOUBLE_OWORDS), "its kind of block is unknown")
    require(kind != _UNALIGNED or stem == "svm.block.ld", "only a read of owords can be unaligned")
    return _block(descriptor, stem + ".unaligned" * (kind == _UNALIGNED), OWORD << (kind == _DOUBLE_OWORDS))


def _lanes(
    descriptor: Descriptor, stem: str, lanes: int, rows: int, slot: str = types.I32, **fixed: int
) -> Plan:
    """A gather or scatter. The data follows the offsets or addresses."""
    _has_header(descriptor, False)
    by_address, places = stem.startswith(("svm", "lsc")), descriptor.rows(rows, lanes, types.store_size(slot))
    first = descriptor.registers(lanes * (8 if by_address else DWORD))
    registers = descriptor.registers((places[-1] + 1) * types.store_size(slot))

    def operands(send: Send) -> dict[str, Value | int]:
        given: dict[str, Value | int] = {**fixed, "mask": send.emit.padded(send.mask, lanes)}
        if by_address:
            return given | {"address": send.sent(0, types.I64, range(lanes))}
        return given | _place(send, "offsets", send.sent(0, types.I32, range(lanes)))

    def load(send: Send) -> None:
        send.receive(slot, places, lambda old: send.message(stem, old.type, **operands(send), old=old))

    def store(send: Send) -> None:
        send.message(stem, types.VOID, **operands(send), values=send.sent(first, slot, places))

    return (
        Plan(store, first + registers)
        if "scatter" in stem or "store" in stem
        else Plan(load, first, registers)
    )


def _bytes(descriptor: Descriptor, stem: str) -> Plan:
    require(descriptor.bits(11, 10) < 3, "its size is unknown")
    return _lanes(
        descriptor, stem, max(descriptor.lanes, 8 << descriptor.bits(8)), 1, log2_size=descriptor.bits(11, 10)
    )


def _dwords(descriptor: Descriptor, stem: str) -> Plan:
    require(descriptor.bits(9), "its size is unknown")
    return _lanes(descriptor, stem, 8 << descriptor.bits(8), 1, log2_size=2)


def _by_addresses(descriptor: Descriptor, stem: str) -> Plan:
    """Of bytes that share a dword, or of up to eight dwords or qwords for each lane."""
    kind, log2_count = descriptor.bits(9, 8), descriptor.bits(11, 10)
    require(kind < 3 and (kind or log2_count < 3), "its size is unknown")
    lanes = max(descriptor.lanes, 8 << descriptor.bits(12))
    if kind == 0:
        return _lanes(descriptor, stem, lanes, 1, scale=1, size=_BYTES_IN_DWORD[log2_count], count=1)
    count = next(code for code, count in COUNTS.items() if count == 1 << log2_count)
    slot = types.integer(32 * kind)
    return _lanes(descriptor, stem, lanes, 1 << log2_count, slot, scale=1, size=2 + kind, count=count)


def _channels(descriptor: Descriptor, stem: str) -> Plan:
    """Here a set bit disables a channel."""
    channels, lanes = descriptor.bits(11, 8) ^ 0xF, {1: 16, 2: 8}.get(descriptor.bits(13, 12), 0)
    require(channels and lanes, "it has no channel, or an unknown number of lanes")
    return _lanes(descriptor, stem, lanes, channels.bit_count(), channels=channels)


def _atomic(descriptor: Descriptor, memory: str, *, of_floats: bool = False, of_words: bool = False) -> Plan:
    """A compare-and-swap has the expected values first."""
    _has_header(descriptor, False)
    code, lanes, by_address = descriptor.bits(11, 8), descriptor.lanes, memory == "stateless"
    names = _FLOAT_ATOMICS if of_floats else _ATOMICS
    require(code in names, f"atomic operation {code:#x} is unknown")
    is_long = code in _OF_DOUBLES if of_floats else by_address and not of_words and descriptor.bits(12)
    name, size = names[code], DWORD << is_long
    first, registers = (descriptor.row_registers(lanes, each) for each in (DWORD << by_address, size))
    count, slot = {"inc": 0, "dec": 0, "cmpxchg": 2, "fcmpxchg": 2}.get(name, 1), types.integer(8 * size)

    def update(send: Send, old: Value) -> Value:
        a, b = (send.sent(first + n * registers, slot, range(lanes)) if n < count else old for n in range(2))
        places = send.sent(0, types.I64 if by_address else types.I32, range(lanes))
        found = send.message(
            f"lsc.xatomic.{memory}",
            old.type,
            opcode=_LSC_OPCODES[name],
            scale=1,
            size=_BYTES_IN_DWORD[1] if of_words else size.bit_length(),
            count=1,
            **({"address": places} if by_address else _place(send, "address", places)),
            **{"a": a, "b": b, "old": old},
        )
        return (
            send.emit.select(send.mask, send.emit.sub(found, 1), old) if code == _GIVES_NEW_VALUE else found
        )

    require(descriptor.bits(13) == bool(descriptor.returned), "its length and its bit for a result disagree")
    last = descriptor.registers(lanes * size)  # an operand may end without the padding of its last row
    sent = (
        first + (count - 1) * registers + last
        if count
        else descriptor.registers(lanes * (DWORD << by_address))
    )
    plan = Plan(lambda send: send.receive(slot, range(lanes), partial(update, send)), sent, is_atomic=True)
    return plan._replace(returned=last * descriptor.bits(13), data_padding=registers - last)


def _media(descriptor: Descriptor, stem: str) -> Plan:
    _has_header(descriptor, True)
    require(not descriptor.bits(13, 8), "it has modifiers")

    def restate(send: Send) -> None:
        size = send.emit.add(send.emit.and_(send.header(2), 0x3F_003F), 0x1_0001)
        place = {"surface": _surface(send), "block_width": size, "x": send.header(0), "y": send.header(1)}
        if stem == "media.st":
            send.message(stem, types.VOID, **place, values=send.sent(1, types.I32, range(64)))
        else:
            dwords = range(descriptor.returned * descriptor.register_bytes // DWORD)
            send.receive(types.I32, dwords, lambda old: send.message(stem, old.type, **place))

    require(stem == "media.st" or descriptor.returned, "it returns nothing")
    return Plan(restate)


def _fence(descriptor: Descriptor, _: str) -> Plan:
    memory = SLM_FENCE if descriptor.bits(7, 0) == SLM_SURFACE else 0
    return Plan(
        lambda send: send.message("lsc.fence", memory=memory, scope=_GPU_SCOPE),
        1,
        ignored=0x8_3F00,
        is_fence=True,
    )


_TYPES: dict[tuple[int, int], tuple[Callable[[Descriptor, str], Plan], str]] = {
    (DATA_PORT_0, 0x0): (_block, "oword.ld"),
    (DATA_PORT_0, 0x1): (_block, "oword.ld.unaligned"),
    (DATA_PORT_0, 0x3): (_dwords, "gather.scaled"),
    (DATA_PORT_0, 0x4): (_bytes, "gather.scaled"),
    (DATA_PORT_0, 0x7): (_fence, ""),
    (DATA_PORT_0, 0x8): (_block, "oword.st"),
    (DATA_PORT_0, 0xB): (_dwords, "scatter.scaled"),
    (DATA_PORT_0, 0xC): (_bytes, "scatter.scaled"),
    (DATA_PORT_1, 0x1): (_channels, "gather4.scaled"),
    (DATA_PORT_1, 0x2): (_atomic, "bti"),
    (DATA_PORT_1, 0x3): (partial(_atomic, of_words=True), "bti"),
    (DATA_PORT_1, 0x4): (_media, "media.ld"),
    (DATA_PORT_1, 0x9): (_channels, "scatter4.scaled"),
    (DATA_PORT_1, 0xA): (_media, "media.st"),
    (DATA_PORT_1, 0x10): (_by_addresses, "lsc.load.merge.stateless"),
    (DATA_PORT_1, 0x11): (_channels, "svm.gather4.scaled"),
    (DATA_PORT_1, 0x12): (_atomic, "stateless"),
    (DATA_PORT_1, 0x13): (partial(_atomic, of_words=True), "stateless"),
    (DATA_PORT_1, 0x14): (_block_by_address, "svm.block.ld"),
    (DATA_PORT_1, 0x15): (_block_by_address, "svm.block.st"),
    (DATA_PORT_1, 0x19): (_channels, "svm.scatter4.scaled"),
    (DATA_PORT_1, 0x1A): (_by_addresses, "lsc.store.stateless"),
    (DATA_PORT_1, 0x1B): (partial(_atomic, of_floats=True), "bti"),
    (DATA_PORT_1, 0x1C): (partial(_atomic, of_floats=True, of_words=True), "bti"),
    (DATA_PORT_1, 0x1D): (partial(_atomic, of_floats=True), "stateless"),
    (DATA_PORT_1, 0x1E): (partial(_atomic, of_floats=True, of_words=True), "stateless"),
}


def goes_by_surface(descriptor: Descriptor) -> bool:
    stem = _TYPES.get((descriptor.unit, descriptor.bits(18, 14)), (None, ""))[1]
    return bool(stem) and not stem.startswith("svm") and not stem.endswith("stateless")


def block_read(descriptor: Descriptor) -> tuple[int, int]:
    """The unit of its offset and its size, in bytes."""
    type, size = descriptor.bits(18, 14), descriptor.bits(10, 8)
    is_block = descriptor.unit == DATA_PORT_0 and type < 2 and size in _OWORDS and size != _IN_SECOND_OWORD
    require(is_block and not descriptor.bits(13), _NO_ALLOCATION)
    return 1 if type else OWORD, _OWORDS[size] * OWORD


def recognise(descriptor: Descriptor) -> Plan:
    key = descriptor.unit, descriptor.bits(18, 14)
    require(key in _TYPES, f"type {key[1]:#x} is unknown")
    recognise_type, stem = _TYPES[key]
    return recognise_type(descriptor, stem)
