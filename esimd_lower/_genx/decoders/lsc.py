"""Messages to the load/store cache (LSC), 2D blocks included."""

from functools import partial

from esimd_lower._errors import require
from esimd_lower._genx.decoders.call import Call, Decoder
from esimd_lower._genx.operations import Block2D, Effect, MemoryOp, Space
from esimd_lower._ir import types

READ, WRITE, PREFETCH = Effect.READ, Effect.WRITE, Effect.PREFETCH

COUNTS = {1: 1, 2: 2, 3: 3, 4: 4, 5: 8, 6: 16, 7: 32, 8: 64}
"""By their codes: the elements of each lane."""
TRANSPOSED = 2
"""The code of that order. Outside 2D blocks such a message has one lane, so that the order is moot."""

# By their codes: the bytes of an element in memory, and in a register.
SIZES = {1: (1, 1), 2: (2, 2), 3: (4, 4), 4: (8, 8), 5: (1, 4), 6: (2, 4), 7: (2, 4)}
_IN_HIGH_HALF = 7
_UNCACHED = 1
ATOMICS = dict(
    enumerate(
        (
            *("inc", "dec", "load", "xchg", "add", "sub", "smin", "smax", "umin", "umax", "cmpxchg"),
            *("fadd", "fsub", "fmin", "fmax", "fcmpxchg", "and", "or", "xor"),
        ),
        start=8,
    )
)
_MOST_ROWS, _MOST_ROWS_ON_A_GPU = 64, 32


def _sizes(call: Call) -> tuple[int, int]:
    require(call.number("size") in SIZES, f"data size {call.number('size')} is unknown")
    return SIZES[call.number("size")]


def _message(effect: Effect, space: Space, call: Call) -> list[MemoryOp]:
    (size, slot_bytes), count = _sizes(call), call.number("count")
    require(count in COUNTS, f"vector size {count} is unknown")
    message = call.message(effect, call.element(size), COUNTS[count])._replace(
        scale=call.number("scale"),
        displacement=call.number("immediate"),
        slot_bytes=slot_bytes,
        bypasses_cache=call["l1"].integer == _UNCACHED,
        is_in_high_half=call.number("size") == _IN_HIGH_HALF,
    )
    if effect is Effect.ATOMIC:
        require(call.number("opcode") in ATOMICS, f"atomic operation {call.number('opcode')} is unknown")
        require(message.elements == 1, "an atomic has one element for each lane")
        require(size > 1, "an atomic works on more than a byte")
        message = message._replace(atomic=ATOMICS[call.number("opcode")])
    return [message if space is Space.SURFACE else message._replace(space=space, surface=None)]


def _block(call: Call, effect: Effect, element: str, is_transposed: bool, is_vnni: bool) -> MemoryOp:
    blocks, width, height = call["blocks"], call["width"], call["height"]
    rows = _MOST_ROWS_ON_A_GPU if height.integer is None else height.integer
    require(
        0 < rows <= _MOST_ROWS and 0 not in (blocks.integer, width.integer), "the block's size is invalid"
    )
    surface = tuple(call[name] for name in ("surface_width", "surface_height", "pitch") if name in call.named)
    block = Block2D(blocks, width, height, rows, is_transposed, is_vnni, call["x"], call["y"], surface)
    return call.message(effect, element)._replace(block=block)


def _block_by_operands(effect: Effect, call: Call) -> list[MemoryOp]:
    is_transposed, is_vnni = call.number("order") == TRANSPOSED, bool(call.number("vnni"))
    return [_block(call, effect, call.element(_sizes(call)[0]), is_transposed, is_vnni)]


def _block_by_descriptor(
    effect: Effect, call: Call, is_transposed: bool = False, is_vnni: bool = False
) -> list[MemoryOp]:
    """A load gives `values` if its predicate is off. For a prefetch, only their type matters."""
    message = _block(call, effect, types.element(call.register), is_transposed, is_vnni)
    return [message._replace(old=call["values"]) if effect is READ else message]


_EFFECTS = {"load": READ, "load.merge": READ, "store": WRITE, "prefetch": PREFETCH, "xatomic": Effect.ATOMIC}
_SPACES = {"slm": Space.SLM, "bti": Space.SURFACE, "stateless": Space.GLOBAL}

DECODERS: dict[str, Decoder] = {
    **{
        f"lsc.{action}.{memory}": partial(_message, effect, space)
        for action, effect in _EFFECTS.items()
        for memory, space in _SPACES.items()
        if (effect, space) != (PREFETCH, Space.SLM)
    },
    "lsc.load2d.stateless": partial(_block_by_operands, READ),
    "lsc.store2d.stateless": partial(_block_by_operands, WRITE),
    "lsc.prefetch2d.stateless": partial(_block_by_operands, PREFETCH),
    "lsc.load.2d.ugm.desc": partial(_block_by_descriptor, READ),
    "lsc.load.2d.ugm.desc.transpose": partial(_block_by_descriptor, READ, is_transposed=True),
    "lsc.load.2d.ugm.desc.vnni": partial(_block_by_descriptor, READ, is_vnni=True),
    "lsc.store.2d.ugm.desc": partial(_block_by_descriptor, WRITE),
    "lsc.prefetch.2d.ugm.desc": partial(_block_by_descriptor, PREFETCH),
}
