"""The back end makes `memcpy` or `memset` of a loop that only copies or fills, and of those a loop of bytes.

Why no result changes: such a loop gets a move to nowhere, which keeps it as it is. A call of those functions
becomes a loop over blocks of the same bytes.
"""

from esimd_lower._genx.operations import DWORD
from esimd_lower._ir import Emitter, Instruction, Value, loops, types
from esimd_lower._ir.values import constant
from esimd_lower.passes.tuning.accesses import Memory, memory_of
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.workarounds.opaque import add_obstacle

_LONGEST_BLOCK = 256
_LONGEST_AS_ONE = 1024
"""The back end makes one vector of so many bytes."""


def copy_blocks(kernel: Kernel) -> bool:
    function, sums, changed = kernel.function, kernel.sums(), False
    for loop in (loop for loop in loops.simple_loops(function) if loop.is_innermost):
        inside = {item.result for item in loop.instructions()}
        for store in (
            item for block in loop.unconditional() for item in block.instructions if item.opcode == "store"
        ):
            data, target = store.operands
            if not types.is_numeric(data.type) or data.size == 1:
                continue
            source = sums.definitions.get(data.text)
            while source and source.opcode == "bitcast":
                source = sums.definitions.get(source.operands[0].text)
            is_copy = source and source.opcode == "load" and source.result in inside
            # Only memories of two kinds are known not to overlap, unless a pointer is `restrict`.
            if is_copy and source and not any("noalias" in item.attributes for item in function.parameters):
                is_copy = {
                    memory_of([pointer], sums, kernel) for pointer in (target, source.operands[0])
                } != {Memory.GLOBAL}
            if is_copy or not data.is_local:
                add_obstacle(Emitter(before=store))
                changed = True
                break
    for call in function.having("llvm.memcpy", "llvm.memset"):
        changed |= _expand(call, sums.integers.of(call.operands[2]).alignment)
    return changed


def _expand(call: Instruction, multiple: int) -> bool:
    target, source, size, is_volatile = call.operands
    alignment = min(call.argument_alignments[: 2 if call.stem == "llvm.memcpy" else 1])
    block = min(multiple, _LONGEST_BLOCK)
    if not is_volatile.is_zero or (size.integer or _LONGEST_AS_ONE + 1) <= _LONGEST_AS_ONE or block == 1:
        return False
    if call.stem == "llvm.memset" and source.unsigned is None:
        return False
    unit = min(alignment, block, DWORD)
    type = types.vector(block // unit, types.integer(8 * unit))
    filling = None if source.unsigned is None else source.unsigned * 0x01010101
    Emitter(before=call).call_helper(_by_blocks, target, source, size, type, min(alignment, block), filling)
    call.erase()
    return True


def _by_blocks(
    emit: Emitter, target: Value, source: Value, size: Value, type: str, alignment: int, filling: int | None
) -> None:
    def one(offset: Value) -> list[Value]:
        data = (
            emit.load(type, emit.offset(source, offset), alignment)
            if filling is None
            else constant(type, filling)
        )
        add_obstacle(emit)
        emit.store(data, emit.offset(target, offset), alignment)
        following = emit.add(offset, types.store_size(type))
        return [emit.compare(following, "!=", size), following]

    with emit.only_if(emit.compare(size, "!=", 0)):
        emit.loop(one, constant(size.type, 0))
