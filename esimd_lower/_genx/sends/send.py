"""A raw send's descriptor and its registers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from esimd_lower._genx.decoders.call import Call
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import DWORD
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.values import constant, i32

GATEWAY, DATA_PORT_0, DATA_PORT_1, SLM_UNIT, GLOBAL_UNIT = 0x3, 0xA, 0xC, 0xE, 0xF
_SLM_REACH = 1 << 24  # bytes
_MOST_RETURNED = 31  # which also stands for 32


class Descriptor(NamedTuple):
    """All that decides which message a send is."""

    unit: int
    number: int
    lanes: int
    register_bytes: int
    has_offsets: bool = True
    """Whether the extended descriptor of an LSC message holds an offset, as it does from Xe2 on."""

    def bits(self, high: int, low: int | None = None) -> int:
        low = high if low is None else low
        return self.number >> low & (1 << high - low + 1) - 1

    @property
    def returned(self) -> int:
        """In registers."""
        return self.bits(24, 20) + (self.bits(24, 20) == _MOST_RETURNED)

    def registers(self, size: int) -> int:
        return -(-size // self.register_bytes)

    def row_registers(self, lanes: int, slot_bytes: int) -> int:
        """A row has room for at least as many lanes as a register has dwords (lscMinExecSize in IGC)."""
        return self.registers(max(lanes, self.register_bytes // DWORD) * slot_bytes)

    def rows(self, count: int, lanes: int, slot_bytes: int) -> list[int]:
        """The slots of `count` rows of lanes, of which each starts a new register."""
        pitch = self.row_registers(lanes, slot_bytes) * self.register_bytes // slot_bytes
        return [row * pitch + lane for row in range(count) for lane in range(lanes)]


class Send:
    """Emits the named messages, and gathers their results."""

    def __init__(self, emit: Emitter, call: Call, descriptor: Descriptor, mask: Value) -> None:
        self.emit, self.call, self.descriptor, self.mask = emit, call, descriptor, mask
        self.result = call.named.get("old")
        self.messages: dict[Instruction, bool] = {}
        """With whether each takes the mask itself."""

    def field(self, operand: str, high: int, low: int, *, signed: bool = False) -> Value:
        """Some bits of the descriptor or the extended one, which may be known only at run time."""
        value, spare = self.call[operand], 31 - high
        if value.unsigned is None:
            return self.emit.binary("ashr" if signed else "lshr", self.emit.shl(value, spare), spare + low)
        on_top = i32(value.unsigned << spare)
        return i32(((on_top.integer if signed else on_top.unsigned) or 0) >> spare + low)

    def offset(self, high: int, low: int) -> Value:
        """What these bits of the extended descriptor add to an address."""
        if not self.descriptor.has_offsets:
            return i32(0)
        return self.field("extended_descriptor", high, low, signed=True)

    def slots(self, register: Value, element: str, places: Sequence[int]) -> Value:
        """Those beyond the operand's end are zero."""
        emit, size = self.emit, types.store_size(element)
        if register.size % size:
            register = emit.padded(emit.view(register, types.I8), types.round_up(register.size, size))
        whole = emit.view(register, element)
        return (
            whole
            if list(places) == list(range(whole.lanes))
            else emit.shuffle(whole, (min(n, whole.lanes) for n in places))
        )

    def sent(self, register: int, element: str, places: Sequence[int]) -> Value:
        """From this register of the payload on. The second operand follows the first."""
        first = self.call.number("a_registers") if "b" in self.call.named else register + 1
        operand, register = (
            (self.call["a"], register) if register < first else (self.call["b"], register - first)
        )
        start = register * self.descriptor.register_bytes // types.store_size(element)
        return self.slots(operand, element, [start + place for place in places])

    def in_slm(self, offsets: Value, unit: int = 1) -> Value:
        """The high bits do not count. The back end sets one, so that no pointer into SLM is null."""
        return self.emit.and_(offsets, _SLM_REACH // unit - 1)

    def header(self, index: int, element: str = types.I32) -> Value:
        return self.emit.lane(self.sent(0, element, [index]), 0)

    def message(self, stem: str, result: str = types.VOID, **operands: Value | int) -> Value:
        """Operands that are not given are zero, but for the mask."""
        intrinsic, given = GENX[stem], {"mask": self.mask, **operands}
        values = [
            item
            if isinstance(item := given.get(name, 0), Value)
            else constant(type if type in types.NUMBERS else types.I32, item)
            for name, type in intrinsic.operands.items()
        ]
        value = intrinsic.call(self.emit, result, *values)
        self.messages[self.emit.emitted[-1]] = "mask" in intrinsic.operands and "fence" not in stem
        return value

    def receive(self, element: str, places: Sequence[int], load: Callable[[Value], Value]) -> None:
        """`load` is given what these slots of the result held, and gives what they hold now."""
        emit, old = self.emit, self.result
        new = load(self.slots(old or constant(element, 0), element, places))
        if old and self.descriptor.returned:
            count = -(-old.size // types.store_size(element))
            if list(places) != list(range(count)):
                numbers, width = {place: n for n, place in enumerate(places)}, max(count, new.lanes)
                chosen = (width + numbers[slot] if slot in numbers else slot for slot in range(count))
                new = emit.shuffle(self.slots(old, element, range(width)), chosen, emit.padded(new, width))
            self.result = emit.bitcast(self.slots(new, old.element, range(old.lanes)), old.type)


class Plan(NamedTuple):
    """A message that has been recognised."""

    restate: Callable[[Send], object]
    sent: int = 0
    """The registers that it needs to send, and to get back. Zero if the descriptor does not tell."""
    returned: int = 0
    addresses: int = 0
    """Of those that it sends."""
    address_padding: int = 0
    """The registers after the last address that belong to its row. An operand may end without them."""
    data_padding: int = 0
    """The same after the last row of data."""
    address_bytes: int = 0
    """Those at the start of its first operand that count. Zero if that is not known."""
    data_bytes: int = 0
    """The same for its data and for its result, if the slots have no gaps."""
    fills_result: bool = False
    """Whether it writes all the registers that it states."""
    is_fence: bool = False
    is_atomic: bool = False
    ignored: int = 0
    """Bits of the descriptor that other messages need, and this one does not."""
    is_likely: bool = True
    """False if its lanes or operands are not what such a message usually has."""
