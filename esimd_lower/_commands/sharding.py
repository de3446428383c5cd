"""Lowering a module of many independent kernels in several processes at once.

This only saves time. Whenever the kernels turn out to share something, or anything fails, the attempt is
dropped and the caller lowers the module whole, which also words any error.
"""

import os
import warnings
from typing import NoReturn

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Module
from esimd_lower._options import Options
from esimd_lower._pipeline import run_pipeline
from esimd_lower.metadata import buffer_accessors, read_kernels
from esimd_lower.passes import Pass
from esimd_lower.passes.record_format import has_format_mark, record_format

# The count depends on the module alone, so that every machine writes the same output.
_FUNCTIONS_PER_SHARD = 64
_SHARD_COUNTS = (8, 4, 2)
_NO_ACCESSORS, _SURFACES, _POINTERS = b"-", b"s", b"p"


def lower_in_shards(module: Module, options: Options) -> Module | None:
    """`module` is left as it was."""
    entries = module.exported_functions()
    count = next((count for count in _SHARD_COUNTS if len(entries) >= count * _FUNCTIONS_PER_SHARD), 0)
    if not count or not hasattr(os, "fork") or module.has_writable_variable():
        return None
    size = -(-len(entries) // count)
    others = [entries[:start] + entries[start + size :] for start in range(0, len(entries), size)]
    results: list[bytes] = []
    cores = os.cpu_count() or 1
    try:
        for first in range(0, count, cores):
            results += map(
                _collect, [_start(module, names, options) for names in others[first : first + cores]]
            )
            # The memory mode is decided once for a whole module.
            if not all(results) or {_SURFACES, _POINTERS} <= {result[:1] for result in results}:
                return None
        merged = Module.parse(results[0][1:])
        for result in results[1:]:
            merged.link(result[1:])
    except (OSError, LoweringError):
        return None
    return merged


def _start(module: Module, others: list[str], options: Options) -> tuple[int, int]:
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(reading)
        _work(module, others, options, writing)
    os.close(writing)
    return child, reading


def _collect(worker: tuple[int, int]) -> bytes:
    child, reading = worker
    with open(reading, "rb") as pipe:
        result = pipe.read()
    return result if os.waitpid(child, 0)[1] == 0 else b""


def _work(module: Module, others: list[str], options: Options, writing: int) -> NoReturn:
    status = 1
    try:
        warnings.simplefilter("error")
        with open(writing, "wb") as pipe:
            pipe.write(_lower_shard(module, others, options))
        status = 0
    finally:
        os._exit(status)


def _lower_shard(module: Module, others: list[str], options: Options) -> bytes:
    """The memory mode and the bitcode; nothing if this shard cannot be merged with the others."""
    for name in others:
        module.set_linkage(name, "internal")
    module.run("global_dead_code_eliminate")
    if has_format_mark(module.listing) or module.listing.metadata.elements("!llvm.dbg.cu"):
        return b""
    modes = []

    def run(step: Pass, side: Module, options: Options) -> None:
        step(side, options)
        if step is record_format and side is module:  # the last pass that has the text at hand
            modes.append(_memory_mode(side))

    run_pipeline(module, options, runner=run)
    return modes[0] + module.bitcode() if modes and modes[0] else b""


def _memory_mode(module: Module) -> bytes:
    """Nothing if a function was not inlined: its SLM offsets depend on all the kernels that call it."""
    listing = module.listing
    kernels = read_kernels(listing)
    if len(kernels) < len(listing.definitions()):
        return b""
    if any(argument.descriptor == "buffer_t" for kernel in kernels.values() for argument in kernel.arguments):
        return _SURFACES
    return (
        _POINTERS if any(buffer_accessors(listing, kernel) for kernel in listing.kernels()) else _NO_ACCESSORS
    )
