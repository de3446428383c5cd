"""What the driver and the dispatcher give a thread: its first registers, its arguments and its own memory.

A kernel loads its arguments by itself, from a block that starts with the cross-thread data. The ids of each
thread of the group follow. Here a thread sees only its own, wherever it looks for them.
"""

from collections.abc import Sequence
from typing import Any

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.integers import Bits
from esimd_lower._ir.values import constant, i32, i64, integers, zero
from esimd_lower._native.abi import ArgumentKind
from esimd_lower._semantics import state, work_items
from esimd_lower._xe.constants import THREAD_COUNT
from esimd_lower._xe.data import base_address, untraced
from esimd_lower._xe.interface import Parameters, is_simt
from esimd_lower._xe.layout import Cells, Layout
from esimd_lower._xe.registers import Registers, lanes_of
from esimd_lower._xe.zebin import Kernel, Zebin

HANDLE_SHIFT = 6
"""A bindless surface is named by the offset of its state, of 64 bytes. Ours has its argument's position."""
BASES = {"const_base": 0xF0, "global_base": 0xF1}
"""The program's data can be reached as two more arguments, which get these positions."""
LONGEST_MESSAGE = 2 << 10
PRINT_BYTES, _ASSERTION_BYTES = 1 << 18, 1 << 14
"""For each thread."""

_PADDING = 32  # of the cross-thread data
_SIZES = {
    "local_size": "WorkgroupSize",
    "enqueued_local_size": "WorkgroupSize",
    "group_count": "NumWorkgroups",
}
_SIZES |= {"global_size": "GlobalSize", "global_id_offset": "GlobalOffset"}
_IMPLICIT_BYTES = 128  # ImplicitArgsV0 in the driver, which functions read in place of the payload
_THREAD_NUMBER, _THREAD_COUNT = 8, 11  # bytes of r0


class Payload:
    def __init__(self, binary: Zebin, kernel: Kernel, parameters: Parameters, layout: Layout) -> None:
        self.binary, self.kernel, self.parameters, self._layout = binary, kernel, parameters, layout
        self._entries = kernel.entries("payload_arguments")
        self.bases = [item for item in self._entries if item["arg_type"] in BASES]
        self._inline = kernel.setting("inline_data_payload_size")
        """So much of the cross-thread data arrives in r1, and is not in the block."""
        end = max((item["offset"] + item["size"] for item in self._entries), default=0)
        crossing = max(types.round_up(end, _PADDING), self._inline)
        has_pointer = any(item["arg_type"] == "implicit_arg_buffer" for item in self._entries)
        self.implicit_bytes = _IMPLICIT_BYTES * (kernel.setting("require_iab") and not has_pointer)
        self.shared_bytes = self.implicit_bytes + crossing - self._inline
        ids = sum(item["size"] for item in kernel.entries("per_thread_payload_arguments"))
        self.thread_bytes = types.round_up(ids, layout.register_bytes)
        layout.reserve(self._inline)
        self.block = range(layout.size, layout.size + self.shared_bytes + self.thread_bytes)
        layout.reserve(len(self.block) + LONGEST_MESSAGE)
        self._memories: dict[str, Value] = {}

    @property
    def known(self) -> dict[int, Bits]:
        """The block and the scratch surface are at offset zero, and cr0 asks for nothing."""
        control = self._layout.control.start
        zeros = (*range(4), *range(20, 24), *range(control, control + 4))
        return dict.fromkeys(zeros, (0xFF, 0)) | {_THREAD_COUNT: THREAD_COUNT}

    def memory(self, emit: Emitter, name: str, size: int) -> Value:
        if name not in self._memories:
            self._memories[name] = emit.scratch(size)
        return self._memories[name]

    def buffer(self, name: str) -> Value | None:
        """`printf_buffer` or `assert_buffer`, if the kernel has it."""
        return self._memories.get(name)

    def address_of(self, emit: Emitter, position: int) -> Value:
        """Of the argument, if it is a pointer."""
        kind, given = self.parameters[position][0], emit.function.parameters[position].value
        return zero(types.I64) if kind in (ArgumentKind.VALUE, ArgumentKind.IMAGE) else untraced(emit, given)

    def thread_number(self, emit: Emitter) -> Value:
        return emit.udiv(work_items.local_number(emit, types.I32), self.kernel.setting("simd_size"))

    def fill(self, registers: Registers) -> None:
        emit, layout, width = registers.emit, self._layout, self.kernel.setting("simd_size")
        number, size = self.thread_number(emit), work_items.group_size(emit, types.I32)
        groups = [emit.resize(state.builtin(emit, "WorkgroupId", dimension), 32) for dimension in range(3)]
        threads = emit.udiv(emit.add(size, width - 1), width)
        mask = i32(-1)
        if is_simt(self.kernel):
            lanes = emit.extreme("<", emit.sub(size, emit.mul(number, width)), width)
            mask = emit.lshr(mask, emit.sub(i32(32), lanes))
        _clear(registers, 0, layout.register_bytes)
        for name in ("cr", "sr", "msg"):  # all threads count as the first, since each has its own memory
            _clear(registers, layout.starts[name], 16)
        dwords = {
            4: groups[0],
            _THREAD_NUMBER: emit.or_(number, emit.shl(threads, 24)),
            24: groups[1],
            28: groups[2],
        }
        dwords |= dict.fromkeys(
            (layout.execution_mask.start, layout.dispatch_mask.start, layout.dispatch_mask.start + 4), mask
        )
        for start, value in dwords.items():
            _put(registers, start, value)
        self._fill_arguments(registers)
        for item in self.kernel.entries("per_thread_payload_arguments"):
            self._fill_ids(registers, item, emit.mul(number, width))

    def _fill_arguments(self, registers: Registers) -> None:
        _clear(registers, self.block.start, len(self.block))
        crossing = self.block.start + self.implicit_bytes - self._inline
        _clear(registers, crossing, self._inline)
        for item in self._entries:
            if item["size"] and (value := self._argument(registers.emit, item)):
                _put(registers, crossing + item["offset"], _cut(registers.emit, value, item["size"]))
        if self._inline:
            _put(
                registers, self._layout.register_bytes, registers.read(Cells.row(crossing, self._inline // 4))
            )
        if self.implicit_bytes:
            _put(registers, self.block.start, self._implicit_arguments(registers.emit))

    def _argument(self, emit: Emitter, item: dict[str, Any]) -> Value | None:
        kind, position, mode = item["arg_type"], item.get("arg_index", 0), item.get("addrmode")
        if kind == "arg_byvalue":
            return self._value(emit, position, max(item.get("source_offset", 0), 0), item["size"])
        if kind == "arg_bypointer" and mode == "bindless":
            return i32(position << HANDLE_SHIFT)
        if kind in ("arg_bypointer", "buffer_address"):
            return None if mode == "stateful" else self.address_of(emit, position)
        if kind in BASES:
            is_handle = mode == "bindless"
            return i32(BASES[kind] << HANDLE_SHIFT) if is_handle else base_address(emit, self.binary, kind)
        if kind in _SIZES:
            return _joined(emit, [emit.resize(size, 32) for size in _sizes(emit, _SIZES[kind])])
        if kind == "work_dimensions":
            return state.of_launch(emit, "dimensions")
        if kind == "private_base_stateless":
            return untraced(emit, self.memory(emit, kind, self.kernel.memory_bytes("global") or 1))
        if kind in ("printf_buffer", "assert_buffer"):
            return self._buffer_address(emit, kind)
        if kind == "implicit_arg_buffer":
            return untraced(emit, emit.spill(self._implicit_arguments(emit)))
        if kind != "buffer_offset":  # from a surface's start to its pointer, which is nothing here
            raise LoweringError(
                f"its binary wants the argument '{kind}' from the driver, which is unknown here"
            )
        return None

    def _value(self, emit: Emitter, position: int, start: int, size: int) -> Value | None:
        kind, given = self.parameters[position]
        if kind is not ArgumentKind.VALUE:  # the back end took a pointer for a number
            return self.address_of(emit, position)
        size = min(size, given - start)
        type = types.vector(size // 4, types.I32) if size % 4 == 0 else types.vector(size, types.I8)
        return (
            emit.read(emit.offset(emit.function.parameters[position].value, start), type)
            if size > 0
            else None
        )

    def _buffer_address(self, emit: Emitter, kind: str) -> Value:
        """The dword that says where the next record goes is the first, or comes after a size and flags."""
        is_for_printf = kind == "printf_buffer"
        memory = self.memory(emit, kind, PRINT_BYTES if is_for_printf else _ASSERTION_BYTES)
        emit.write(
            memory,
            integers(types.I32, [4, PRINT_BYTES] if is_for_printf else [_ASSERTION_BYTES, 0, 12, 0, 0]),
        )
        return untraced(emit, memory)

    def _implicit_arguments(self, emit: Emitter) -> Value:
        def buffer(kind: str, setting: str) -> Value:
            return self._buffer_address(emit, kind) if self.kernel.setting(setting) else i64(0)

        head = emit.or_(
            emit.shl(state.of_launch(emit, "dimensions"), 16), self.kernel.setting("simd_size") << 24
        )
        members = [
            emit.or_(head, _IMPLICIT_BYTES),
            *(emit.resize(size, 32) for size in _sizes(emit, "WorkgroupSize")),
            *_sizes(emit, "GlobalSize"),
            buffer("printf_buffer", "has_printf_calls"),
            *_sizes(emit, "GlobalOffset"),
            self._table_of_ids(emit),
            *(emit.resize(size, 32) for size in _sizes(emit, "NumWorkgroups")),
            i32(0),
            i64(0),
            buffer("assert_buffer", "require_assert_buffer"),
        ]
        return emit.padded(_joined(emit, members), _IMPLICIT_BYTES // 4)

    def _table_of_ids(self, emit: Emitter) -> Value:
        """It has those of all threads, but each looks only at its own."""
        number = self.thread_number(emit)
        ids = _joined(emit, self._id_rows(emit, emit.mul(number, self.kernel.setting("simd_size"))))
        step = ids.size if is_simt(self.kernel) else 6
        return emit.sub(untraced(emit, emit.spill(ids)), emit.resize(emit.mul(number, step), 64))

    def _id_rows(self, emit: Emitter, first: Value) -> list[Value]:
        """A row of words for each dimension, padded to whole registers. In ESIMD, just the three words."""
        if not is_simt(self.kernel):
            words = [emit.as_vector(emit.resize(id, 16)) for id in _sizes(emit, "LocalInvocationId")]
            return [emit.padded(emit.join(words), 4)]
        lanes = max(self.kernel.setting("simd_size"), self._layout.register_bytes // 2)
        sizes = [emit.resize(size, 32) for size in _sizes(emit, "WorkgroupSize")]
        ids = emit.call_helper(_local_ids, lanes, first, sizes[0], sizes[1])
        return [emit.shuffle(ids, range(n * lanes, (n + 1) * lanes)) for n in range(3)]

    def _fill_ids(self, registers: Registers, item: dict[str, Any], first: Value) -> None:
        if item["arg_type"] not in ("local_id", "packed_local_ids"):
            raise LoweringError(
                f"its binary wants '{item['arg_type']}' for each thread, which is unknown here"
            )
        start = self.block.start + self.shared_bytes + item["offset"]
        for row in self._id_rows(registers.emit, first):
            if start < self.block.stop:
                _put(registers, start, row)
            start += row.size


def _local_ids(emit: Emitter, lanes: int, first: Value, width: Value, height: Value) -> Value:
    """Floats divide such small numbers exactly enough, and unlike integers they do so in vectors."""

    def quotient(numbers: Value, divisor: Value) -> Value:
        left, right = (emit.cast("sitofp", item, types.F32) for item in (numbers, emit.splat(divisor, lanes)))
        return emit.cast("fptosi", emit.fdiv(left, right), types.I32)

    numbers = emit.add(emit.splat(first, lanes), integers(types.I32, range(lanes)))
    rows = quotient(numbers, width)
    z = quotient(rows, height)
    x, y = (
        emit.sub(a, emit.mul(b, emit.splat(size, lanes)))
        for a, b, size in ((numbers, rows, width), (rows, z, height))
    )
    return emit.resize(emit.join([x, y, z]), 16)


def _sizes(emit: Emitter, name: str) -> list[Value]:
    return [state.builtin(emit, name, dimension) for dimension in range(3)]


def _joined(emit: Emitter, members: Sequence[Value]) -> Value:
    return emit.join([emit.view(item, types.I32) for item in members])


def _cut(emit: Emitter, value: Value, size: int) -> Value:
    return value if value.size <= size else emit.padded(emit.view(value, types.I32), size // 4)


def _put(registers: Registers, start: int, value: Value) -> None:
    lanes = registers.emit.bitcast(value, lanes_of(value.lanes, value.element))
    registers.write(Cells.row(start, value.lanes, value.bits // 8), lanes)


def _clear(registers: Registers, start: int, size: int) -> None:
    if size:
        _put(registers, start, constant(lanes_of(size // 4, types.I32), 0))
