"""The figures of the kernels in one module."""

import collections
import fnmatch
import re
from typing import NamedTuple

from esimd_lower._findings.kernel_names import shortened
from esimd_lower._gpu import registers
from esimd_lower._gpu.invoke_simd import resolved
from esimd_lower._gpu.output import to_spirv
from esimd_lower._gpu.spirv_input import read_input
from esimd_lower._gpu.spirv_words import SPIRV_MAGIC
from esimd_lower._inspect import advice, back_end
from esimd_lower._inspect.figures import Kernel, Place, lines_of
from esimd_lower._inspect.inputs import Image
from esimd_lower._ir import debug_info, detours
from esimd_lower._ir.names import readable
from esimd_lower.passes.analysis.sides import esimd_kernels
from esimd_lower.passes.options import TUNINGS, WORKAROUNDS, Options
from esimd_lower.passes.pipeline import run_pipeline


class Request(NamedTuple):
    image: Image
    device: str
    pattern: str
    has_large_registers: bool


def _is_chosen(symbol: str, pattern: str) -> bool:
    names = symbol, readable(symbol), shortened(readable(symbol))
    return any(pattern in name or fnmatch.fnmatchcase(name, pattern) for name in names)


def survey(request: Request) -> list[Kernel]:
    module, options = resolved(read_input(request.image.code)), Options(device=request.device)
    if request.image.code.startswith(SPIRV_MAGIC):  # show the program as it was built
        detour, twin = (
            prefix.encode() in request.image.code for prefix in (detours.PREFIX, detours.TWIN_PREFIX)
        )
        options = options._replace(
            no_workarounds=() if detour else WORKAROUNDS, no_tunings=() if twin else TUNINGS
        )
    symbols = [item.name for item in esimd_kernels(module.listing) if _is_chosen(item.name, request.pattern)]
    if not symbols:
        return []
    run_pipeline(module, options)
    names = {f"kernel{number}": symbol for number, symbol in enumerate(symbols)}  # dumps are named after them
    others = [item.name for item in module.listing.kernels() if item.name not in symbols]
    for name, symbol in (*names.items(), *((f"other{n}", symbol) for n, symbol in enumerate(others))):
        module.rename_function(symbol, name)
    sources = advice.read_sources(module, list(names))
    for function in module.listing.definitions():
        debug_info.step_over_library(function)
    spirv = to_spirv(module, options)
    flags = registers.LARGE if request.has_large_registers else request.image.options
    dumps = back_end.dumps(spirv, request.device, flags)
    pressures = back_end.pressures(spirv, request.device, flags)
    spills = any(
        dumps[name].kernel.memory_bytes("scratch")
        and dumps[name].stats["numGRFTotal"] < registers.LARGE_COUNT
        for name in names
    )
    roomy = back_end.dumps(spirv, request.device, registers.LARGE) if spills else {}
    kernels = []
    for name, symbol in names.items():
        kernel = _kernel(symbol, request.device, dumps[name], pressures.get(name, {}), sources[name].opening)
        kernel.advice = list(advice.advise(kernel, sources[name], roomy.get(name)))
        kernels.append(kernel)
    return kernels


def _kernel(
    symbol: str, device: str, dump: back_end.Dump, pressures: dict[int, int], opening: Place | None
) -> Kernel:
    steps, stats = dump.steps, dump.stats
    for step in steps:
        step.place, step.pressure = step.place or opening, pressures.get(step.origin or -1)
    return Kernel(
        symbol,
        readable(symbol),
        device,
        instructions=len(steps),
        registers=stats["numGRFUsed"],
        register_file=stats["numGRFTotal"],
        peak_pressure=max(pressures.values(), default=None),
        spill_bytes=dump.kernel.spill_bytes,
        private_bytes=dump.kernel.memory_bytes("global"),
        slm_bytes=dump.kernel.setting("slm_size"),
        threads_per_eu=stats["numThreads"],
        dpas=sum(bool(re.search(r"\bb?dpasw?\.", step.text)) for step in steps),
        estimated_cycles=stats["numCycles"],
        messages=dict(sorted(collections.Counter(step.message for step in steps if step.message).items())),
        lines=lines_of(steps),
        steps=steps,
    )
