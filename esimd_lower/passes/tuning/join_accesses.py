"""Neighbouring blocks become one, and a block says all that is known of its alignment.

Why no result changes: the new block covers exactly the bytes of the old ones, which all run if one does.
Loads move up to the first, and stores down to the last, past nothing that may touch their bytes or order
accesses.
"""

from collections.abc import Container, Hashable, Iterator, Sequence

from esimd_lower._genx.decoders import lsc
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import DWORD
from esimd_lower._ir import Block, Emitter, Instruction, Value, loops, types
from esimd_lower._ir.integers import lowest_bit
from esimd_lower._ir.values import constant, undefined
from esimd_lower.passes.tuning import regions
from esimd_lower.passes.tuning.accesses import Access, Accesses
from esimd_lower.passes.tuning.kernel import Kernel
from esimd_lower.passes.tuning.pressure import Pressure

_LSC_COUNT_CODES = {count: code for code, count in lsc.COUNTS.items()}
_LSC_SIZE_CODES = {4: 3, 8: 4}


def shape_blocks(kernel: Kernel) -> bool:
    """Loads are joined first, and then stores: moved at once, they could pass each other unseen."""
    accesses, is_joined = Accesses(kernel, kernel.sums()), False
    is_aligned = kernel.is_on("align-blocks") and any(
        [_align(item) for item in accesses.among(kernel.function.having("load", "store"))]
    )
    for writes in (False, True) if kernel.is_on("join-accesses") else ():
        if found := list(neighbours(kernel, accesses, writes)):
            pressure = Pressure(kernel)
            for run in [run for blocks in found for run in _cut(blocks, pressure)]:
                (_join_stores if writes else _join_loads)(run, _anchor(run, pressure))
                accesses |= dict.fromkeys(item.instruction for item in run)
                is_joined = True
            accesses.sums = kernel.sums()
    if is_joined:
        _drop_reassembly(kernel)
    return is_aligned or is_joined


def _align(access: Access) -> bool:
    item, claimed = access.instruction, access.instruction.alignment or 1
    before, after = (
        (access._replace(alignment=known).messages for known in (claimed, access.alignment))
        if access.form
        else (0, 0)
    )
    if access.form and (after < before or (access.size > DWORD and claimed < DWORD <= access.alignment)):
        item.set_alignment(access.alignment)
    return (item.alignment or 1) != claimed


def neighbours(
    kernel: Kernel, accesses: Accesses, writes: bool, left_out: Container[Block] = ()
) -> Iterator[list[Access]]:
    """Two or more blocks, each starting where the one before ends, that can be moved to one place."""
    for stretch in (found for found in loops.stretches(kernel.function) if found[0][0] not in left_out):
        windows: dict[Hashable, tuple[list[Access], list[Access]]] = {}
        for block, is_certain in stretch:
            for access in accesses.among(block.instructions):
                key = access.form, access.address and access.address.terms
                is_candidate = bool(is_certain and access.form and access.writes == writes)
                for own in list(windows) if writes or access.writes else {key} & windows.keys():
                    members, passed = windows[own]
                    passed += [access] * access.writes
                    # Stores are stopped by what follows them, and a load by what came before it.
                    others = members if writes else passed if is_candidate and own == key else []
                    if access.is_ordered or any(may_conflict(kernel, access, other) for other in others):
                        yield from _adjacent(windows.pop(own)[0])
                if is_candidate:
                    windows.setdefault(key, ([], []))[0].append(access)
        for members, _ in windows.values():
            yield from _adjacent(members)


def may_conflict(kernel: Kernel, first: Access, second: Access) -> bool:
    if first.is_ordered or second.is_ordered:
        return True
    if not (first.writes or second.writes) or (
        first.memory and second.memory and first.memory != second.memory
    ):
        return False
    if not (first.address and second.address):
        return True
    if first.address.terms == second.address.terms:
        return first.start < second.end and second.start < first.end
    return (
        frozenset(item._replace(constants=(0,)).value for item in (first.address, second.address))
        not in kernel.apart
    )


def _adjacent(members: list[Access]) -> Iterator[list[Access]]:
    runs: dict[int, list[list[Access]]] = {}
    for access in sorted(members, key=lambda item: item.start):
        waiting = runs.get(access.start)
        run = [*(waiting.pop() if waiting else []), access]
        runs.setdefault(access.end, []).append(run)
    return (run for found in runs.values() for run in found if len(run) > 1)


def _cut(blocks: list[Access], pressure: Pressure) -> Iterator[list[Access]]:
    """Into the longest runs that one message carries, and for which there are registers."""
    blocks = [item._replace(alignment=_alignment_at(item.start, blocks)) for item in blocks]
    while blocks:
        fitting = (
            blocks[:count]
            for count in range(len(blocks), 1, -1)
            if blocks[count - 1].end - blocks[0].start <= blocks[0].longest
        )
        run = next((run for run in fitting if _is_one_message(run) and _has_room(run, pressure)), blocks[:1])
        if len(run) > 1:
            for item in run:
                pressure.occupy(*_span([item, _anchor(run, pressure)], pressure), item.size)
            yield run
        blocks = blocks[len(run) :]


def _alignment_at(start: int, blocks: Sequence[Access]) -> int:
    return max(min(item.alignment, lowest_bit(start - item.start)) for item in blocks)


def _is_one_message(run: Sequence[Access]) -> bool:
    size, first = run[-1].end - run[0].start, run[0]
    if first.alignment < DWORD or size < DWORD:  # a gather, which pays only in place of several scalars
        is_gather = len(run) > 2 and all(item.size == first.element_bytes <= first.alignment for item in run)
        return is_gather and not first.writes and size.bit_count() == 1 and len(run) <= 16
    return size.bit_count() == 1 and first._replace(size=size).messages == 1


def _span(run: Sequence[Access], pressure: Pressure) -> tuple[Instruction, Instruction]:
    ordered = sorted((item.instruction for item in run), key=pressure.places.__getitem__)
    return ordered[0], ordered[-1]


def _anchor(run: Sequence[Access], pressure: Pressure) -> Access:
    return next(item for item in run if item.instruction is _span(run, pressure)[item.writes])


def _has_room(run: Sequence[Access], pressure: Pressure) -> bool:
    extra = run[-1].end - run[0].start - _anchor(run, pressure).size
    return extra <= max(pressure.room(*_span(run, pressure)), 64)


def _element(run: Sequence[Access]) -> str:
    size, first = run[-1].end - run[0].start, run[0]
    if first.instruction.opcode == "call":
        return types.I32 if first._replace(size=size, alignment=DWORD).messages == 1 else types.I64
    elements = {item.data.element for item in run}
    return elements.pop() if len(elements) == 1 else types.integer(min(item.data.bits for item in run))


def _access(emit: Emitter, run: Sequence[Access], anchor: Access, data: Value | None) -> Value:
    item, distance, element = anchor.instruction, run[0].start - anchor.start, _element(run)
    type = types.vector((run[-1].end - run[0].start) // types.store_size(element), element)
    if item.opcode != "call":
        pointer = emit.offset(item.operands[-1], distance)
        return (
            emit.store(data, pointer, run[0].alignment)
            if data
            else emit.load(type, pointer, run[0].alignment)
        )
    named = GENX[item.stem].arguments(item)
    named |= {
        "address": emit.add(named["address"], distance),
        "size": constant(types.I8, _LSC_SIZE_CODES[types.store_size(element)]),
        "count": constant(types.I8, _LSC_COUNT_CODES[types.lanes(type)]),
        "old": undefined(type),
        "values": data or undefined(type),
    }
    return GENX[item.stem].call(
        emit, types.VOID if data else type, *map(named.__getitem__, GENX[item.stem].operands)
    )


def _join_loads(run: Sequence[Access], anchor: Access) -> None:
    whole = _access(Emitter(before=anchor.instruction), run, anchor, None)
    for item in run:
        emit, offset = Emitter(before=item.instruction), item.start - run[0].start
        unit = item.data.element if offset % (item.data.bits // 8) == 0 else types.I8
        part = regions.bytes_as(emit, whole, offset, types.vector(item.size // types.store_size(unit), unit))
        item.instruction.replace_with(emit.bitcast(part, item.data.type))


def _join_stores(run: Sequence[Access], anchor: Access) -> None:
    emit, element = Emitter(before=anchor.instruction), _element(run)
    unit = element if all(item.size % types.store_size(element) == 0 for item in run) else types.I32
    unit = run[0].data.element if len({item.data.element for item in run}) == 1 else unit
    _access(emit, run, anchor, emit.view(regions.joined(emit, [item.data for item in run], unit), element))
    for item in run:
        item.instruction.erase()


def _drop_reassembly(kernel: Kernel) -> None:
    """A vector that is put together from consecutive parts of another one is a part of that."""
    pieces = regions.Pieces(kernel.function.definitions())
    for item in kernel.function.having(*regions.WRITES):
        found = (
            pieces.of(item.value) if pieces.is_moved(item.operands[1]) and types.is_numeric(item.type) else []
        )
        if len(found) == 1 and found[0].source != item.value and item.value.lanes > 1:
            (source, start, _), size = found[0], item.value.bits // 8
            if source.is_local and not (start % size or source.size % size):
                emit = Emitter(before=item)
                item.replace_with(regions.bytes_as(emit, source, start, item.type))
