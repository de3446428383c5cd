"""`slm_init(N)` reserves bytes 0 to N-1. Each `slm_alloc` scope follows the bytes in use, unpadded."""

import dataclasses
import graphlib
from collections.abc import Iterator

from esimd_lower._genx.devices import device_named
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Function, Instruction, Listing, Module, debug_info, flow, types
from esimd_lower._ir.source import error_at
from esimd_lower.metadata import read_kernels, size_problem, write_kernels
from esimd_lower.passes.analysis.reservations import Reservation, find_reservations
from esimd_lower.passes.options import Options

_Scopes = dict[Instruction, int]
"""The open scopes, oldest first: where each ends, counted from the function's first free byte."""


def lay_out_slm(module: Module, options: Options) -> None:
    """Give each SLM scope its offset, and each kernel its SLM size."""
    listing = module.listing
    found = find_reservations(listing, "slm_init", "slm_alloc", "slm_free")
    if not found:
        return
    ends = _initialized_bytes(listing, found)
    starts = {kernel.name: ends[item.call] for item in found if item.call in ends for kernel in item.kernels}
    ends |= _place_scopes(listing, {item.call: item for item in found}, starts)
    kernels = read_kernels(listing)
    for item in sorted((item for item in found if item.call in ends), key=lambda item: -ends[item.call]):
        _check_size(item, ends[item.call], options)
        for name in (kernel.name for kernel in item.kernels if kernel.name in kernels):
            kernels[name] = dataclasses.replace(
                kernels[name], slm_bytes=max(kernels[name].slm_bytes, ends[item.call])
            )
    write_kernels(listing, kernels)
    for item in found:
        if item.name == "slm_init" and item.call.operands[0].integer is None:
            # A specialization constant has its value only when the back end runs.
            item.call.replace_with(
                GENX["slm.init"].call(Emitter(before=item.call), types.VOID, *item.call.operands)
            )
        elif item.name != "slm_alloc":
            if item.name == "slm_init":
                debug_info.leave_bookmark(item.call, "slm_init")
            item.call.erase()


def _check_size(item: Reservation, end: int, options: Options) -> None:
    if options.device and (problem := device_named(options.device).slm_problem(end)):
        raise item.error(problem)
    if problem := size_problem(end):
        raise item.error(problem)


def _initialized_bytes(listing: Listing, found: list[Reservation]) -> dict[Instruction, int]:
    sizes: dict[Instruction, int] = {}
    initialized: set[str] = set()
    allocating = {kernel.name for item in found if item.name == "slm_alloc" for kernel in item.kernels}
    for item in (item for item in found if item.name == "slm_init"):
        size = item.call.operands[0].unsigned
        for kernel in item.kernels:
            if kernel.name in initialized or _is_called_twice(listing, kernel, item.function):
                raise item.error("slm_init is called more than once", "call it once, with the total size")
            if any(types.address_space(parameter.type) == types.LOCAL for parameter in kernel.parameters):
                raise item.error(
                    "slm_init is used in a kernel that has a local accessor", "use one or the other"
                )
            if size is None and kernel.name in allocating:
                raise item.error(
                    "slm_init with a size that is not constant cannot be combined with slm_allocator"
                )
            initialized.add(kernel.name)
        sizes[item.call] = size or 0
    return sizes


def _is_called_twice(listing: Listing, kernel: Function, function: Function) -> bool:
    """Whether there are two ways to a function that inlining left standing."""
    if function is kernel:
        return False
    on_the_way = (flow.callers(listing, {function.name}) | {function.name}) & set(
        listing.reachable([kernel.name])
    )
    return sum(len(listing.functions[name].calls(on_the_way)) for name in on_the_way) >= len(on_the_way)


def _place_scopes(
    listing: Listing, by_call: dict[Instruction, Reservation], starts: dict[str, int]
) -> dict[Instruction, int]:
    """Replace each `slm_alloc` by its offset, and return where each scope ends.

    A function that stays a call has one offset for all its callers: the highest that any of them needs.
    """
    starts, ends = dict(starts), dict[Instruction, int]()
    allocating = {item.function.name for item in by_call.values() if item.name == "slm_alloc"}
    involved = allocating | flow.callers(listing, allocating)
    indirect = flow.address_taken(listing, involved)
    for function in _callers_first(listing, involved, indirect):
        start = starts.get(function.name, 0)
        for call, used, has_allocated in list(_walk(function, by_call)):
            item = by_call.get(call)
            if item is None:
                for callee in indirect if call.callee is None else {call.callee} & involved:
                    starts[callee] = max(starts.get(callee, 0), start + used)
            elif item.name == "slm_init" and has_allocated:
                raise item.error(
                    "slm_init is called after an slm_allocator was created", "call slm_init first"
                )
            elif item.name == "slm_alloc":
                ends[call] = start + used + _size(item)
                item.give(start + used)
    return ends


def _size(item: Reservation) -> int:
    return item.amount("the size of slm_alloc")


def _callers_first(listing: Listing, involved: set[str], indirect: set[str]) -> list[Function]:
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for function in listing.definitions():
        if function.name in involved:
            order.add(function.name)
            for call in (item for item in function.instructions() if item.opcode == "call"):
                for callee in indirect if call.callee is None else {call.callee} & involved:
                    order.add(callee, function.name)
    try:
        return [listing.functions[name] for name in order.static_order()]
    except graphlib.CycleError as cycle:
        recursive = listing.functions[cycle.args[1][0]]
        raise error_at(listing, recursive, None, "slm_allocator is used in a recursive function") from None


def _walk(
    function: Function, by_call: dict[Instruction, Reservation]
) -> Iterator[tuple[Instruction, int, bool]]:
    """Each call, with the bytes that open scopes hold there, and whether any scope was opened before it."""
    entering: dict[str, tuple[_Scopes, bool]] = {}
    definitions = function.definitions()
    reachable = flow.blocks_in_order(function)
    for block in [*reachable, *(set(function.blocks) - set(reachable))]:
        scopes, has_allocated = entering.get(block.label, ({}, False))
        for call in (item for item in block.instructions if item.opcode == "call"):
            used, item = max(scopes.values(), default=0), by_call.get(call)
            yield call, used, has_allocated
            if item and item.name == "slm_alloc":
                scopes[call], has_allocated = used + _size(item), True
            elif item and item.name == "slm_free" and scopes:
                opened = definitions.get(call.operands[0].text)
                del scopes[opened if opened in scopes else next(reversed(scopes))]
        for label in block.successors:
            other_scopes, other_allocated = entering.get(label, ({}, False))
            entering[label] = (other_scopes | scopes, other_allocated or has_allocated)
