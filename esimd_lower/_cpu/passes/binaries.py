"""The first pass for lifted machine code."""

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.values import i32, i64
from esimd_lower._native import abi
from esimd_lower._semantics import state
from esimd_lower._xe import hooks

_ROW_BYTES = 24  # a line's site, its instructions and its messages


def bind_hooks(translation: Translation) -> None:
    """What lifted code asks for becomes a call of the C: to wait, to print, to count and to give up."""
    calls = translation.kernel.calls(
        {hooks.SPIN, hooks.STOP_POLLING, hooks.TRAP, hooks.PRINT, hooks.EXECUTED}
    )
    _count(translation, [call for call in calls if call.callee == hooks.EXECUTED])
    for call in calls:
        emit = Emitter(before=call)
        if call.callee == hooks.SPIN:
            site = emit.select(call.operands[0], translation.sites.add(call), abi.NO_SITE)
            emit.call_helper(state.call_layer, abi.SPIN, site)
            translation.traits |= abi.Trait.WAITS
        elif call.callee == hooks.STOP_POLLING:
            emit.call_helper(state.call_layer, abi.STOP_POLLING)
        elif call.callee == hooks.TRAP:
            emit.call_helper(state.call_layer, abi.TRAP, translation.sites.add(call), *call.operands)
        elif call.callee == hooks.PRINT:
            emit.call_helper(state.call_layer, abi.PRINT_BUFFER, *call.operands)
            translation.traits |= abi.Trait.PRINTS
        call.erase()


def _count(translation: Translation, calls: list[Instruction]) -> None:
    """A thread counts for itself, and hands in its table as it ends."""
    if not calls:
        return
    kernel, lines = translation.kernel, {call.debug: call for call in calls}
    rows = {line: number * _ROW_BYTES for number, line in enumerate(lines)}
    emit = Emitter.at_start(kernel)
    table = emit.scratch(len(lines) * _ROW_BYTES)
    emit.call_helper(Emitter.clear_bytes, table, i64(len(lines) * _ROW_BYTES))
    for line, call in lines.items():
        emit.call_helper(_add, emit.offset(table, rows[line]), translation.sites.add(call))
    for call in calls:
        emit = Emitter(before=call)
        for column, amount in enumerate(call.operands, start=1):
            if amount.integer:
                emit.call_helper(_add, emit.offset(table, rows[call.debug] + 8 * column), amount)
    for end in kernel.having("ret"):
        Emitter(before=end).call_helper(state.call_layer, abi.COUNT_EXECUTED, table, i32(len(lines)))


def _add(emit: Emitter, counter: Value, amount: Value) -> None:
    emit.write(counter, emit.add(emit.read(counter, types.I64), emit.resize(amount, 64)))
