"""Makes a function one that can stop and go on later. LLVM splits it, and lays out its frame."""

from collections.abc import Callable, Container

from esimd_lower._ir import editing, types
from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.function import Function
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.values import FALSE, NULL, Value, i32

_TOKEN = "token"
_NO_TOKEN = Value(_TOKEN, "none")

Allocate = Callable[[Emitter, Value, Value], Value]
"""Given a frame's size and alignment."""


def make_coroutine(
    function: Function, stops: Container[Instruction], slot_of: Callable[[Emitter], Value], allocate: Allocate
) -> None:
    """It returns behind each of `stops`. Its frame starts with a function that takes the frame and goes on.

    A slot keeps the frame from call to call, and is null at first. Split the function before optimising it.
    """
    variables, returns = function.having("alloca"), function.having("ret")
    emit = Emitter.at_start(function)
    identity = emit.call("llvm.coro.id", _TOKEN, i32(0), NULL, NULL, NULL)
    size, alignment = (emit.call(f"llvm.coro.{name}.i64", types.I64) for name in ("size", "align"))
    slot = slot_of(emit)
    memory = emit.call_helper(_find_frame, slot, allocate, size, alignment)
    frame = emit.call("llvm.coro.begin", types.POINTER, identity, memory)
    # LLVM leaves a variable on the stack if it sees no use across a stop, but it overlooks addresses that
    # were computed ahead of time. One that escapes and has no stated lifetime goes into the frame for sure.
    for pointer in (*(item.value for item in variables), frame):
        emit.store(pointer, slot)
    for call in function.instructions():
        if (call.callee or "").startswith("llvm.lifetime."):
            call.erase()
    end = function.add_block("end")
    emit = Emitter(at_end=end)
    emit.call("llvm.coro.end", types.VOID, frame, FALSE, _NO_TOKEN)
    emit.ret()
    for item in returns:
        Emitter(before=item).branch(end.label)
        item.erase()
    for stop, (before, after) in editing.split_after(function, stops).items():
        emit = Emitter(at_end=before)
        outcome = emit.call("llvm.coro.suspend", types.I8, _NO_TOKEN, FALSE)
        emit.branch_if(emit.compare(outcome, "==", 0), after.label, end.label)
        stop.erase()
    function.header.attributes.append("presplitcoroutine")


def _find_frame(emit: Emitter, slot: Value, allocate: Allocate, size: Value, alignment: Value) -> Value:
    last = emit.load(types.POINTER, slot)
    has_one = emit.compare(emit.resize(last, 64), "!=", 0)
    return emit.choose(has_one, lambda: last, lambda: allocate(emit, size, alignment))
