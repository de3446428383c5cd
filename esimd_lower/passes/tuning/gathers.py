"""Scalar loads that fill a vector, from addresses with one stride, become a gather.

Why no result changes: it reads the same addresses, where the last load was, and nothing writes in between.
"""

import itertools
from collections.abc import Sequence

from esimd_lower._genx.intrinsics import GENX, Purity
from esimd_lower._genx.operations import DWORD
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.sums import Sum
from esimd_lower._ir.values import constant, i32, integers, undefined
from esimd_lower.passes.tuning import regions
from esimd_lower.passes.tuning.accesses import Accesses, Memory, purity
from esimd_lower.passes.tuning.kernel import Kernel

_LANES = (8, 16, 32)


def gather_scalars(kernel: Kernel) -> bool:
    changed = False
    for block in kernel.function.blocks:
        if sum(item.opcode == "load" and item.value.lanes == 1 for item in block.instructions) < _LANES[0]:
            continue
        sums, loads = kernel.sums(), dict[Value, Instruction]()
        pieces = regions.Pieces(sums.definitions)
        for item in block.instructions:
            if item.opcode == "load" and item.value.lanes == 1:
                loads[item.value] = item
            if purity(item) not in (Purity.PURE, Purity.READS):
                loads.clear()
            if (
                item.operation in regions.WRITES
                and len(loads) >= item.value.lanes in _LANES
                and types.is_numeric(item.type)
            ):
                found = pieces.of(item.value)
                sources = [
                    loads[piece.source]
                    for piece in found
                    if piece.source in loads and piece.source.bits == item.value.bits
                ]
                if len(sources) == item.value.lanes and (stride := _stride(sources, Accesses(kernel, sums))):
                    emit, changed = Emitter(before=item), True
                    item.replace_with(_gather(emit, sources[0].operands[0], stride, item.value))
    return changed


def _stride(loads: Sequence[Instruction], accesses: Accesses) -> Sum | None:
    addresses = [
        item.address
        for item in accesses.among(loads)
        if item.address and item.memory is Memory.GLOBAL and item.alignment >= item.size
    ]
    strides = {second.minus(first) for first, second in itertools.pairwise(addresses)}
    is_regular = len(addresses) == len(loads) and len(strides) == 1
    return strides.pop() if is_regular and strides != {Sum.of(loads[0].value.size)} else None


def _gather(emit: Emitter, first: Value, stride: Sum, like: Value) -> Value:
    """Elements that are narrower than a dword come padded to one."""
    count, size = like.lanes, like.bits // 8
    offsets = emit.mul(emit.splat(stride.emit(emit, 64), count), integers(types.I64, range(count)))
    addresses = emit.add(emit.splat(emit.resize(first, 64), count), offsets)
    padding, mask = max(DWORD // size, 1), constant(types.vector(count, types.I1), 1)
    type = types.vector(count * padding, like.element)
    padded = GENX["svm.gather"].call(emit, type, mask, i32(int(size == 2)), addresses, undefined(type))
    return regions.read(emit, padded, count, 0, (0, count, padding)) if padding > 1 else padded
