"""From one kernel of a binary to a function of GenX IR, which runs one hardware thread."""

import collections
from collections.abc import Callable
from dataclasses import dataclass

from esimd_lower._errors import LoweringError, require
from esimd_lower._genx.devices import Device
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Module, Parameter, TypeMismatchError, types
from esimd_lower._ir.reader import empty_module
from esimd_lower._ir.source import Frame, add_location, user_frame
from esimd_lower._ir.values import NULL, constant, i32, i64
from esimd_lower._native.abi import ArgumentKind, Trap
from esimd_lower._semantics import work_items
from esimd_lower._xe import hooks
from esimd_lower._xe.arithmetic import compute
from esimd_lower._xe.branches import Branches, Way
from esimd_lower._xe.constants import Constants
from esimd_lower._xe.data import define_variables
from esimd_lower._xe.flow import BRANCHES, Block, Flow
from esimd_lower._xe.instructions import Instruction
from esimd_lower._xe.interface import Parameters, is_simt
from esimd_lower._xe.layout import Layout, runs_in, union
from esimd_lower._xe.lines import frames_at
from esimd_lower._xe.messages import Message, Traffic
from esimd_lower._xe.payload import PRINT_BYTES, Payload
from esimd_lower._xe.polling import Summary, mark_polling_loops
from esimd_lower._xe.program import Program
from esimd_lower._xe.registers import Registers
from esimd_lower._xe.thread import Thread
from esimd_lower._xe.zebin import Kernel, Zebin

UNWRITTEN = 0xCD
"""Each byte of a register that nothing has written."""

_EXCEPTION = 1 << 29  # in cr0.1
_WITHOUT_EFFECT = ("nop", "sync.nop", "sync.allrd", "sync.allwr", "sync.flush", "sync.fence")


@dataclass
class _Lifted:
    thread: Thread
    label: str
    summary: Summary
    way: Way | None = None
    """None if the thread ends here."""


def lift(
    binary: Zebin, kernel: Kernel, device: Device, parameters: Parameters, counts: bool = False
) -> Module:
    """The function has the kernel's name. With `counts`, it says what it executes."""
    module = empty_module()
    _Lifter(module, binary, kernel, device, parameters, counts).run()
    return module


def _parameter(kind: ArgumentKind, size: int) -> Parameter:
    if kind is ArgumentKind.VALUE:
        return Parameter(types.POINTER, [f"byval({types.array(size, types.I8)})"], "")
    return Parameter(types.pointer(types.LOCAL if kind is ArgumentKind.LOCAL else types.GLOBAL), [], "")


class _Lifter:
    def __init__(
        self,
        module: Module,
        binary: Zebin,
        kernel: Kernel,
        device: Device,
        parameters: Parameters,
        counts: bool,
    ) -> None:
        self._binary, self._kernel, self._device, self._counts = binary, kernel, device, counts
        self._layout = Layout(device.register_bytes, kernel.setting("grf_count"))
        self._payload = payload = Payload(binary, kernel, parameters, self._layout)
        offsets = payload.implicit_bytes, payload.shared_bytes - payload.implicit_bytes
        self._program = Program(binary, kernel, device, offsets)
        self._flow = Flow(self._program, self._layout, payload.known, is_simt(kernel))
        self._branches = Branches(self._flow, self._layout)
        listing = module.listing
        define_variables(listing, binary)
        listed = (_parameter(*item) for item in parameters)
        self._function = listing.define(kernel.name, types.VOID, listed, qualifiers="spir_kernel")
        self._function.set_attribute("VCSLMSize", kernel.setting("slm_size"))
        width = listing.metadata.add(kernel.setting("simd_size"))
        self._function.header.attachments["intel_reqd_sub_group_size"] = width
        located = [
            item.address
            for block in self._flow.blocks.values()
            for item in block.instructions
            if counts or item.is_send or item.function == "bar" or _raises_exception(item)
        ]
        self._frames = dict(zip(located, map(tuple, frames_at(binary, located)), strict=True))
        self._locations: dict[tuple[Frame, ...], str] = {}

    def run(self) -> None:
        emit = Emitter(at_end=self._function.blocks[0])
        self._memory = emit.scratch(self._layout.size)
        if is_simt(self._kernel):  # the first work-item of each thread runs it for all
            first, others = map(self._function.add_block, ("first", "others"))
            emit.branch_if(
                emit.compare(work_items.number_in_sub_group(emit, types.I32), "==", 0),
                first.label,
                others.label,
            )
            Emitter(at_end=others).ret()
            emit.block = first
        lifted = {
            address: self._lift(self._flow.blocks[address])
            for address in sorted(self._flow.blocks, key=self._order)
        }
        live = self._live_cells(lifted)
        for start, end in runs_in(live[self._program.entry], gap=self._layout.register_bytes):
            emit.clear_bytes(emit.offset(self._memory, start), i64(end - start), UNWRITTEN)
        emit.branch(lifted[self._program.entry].label)
        for address, item in lifted.items():
            successors = self._flow.blocks[address].successors
            item.thread.registers.store(union(live[following] for following in successors))
            self._leave(item, {following: lifted[following].label for following in successors})
        mark_polling_loops(self._memory, {address: item.summary for address, item in lifted.items()}, live)

    def _order(self, address: int) -> tuple[bool, int]:
        """The entry sets aside the memory that other blocks use."""
        return address != self._program.entry, address

    def _lift(self, block: Block) -> _Lifted:
        emit = Emitter(at_end=self._function.add_block(f"at{block.address - self._program.entry}"))
        registers, traffic = Registers(emit, self._layout, self._memory), Traffic()
        thread = Thread(registers, Constants(self._layout, block.known), self._binary)
        lifted = _Lifted(thread, emit.block.label, Summary(emit.block, block, registers, traffic))
        if block.address == self._program.entry:
            others = (item.successors for item in self._flow.blocks.values())
            require(
                all(block.address not in item for item in others), "its machine code jumps back to its start"
            )
            self._payload.fill(registers)
            self._branches.start(thread)
        if block.address in block.parked:
            self._branches.wake(thread, block.address)
        if self._counts:
            self._count(emit, block)
        for thread.instruction in block.instructions:
            thread.is_masked = self._flow.is_masked(block, thread.instruction)
            registers.saw_loaded = False
            try:
                lifted.way = self._lift_instruction(thread, block, lifted.summary)
            except (LoweringError, TypeMismatchError) as error:
                raise self._refusal(thread.instruction, error) from None
            thread.constants.step(thread.instruction, thread.is_masked)
        return lifted

    def _lift_instruction(self, thread: Thread, block: Block, summary: Summary) -> Way | None:
        emit, instruction = thread.emit, thread.instruction
        if instruction.opcode in BRANCHES:
            way = self._branches.way_out(thread, block)
            summary.branches_on_load = thread.registers.saw_loaded
            return way
        if instruction.opcode == "illegal":
            self._trap(emit, instruction, Trap.ILLEGAL_INSTRUCTION)
            return None
        if instruction.is_send:
            if not (instruction.ends_thread and instruction.function in ("gtwy", "ts")):
                self._at(
                    emit, instruction, Message(thread, self._payload, self._device, summary.traffic).send
                )
                summary.location = self._location(self._frames[instruction.address]) or summary.location
        elif str(instruction) == "sync.bar":
            self._at(emit, instruction, lambda: self._wait(thread))
        elif _raises_exception(instruction):
            self._trap(emit, instruction, Trap.EXCEPTION)
        elif str(instruction) not in _WITHOUT_EFFECT and not self._is_decoy(instruction):
            columns = self._device.dpas_columns
            is_dpas = instruction.opcode.startswith("dpas")
            require(
                not is_dpas or instruction.lanes == columns,
                f"DPAS on {self._device.name} has {columns} columns",
            )
            compute(thread)
        return None if instruction.ends_thread else Way(instruction.following)

    def _is_decoy(self, instruction: Instruction) -> bool:
        """On dg2 the back end starts a chain of DPAS with one that only flushes a buffer. The next overwrites
        its result, and reads its own operands before that has arrived (createADummyDpasRSWAInst in IGC)."""
        if not instruction.opcode.startswith("dpas") or "Atomic" not in instruction.options:
            return False
        (c, b, a), following = instruction.sources, self._program.instructions[instruction.following]
        return c.file == "null" and a.number == b.number and following.result == instruction.result

    def _wait(self, thread: Thread) -> None:
        emit, source = thread.emit, thread.instruction.sources[0]
        if source.file == "null" or (source.file == "immediate" and not source.number):
            signal = next((item for item in reversed(emit.emitted) if item.stem in GENX), None)
            if signal and signal.stem == "sbarrier" and not signal.erased and signal.operands[0].integer:
                signal.erase()  # nothing that another thread could see lies between the two
                GENX["barrier"].call(emit, types.VOID)
            else:
                GENX["sbarrier"].call(emit, types.VOID, constant(types.I8, 0))
        else:
            id = emit.and_(emit.resize(thread.read(source), 8), 31)
            GENX["nbarrier"].call(emit, types.VOID, constant(types.I8, 0), id, constant(types.I8, 0))

    def _print(self, emit: Emitter) -> None:
        if buffer := self._payload.buffer("printf_buffer"):
            emit.call(hooks.PRINT, types.VOID, buffer, i32(PRINT_BYTES))

    def _trap(self, emit: Emitter, instruction: Instruction, trap: Trap) -> None:
        self._print(emit)
        buffer = self._payload.buffer("assert_buffer") or NULL
        self._at(emit, instruction, lambda: emit.call(hooks.TRAP, types.VOID, i32(trap), buffer))

    def _at(self, emit: Emitter, instruction: Instruction, build: Callable[[], object]) -> None:
        """The calls that `build` emits get the instruction's line."""
        done = len(emit.emitted)
        build()
        if location := self._location(self._frames.get(instruction.address, ())):
            for item in emit.emitted[done:]:
                if (item.stem in GENX or item.callee == hooks.TRAP) and not item.debug:
                    item.place_at(location)

    def _location(self, chain: tuple[Frame, ...]) -> str | None:
        if chain and chain not in self._locations:
            self._locations[chain] = add_location(self._function.listing.metadata, chain)
        return self._locations.get(chain)

    def _count(self, emit: Emitter, block: Block) -> None:
        by_line: dict[Frame | None, list[Instruction]] = collections.defaultdict(list)
        chains = (self._frames[item.address] for item in block.instructions)
        own = [next((frame for frame in chain if not frame.in_library), None) for chain in chains]
        # What the back end adds has no line. Unless it starts or ends the thread, it joins its neighbour.
        is_inside = (
            block.instructions[0].address != self._program.entry and not block.instructions[-1].ends_thread
        )
        last = next(filter(None, own), None) if is_inside else None
        for number, (item, frame) in enumerate(zip(block.instructions, own, strict=True)):
            last = frame or (last if is_inside or any(own[number:]) else None)
            by_line[last].append(item)
        for frame, items in by_line.items():
            emit.call(hooks.EXECUTED, types.VOID, i32(len(items)), i32(sum(item.is_send for item in items)))
            if frame:
                emit.emitted[-1].place_at(self._location((frame,)) or "")

    def _refusal(self, instruction: Instruction, error: Exception) -> LoweringError:
        frame = user_frame(frames_at(self._binary, [instruction.address])[0])
        place = f"byte {instruction.address - self._program.entry} of its machine code"
        return LoweringError(
            f"the CPU cannot run '{instruction}' at {place}: {error.args[0]}", location=frame and str(frame)
        )

    def _live_cells(self, lifted: dict[int, _Lifted]) -> dict[int, int]:
        """For each block, those that it or a later one may read before any writes them."""
        live, has_changed = dict.fromkeys(lifted, 0), True
        while has_changed:
            has_changed = False
            for address in reversed(lifted):
                registers = lifted[address].thread.registers
                later = union(live[following] for following in self._flow.blocks[address].successors)
                cells = registers.needed | later & ~registers.written
                has_changed |= cells != live[address]
                live[address] = cells
        return live

    def _leave(self, lifted: _Lifted, labels: dict[int, str]) -> None:
        emit, way = lifted.thread.emit, lifted.way
        if way is None:
            self._print(emit)
            return emit.ret()
        if isinstance(way.target, int):
            if way.condition:
                return emit.branch_if(way.condition, labels[way.target], labels[way.otherwise])
            return emit.branch(labels[way.target])
        lost = Emitter(at_end=self._function.add_block("lost"))
        self._trap(lost, lifted.thread.instruction, Trap.WILD_JUMP)
        lost.ret()
        target = emit.select(way.condition, way.target, way.otherwise) if way.condition else way.target
        emit.switch(target, labels, lost.block.label)


def _raises_exception(instruction: Instruction) -> bool:
    result, last = instruction.result, instruction.sources[-1:]
    is_setting = instruction.opcode == "or" and result and (result.file, result.element) == ("cr", 1)
    return bool(is_setting and last[0].file == "immediate" and last[0].number & _EXCEPTION)
