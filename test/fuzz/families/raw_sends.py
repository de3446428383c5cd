"""Messages whose descriptors and registers are put together by hand, as libraries do."""

import operator

from fuzz.drawing import family, remainder
from fuzz.elements import U32
from fuzz.families.values import assign
from fuzz.places import block_offset, lane_offsets, own_place
from fuzz.reference import known, require
from fuzz.tree import Expression, Statement, number

_LOAD, _STORE, _ADD, _COMPARE_AND_SWAP = 0x0, 0x4, 0xC, 0x12
_DATA_CODES = {1: 4, 2: 5, 4: 2, 8: 3}
_COUNT_CODES = {count: code for code, count in enumerate((1, 2, 3, 4, 8, 16, 32, 64))}


def register_bytes(draw):
    return 64 if draw.is_xe_hpc else 32


class _Message:
    """An LSC message with `count` elements for each of its lanes. With no lanes, it is a block."""

    def __init__(self, draw, counts):
        self.place = own_place(draw, draw.pick(*[space for space in draw.spaces if space != "buffer"]))
        self.element, self.register = draw.integer(), register_bytes(draw)
        self.slot_bytes = max(4, self.element.size)
        is_whole = self.element.size >= 4
        self.is_block = is_whole and len(counts) > 1 and draw.chance(0.3)
        self.lanes = 1 if self.is_block else draw.pick(1, 4, 8, 16, self.register // 2)
        self.count = draw.pick(4, 8, 16) if self.is_block else draw.pick(*counts) if is_whole else 1
        self.length = self.lanes * self.count
        self.row = self.length if self.is_block else self.lanes
        self.registers = self.length // self.row * self.row_registers(self.row, self.slot_bytes)

    def row_registers(self, lanes, slot_bytes):
        """The back end gives a row of lanes at least as many as a register has dwords."""
        return -(-max(lanes, 1 if self.is_block else self.register // 4) * slot_bytes // self.register)

    def offsets(self, draw, *, distinct):
        size = self.count * self.element.size
        if self.length > 64 or self.registers > 8 or (draw.is_crowd and self.length > 8):
            return None
        return lane_offsets(draw, self.place, self.lanes, size, distinct=distinct)

    def rows(self, values):
        pitch = self.row_registers(self.row, self.slot_bytes) * self.register
        return f"in_rows<u{8 * self.slot_bytes}, {self.row}, {pitch}>({values})"

    def call(self, opcode, *, old=None, data=None, operands=1):
        """C++, with the offsets as $0 and the mask as $1."""
        is_global, start = self.place.is_pointer, self.place.start_text
        address, base = ("u64", f"u64(usm + {start})") if is_global else ("u32", f"(slm_start + {start})")
        sent = self.row_registers(self.lanes, 8 if is_global else 4)
        addresses = (
            f"in_rows<{address}, {self.lanes}, {sent * self.register}>(convert<{address}>($0) + {base})"
        )
        descriptor = (3 if is_global else 2) << 7 | _DATA_CODES[self.element.size] << 9
        descriptor |= _COUNT_CODES[self.count] << 12 | self.is_block << 15
        descriptor |= (self.registers if old else 0) << 20 | sent << 25
        payloads = [old and self.rows(old), addresses, data and self.rows(data)]
        lengths = [sent, data and operands * self.registers, old and self.registers]
        target = ["0u", f"{descriptor:#x}u + {opcode}", str(self.lanes.bit_length() - 1), hex(14 + is_global)]
        arguments = ", ".join(map(str, filter(None, [*payloads, *target, *lengths])))
        call = f"xs::raw_send{'s' * bool(data)}({arguments}, 0, 0, $1)"
        return f"from_rows<{self.element}, {self.length}, {self.row}>({call})" if old else call


@family("access", 2)
def raw_load(draw):
    message = _Message(draw, (1, 1, 2, 3, 4))
    element, lanes = message.element, message.lanes
    if not (offsets := message.offsets(draw, distinct=False)):
        return None
    target = draw.variable(element, message.length)

    def compute(item, starts, mask, old):
        result = list(old)
        for lane, enabled in enumerate(known(mask)):
            if enabled:
                result[lane::lanes] = message.place.read(item, starts[lane], element, message.count)
        return result

    operands = offsets, draw.mask(lanes), target.read()
    return assign(
        target, Expression(element, message.length, message.call(_LOAD, old="$2"), operands, compute)
    )


@family("access", 2)
def raw_store(draw):
    message = _Message(draw, (1, 1, 2, 3, 4))
    element, lanes = message.element, message.lanes
    if draw.kernel.anonymous or not (offsets := message.offsets(draw, distinct=True)):
        return None

    def perform(item, starts, mask, values):
        enabled = [lane for lane, bit in enumerate(known(mask)) if bit]
        for lane in enabled:
            message.place.write(item, starts[lane], element, values[lane::lanes])
        written = {starts[lane] + n * element.size for lane in enabled for n in range(message.count)}
        require(len(written) == len(enabled) * message.count)

    operands = offsets, draw.mask(lanes), draw.leaf(element, message.length)
    return Statement(f"{message.call(_STORE, data='$2')};", operands, perform)


@family("access", 1)
def raw_atomic(draw):
    """Whether it adds or subtracts may be known only at run time."""
    message = _Message(draw, (1,))
    element, lanes = message.element, message.lanes
    if draw.kernel.anonymous or element.size == 1 or not (offsets := message.offsets(draw, distinct=True)):
        return None
    if element.size == 8 and message.place.space == "slm" and not draw.is_xe_hpc:
        return None
    target, swaps = draw.variable(element, lanes), draw.chance(0.3)

    def perform(item, starts, mask, operands, subtracts):
        enabled, olds = [lane for lane, bit in enumerate(known(mask)) if bit], list(item.values[target])
        require(len({starts[lane] for lane in enabled}) == len(enabled) and subtracts[0] in (0, 1))
        for lane in enabled:
            (old,) = olds[lane : lane + 1] = message.place.read(item, starts[lane], element)
            known([old, *operands[lane::lanes]])
            if swaps:
                new = operands[lanes + lane] if old == operands[lane] else old
            else:
                new = element.bits((operator.sub if subtracts[0] else operator.add)(old, operands[lane]))
            message.place.write(item, starts[lane], element, [new])
        item.values[target] = olds

    opcode = _COMPARE_AND_SWAP if swaps else f"{_ADD} + $3"
    call = message.call(opcode, old=str(target), data="$2", operands=1 + swaps)
    choice = remainder(draw.scalar(), 2) if draw.chance(0.4) else number(draw.below(2))
    operands = offsets, draw.mask(lanes), draw.leaf(element, lanes * (1 + swaps)), choice
    return Statement(f"{target} = {call};", operands, perform, target)


@family("access", 1)
def raw_legacy_block(draw):
    """Owords by address, through data port 1. A store's data follows its header in one operand."""
    if draw.kernel.device not in ("dg2", "pvc") or draw.is_crowd:
        return None
    place, owords, register = own_place(draw, "usm"), draw.pick(2, 4, 8), register_bytes(draw)
    length, registers = 4 * owords, -(-16 * owords // register)
    reads = draw.kernel.anonymous or draw.chance(0.5)
    alignment = draw.pick(4, 16) if reads else 16
    offset, target = block_offset(draw, place, 16 * owords, alignment), draw.variable(U32, length)
    header = f"bits_as<u32>(simd<u64, {register // 8}>(u64(usm + {place.start_text} + $0)))"
    descriptor = 0xFF | owords.bit_length() << 8 | (alignment == 4) << 11 | 1 << 19
    if reads:
        descriptor |= 0x14 << 14 | registers << 20 | 1 << 25
        old = f"in_rows<u32, {length}, {register}>({target})"
        call = f"xs::raw_send({old}, {header}, 0u, {descriptor:#x}u, 0, 0xc, 1, {registers})"
        loaded = Expression(
            U32,
            length,
            f"from_rows<u32, {length}, {length}>({call})",
            (offset,),
            lambda item, at: place.read(item, at[0], U32, length, alignment),
        )
        return assign(target, loaded)
    descriptor |= 0x15 << 14 | (1 + registers) << 25
    payload = (
        f"simd<u32, {(1 + registers) * register // 4}> all = 0; all.select<{register // 4}, 1>(0) = {header};"
    )
    payload += f" all.select<{length}, 1>({register // 4}) = $1;"
    template = f"{{ {payload} xs::raw_send(all, 0u, {descriptor:#x}u, 0, 0xc, {1 + registers}); }}"
    return Statement(
        template, (offset, target.read()), lambda item, at, x: place.write(item, at[0], U32, x, 16)
    )
