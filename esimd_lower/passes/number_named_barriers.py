import dataclasses

from esimd_lower._ir import Module, debug_info
from esimd_lower.metadata import read_kernels, write_kernels
from esimd_lower.passes.analysis.reservations import find_reservations
from esimd_lower.passes.options import Options

_ID_LIMIT = 256  # an id is one byte


def number_named_barriers(module: Module, options: Options) -> None:
    """Count each kernel's named barriers, and give allocated ones the ids after those declared by count."""
    listing = module.listing
    found = find_reservations(listing, "nbarrier_init", "named_barrier_allocate")
    if not found:
        return
    kernels = read_kernels(listing)
    counts = {name: kernel.named_barriers for name, kernel in kernels.items()}
    for item in sorted(found, key=lambda item: item.name != "nbarrier_init"):
        amount = item.amount("the number of named barriers")
        # A function that stays a call needs ids that are free in all its kernels.
        first = (
            0 if item.name == "nbarrier_init" else max(counts.get(kernel.name, 0) for kernel in item.kernels)
        )
        if first + amount > _ID_LIMIT:
            raise item.error(f"{first + amount} named barriers are needed, but ids end at {_ID_LIMIT - 1}")
        for kernel in item.kernels:
            counts[kernel.name] = max(counts.get(kernel.name, 0), first + amount)
        debug_info.leave_bookmark(item.call, "nbarrier_init")
        item.give(first)
    write_kernels(
        listing, {name: dataclasses.replace(k, named_barriers=counts[name]) for name, k in kernels.items()}
    )
