"""The instructions that end a block, and what they do to the execution mask."""

from collections.abc import Callable
from typing import NamedTuple

from esimd_lower._errors import require
from esimd_lower._ir import Value
from esimd_lower._ir.values import i32
from esimd_lower._xe.flow import CALLS, JOINS, SPLITS, Block, Flow
from esimd_lower._xe.layout import Cells, Layout
from esimd_lower._xe.thread import Thread


class Way(NamedTuple):
    """Where a block goes."""

    target: int | Value
    """An address. One that is computed is among the block's successors, or the thread is lost."""
    condition: Value | None = None
    otherwise: int = 0


class Branches:
    def __init__(self, flow: Flow, layout: Layout) -> None:
        self._flow = flow
        places = {address for block in flow.blocks.values() for address in block.parked}
        self._parked = {address: Cells.row(layout.reserve(4)) for address in sorted(places)}
        """The lanes that wait at each address."""
        self._calling = Cells.row(layout.reserve(4))
        """Those that have entered the current function. In a recursion, others may wait in it too."""

    def start(self, thread: Thread) -> None:
        for cells in self._parked.values():
            thread.registers.write(cells, i32(0))
        thread.registers.write(self._calling, i32(-1))

    def wake(self, thread: Thread, address: int) -> None:
        emit, registers, mask = thread.emit, thread.registers, thread.layout.execution_mask
        waiting = registers.read(self._parked[address])
        woken = emit.and_(waiting, registers.read(self._calling))
        registers.write(self._parked[address], emit.xor(waiting, woken))
        registers.write(mask, emit.or_(registers.read(mask), woken))

    def way_out(self, thread: Thread, block: Block) -> Way:
        """For the block's last instruction, if that is a branch."""
        opcode = thread.instruction.opcode
        lifters: dict[str, Callable[[Thread, Block], Way]] = {
            **dict.fromkeys(SPLITS, self._split),
            **dict.fromkeys(JOINS, self._join),
            **dict.fromkeys(CALLS, self._call),
            "ret": self._return,
            "jmpi": self._jump,
        }
        return lifters[opcode](thread, block)

    def _split(self, thread: Thread, block: Block) -> Way:
        instruction, split = thread.instruction, self._flow.split_of(thread.instruction)
        if self._flow.is_jump(block):
            ways = (split.parked_at, split.onward) if split.parks_chosen else (split.onward, split.parked_at)
            return Way(ways[0], _first(thread, thread.chosen()), ways[1])
        self._park(thread, split.parked_at, split.parks_chosen)
        if instruction.opcode == "else" and instruction.following in self._parked:
            self.wake(thread, instruction.following)
        return Way(split.onward, _has_lanes(thread), split.without_lanes)

    def _park(self, thread: Thread, address: int, parks_chosen: bool) -> None:
        emit, registers, instruction = thread.emit, thread.registers, thread.instruction
        own, chosen = i32(_own_lanes(thread)), thread.chosen()
        if chosen is None:
            lanes = own
        elif instruction.lanes == 1:
            lanes = emit.select(chosen, own, 0)
        else:
            lanes = emit.shl(emit.resize(emit.pack(chosen), 32), instruction.first_lane)
        mask, waiting = registers.read(thread.layout.execution_mask), registers.read(self._parked[address])
        lanes = emit.and_(mask, lanes if parks_chosen else emit.xor(lanes, own))
        registers.write(self._parked[address], emit.or_(waiting, lanes))
        registers.write(thread.layout.execution_mask, emit.xor(mask, lanes))

    def _join(self, thread: Thread, block: Block) -> Way:
        instruction = thread.instruction
        return Way(
            instruction.following,
            _has_lanes(thread) if block.is_diverged else None,
            instruction.sources[0].number,
        )

    def _target(self, thread: Thread) -> int | Value:
        """Only `calla` and `ret` take an absolute address from a register."""
        instruction, source = thread.instruction, thread.instruction.sources[0]
        if source.file in ("label", "immediate"):
            return source.number
        address = thread.registers.read(Cells.row(thread.layout.start_of(source)))
        return thread.emit.add(address, 0 if instruction.opcode in ("calla", "ret") else instruction.address)

    def _jump(self, thread: Thread, _: Block) -> Way:
        return Way(self._target(thread), _first(thread, thread.chosen()), thread.instruction.following)

    def _call(self, thread: Thread, block: Block) -> Way:
        """It saves where to return to, and the lanes of the caller."""
        registers, instruction = thread.registers, thread.instruction
        assert instruction.result
        target, link = self._target(thread), thread.layout.start_of(instruction.result)
        if instruction.is_uniform or instruction.ignores_mask:
            calls = _first(thread, thread.chosen())
        else:
            self._park(thread, instruction.following, parks_chosen=False)
            calls = _has_lanes(thread)
        registers.write(Cells.row(link), i32(instruction.following), calls)
        registers.write(Cells.row(link + 4), registers.read(self._calling), calls)
        lanes = registers.read(thread.layout.execution_mask)
        registers.write(self._calling, lanes, calls)
        return Way(target, calls, instruction.following)

    def _return(self, thread: Thread, _: Block) -> Way:
        instruction, registers = thread.instruction, thread.registers
        require(instruction.is_uniform, "only some of its lanes may return")
        returns = _first(thread, thread.chosen())
        saved = registers.read(Cells.row(thread.layout.start_of(instruction.sources[0]) + 4))
        registers.write(self._calling, saved, returns)
        return Way(self._target(thread), returns, instruction.following)


def _first(thread: Thread, lanes: Value | None) -> Value | None:
    return lanes and thread.emit.lane(lanes, 0)


def _own_lanes(thread: Thread) -> int:
    """A branch of one lane takes all with it."""
    instruction = thread.instruction
    return -1 if instruction.lanes == 1 else (1 << instruction.lanes) - 1 << instruction.first_lane


def _has_lanes(thread: Thread) -> Value:
    mask = thread.registers.read(thread.layout.execution_mask)
    return thread.emit.compare(thread.emit.and_(mask, _own_lanes(thread)), "!=", 0)
