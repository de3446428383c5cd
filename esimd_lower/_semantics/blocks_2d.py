"""2D blocks and media blocks. A shape may be known only at run time, so `blocks.c` moves the data."""

from esimd_lower._errors import require
from esimd_lower._genx.operations import Block2D, Effect, MemoryOp
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._native import abi
from esimd_lower._semantics import state
from esimd_lower._semantics.access import Access


def transfer(emit: Emitter, op: MemoryOp, block: Block2D, access: Access, result: str) -> Value | None:
    """What lies outside the surface reads as zero and is not written."""
    assert access.geometry
    is_store = op.effect is Effect.WRITE
    size, described = (
        op.data[0].size if is_store else types.store_size(result),
        emit.scratch(abi.BLOCK_2D.type.size),
    )
    registers = emit.spill(op.data[0]) if is_store else emit.scratch(size)
    state.write(
        emit,
        abi.BLOCK_2D,
        described,
        first=emit.as_pointer(emit.lane(access.offsets, 0), types.PRIVATE),
        registers=registers,
        pitch=access.geometry.pitch,
        enabled=emit.pack(access.mask),
        skipped=access.geometry.skipped,
        kept=access.bytes,
        register_bytes=size,
        element_bytes=op.element_bytes,
        **{
            name: getattr(block, name)
            for name in ("blocks", "width", "height", "most_rows", "is_transposed", "is_vnni")
        },
        is_store=is_store,
    )
    state.call_layer(emit, abi.MOVE_BLOCK_2D, described)
    if is_store:
        return None
    loaded = emit.read(registers, result)
    return emit.select(emit.lane(op.mask, 0), loaded, op.old) if op.mask and op.old else loaded


def move_media_block(emit: Emitter, op: MemoryOp, block: Block2D, result: str) -> Value | None:
    require(not block.is_of_part, "the CPU has no fields or planes of images")
    assert op.surface
    length = op.data[0].size if op.data else types.store_size(result)
    registers = emit.spill(op.data[0]) if op.data else emit.scratch(length)
    place = op.surface, block.x, block.y, block.width
    state.call_layer(emit, abi.MOVE_MEDIA_BLOCK, bool(op.data), *place, registers, length)
    return None if op.data else emit.read(registers, result)
