"""2D blocks and media blocks. A shape may be known only at run time, so `blocks.c` moves the data."""

from esimd_lower._errors import require
from esimd_lower._genx.operations import Block2D, Effect, MemoryOp
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._native import abi
from esimd_lower._semantics import state
from esimd_lower._semantics.access import Access
from esimd_lower._semantics.rules import semantics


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
    state.call_host(emit, abi.MOVE_BLOCK_2D, described)
    if is_store:
        return None
    loaded = emit.read(registers, result)
    return emit.select(emit.lane(op.mask, 0), loaded, op.old) if op.mask and op.old else loaded


@semantics("media.ld media.st", constants="modifier plane")
def media_block(
    emit: Emitter,
    result: str,
    modifier: int,
    surface: Value,
    plane: int,
    size: Value,
    x: Value,
    y: Value,
    *data: Value,
) -> Value | None:
    """`size` is the block's width in bytes. A raw send also has its height there, in the high half."""
    require(not (modifier or plane), "the CPU has no fields or planes of images")
    length = data[0].size if data else types.store_size(result)
    registers = emit.spill(data[0]) if data else emit.scratch(length)
    state.call_host(emit, abi.MOVE_MEDIA_BLOCK, bool(data), surface, x, y, size, registers, length)
    return None if data else emit.read(registers, result)
