"""The messages that predate the load/store cache. The hardware ignores their `scale` operand."""

import itertools
from functools import partial

from esimd_lower._errors import require
from esimd_lower._genx.decoders.call import Call, Decoder
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import DWORD, OWORD, Block2D, Effect, MemoryOp, Space
from esimd_lower._ir import types
from esimd_lower._ir.values import i32

READ, WRITE = Effect.READ, Effect.WRITE

_MOST_MEDIA_ROWS = 64
_ATOMICS = {
    **{name: name for name in ("add", "sub", "inc", "dec", "xchg", "cmpxchg", "and", "or", "xor")},
    **{name: name for name in ("fmin", "fmax", "fadd", "fsub")},
    **{"min": "umin", "max": "umax", "imin": "smin", "imax": "smax", "fcmpwr": "fcmpxchg"},
}


def _block(effect: Effect, unit: int, alignment: int, call: Call) -> list[MemoryOp]:
    message = call.message(effect, types.element(call.register), types.lanes(call.register))
    return [message._replace(scale=unit, needed_alignment=alignment)]


def _on_surface(effect: Effect, call: Call) -> list[MemoryOp]:
    """1, 2 or 4 bytes for each lane, at any alignment, in the low end of its slot."""
    size = 2 ** call.number("log2_size")
    require(size in (1, 2, 4), f"a lane cannot have {size} bytes")
    slot_bytes = types.store_size(call.register) // call["offsets"].lanes
    return [call.message(effect, call.element(size))._replace(needed_alignment=1, slot_bytes=slot_bytes)]


def _by_address(effect: Effect, call: Call) -> list[MemoryOp]:
    """Where the register's lanes are narrower than a dword, the blocks are bytes that share a slot."""
    blocks = 2 ** call.number("log2_blocks")
    if types.element_bits(call.register) >= 8 * DWORD:
        return [call.message(effect, types.element(call.register), blocks)]
    message = call.message(effect, types.integer(8 * blocks))
    return [message._replace(needed_alignment=1, slot_bytes=max(DWORD, blocks))]


def _rgba(effect: Effect, call: Call) -> list[MemoryOp]:
    """An operation for each run of enabled channels, so that the others are not touched.

    A set bit enables a channel, and red is bit 0. That is what the headers pass and the back end does;
    vc-intrinsics describes the opposite.
    """
    channels, runs, done = call.number("channels"), [], 0
    require(0 < channels < 16, f"{channels} is not a mask of channels")
    for is_enabled, group in itertools.groupby(range(4), lambda channel: channels >> channel & 1):
        if is_enabled:
            run = list(group)
            message = call.message(effect, types.I32, len(run))
            runs.append(message._replace(displacement=run[0] * DWORD, first_slot=done * message.place.lanes))
            done += len(run)
    return runs


def _atomic(name: str, call: Call) -> list[MemoryOp]:
    message = call.message(Effect.ATOMIC, types.element(call.register))
    # Alone among the compare-and-swaps, `cmpxchg` takes the new value first.
    return [message._replace(atomic=name, data=message.data[::-1] if name == "cmpxchg" else message.data)]


def _media(effect: Effect, call: Call) -> list[MemoryOp]:
    rows = min(_MOST_MEDIA_ROWS, max(1, types.store_size(call.register) // DWORD))
    is_of_part = not (call["modifier"].is_zero and call["plane"].is_zero)
    block = Block2D(
        i32(1), call["block_width"], i32(rows), rows, False, False, call["x"], call["y"], (), True, is_of_part
    )
    data = (call["values"],) if effect is WRITE else ()
    return [
        MemoryOp(
            effect,
            Space.SURFACE,
            i32(0),
            types.I8,
            types.store_size(call.register),
            surface=call["surface"],
            data=data,
            slot_bytes=1,
            block=block,
        )
    ]


DECODERS: dict[str, Decoder] = {
    "media.ld": partial(_media, READ),
    "media.st": partial(_media, WRITE),
    "oword.ld": partial(_block, READ, OWORD, OWORD),
    "oword.ld.unaligned": partial(_block, READ, 1, DWORD),
    "oword.st": partial(_block, WRITE, OWORD, OWORD),
    "svm.block.ld": partial(_block, READ, 1, OWORD),
    "svm.block.ld.unaligned": partial(_block, READ, 1, DWORD),
    "svm.block.st": partial(_block, WRITE, 1, OWORD),
    **dict.fromkeys(("gather.scaled", "gather.scaled2", "gather.masked.scaled2"), partial(_on_surface, READ)),
    "scatter.scaled": partial(_on_surface, WRITE),
    "svm.gather": partial(_by_address, READ),
    "svm.scatter": partial(_by_address, WRITE),
    **dict.fromkeys(("gather4.scaled", "gather4.masked.scaled2", "svm.gather4.scaled"), partial(_rgba, READ)),
    **dict.fromkeys(("scatter4.scaled", "svm.scatter4.scaled"), partial(_rgba, WRITE)),
    **{
        stem: partial(_atomic, operation)
        for family, (name, operation) in itertools.product(("dword", "svm"), _ATOMICS.items())
        if (stem := f"{family}.atomic.{name}") in GENX
    },
}
