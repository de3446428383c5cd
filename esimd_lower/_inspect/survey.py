"""The figures of the kernels in one module."""

import fnmatch
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from esimd_lower._errors import LoweringError
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._gpu import registers, spirv_words
from esimd_lower._gpu.invoke_simd import resolved
from esimd_lower._gpu.output import to_spirv
from esimd_lower._gpu.spirv_input import read_input
from esimd_lower._gpu.spirv_lines import with_user_lines
from esimd_lower._inspect import back_end
from esimd_lower._inspect.advice import advise
from esimd_lower._inspect.assembly import give_lines, give_pressures
from esimd_lower._inspect.causes import read_source
from esimd_lower._inspect.figures import Kernel
from esimd_lower._inspect.inputs import Image
from esimd_lower._inspect.kernels import kernel_of
from esimd_lower._inspect.ordinary import is_sycls_own, ordinary_kernels
from esimd_lower._ir import Module, debug_info, detours, parts
from esimd_lower._ir.names import readable
from esimd_lower.passes.analysis.sides import esimd_kernels
from esimd_lower.passes.options import TUNINGS, WORKAROUNDS, Options
from esimd_lower.passes.pipeline import run_pipeline


class Request(NamedTuple):
    image: Image
    device: str
    pattern: str
    has_large_registers: bool

    @property
    def flags(self) -> str:
        return registers.LARGE if self.has_large_registers else self.image.options

    def chooses(self, symbol: str) -> bool:
        names = symbol, readable(symbol), shortened(readable(symbol))
        return any(self.pattern in name or fnmatch.fnmatchcase(name, self.pattern) for name in names)


def survey(request: Request) -> list[Kernel]:
    code, options = request.image.code, Options(device=request.device)
    is_spirv = code.startswith(spirv_words.SPIRV_MAGIC)
    if is_spirv:  # show the program as it was built
        code = with_user_lines(code)  # which also spares us reading most of its debug information
        detour, twin = (prefix.encode() in code for prefix in (detours.PREFIX, detours.TWIN_PREFIX))
        options = options._replace(
            no_workarounds=() if detour else WORKAROUNDS, no_tunings=() if twin else TUNINGS
        )
    module = resolved(read_input(code))
    vector = [item.name for item in esimd_kernels(module.listing)]
    ordinary = [item.name for item in module.listing.kernels() if item.name not in vector]
    chosen, found = list(filter(request.chooses, ordinary)), []
    try:
        if chosen:
            own = code if is_spirv and not vector else _ordinary_side(module, chosen, options)
            found = list(ordinary_kernels(own, chosen, request.device, request.flags))
    except LoweringError as error:
        names = [shortened(readable(symbol)) for symbol in chosen if not is_sycls_own(symbol)]
        if names:
            print(
                f"note: the ordinary kernels {', '.join(names)} are left out: {error.message}",
                file=sys.stderr,
            )
    chosen = list(filter(request.chooses, vector))
    return [*(_vector_kernels(module, chosen, options, request) if chosen else ()), *found]


def _ordinary_side(module: Module, symbols: Sequence[str], options: Options) -> bytes:
    side = parts.extract(module.listing, *symbols)
    run_pipeline(side, options)
    return with_user_lines(to_spirv(side, options))


def _vector_kernels(
    module: Module, symbols: list[str], options: Options, request: Request
) -> Iterator[Kernel]:
    if len(symbols) < len(esimd_kernels(module.listing)):
        module = parts.extract(module.listing, *symbols)
    run_pipeline(module, options)
    names = {f"kernel{number}": symbol for number, symbol in enumerate(symbols)}  # dumps are named after them
    others = [item.name for item in module.listing.kernels() if item.name not in symbols]
    for name, symbol in (*names.items(), *((f"other{n}", symbol) for n, symbol in enumerate(others))):
        module.rename_function(symbol, name)
    sources = {name: read_source(module.listing.functions[name]) for name in names}
    for function in module.listing.definitions():
        debug_info.step_over_library(function)
    spirv, device = to_spirv(module, options), request.device
    dumps = back_end.dumps(spirv, device, request.flags)
    pressures = back_end.pressures(spirv, device, request.flags)
    spills = any(
        dumps[name].kernel.memory_bytes("scratch")
        and dumps[name].stats["numGRFTotal"] < registers.LARGE_COUNT
        for name in names
    )
    roomy = back_end.dumps(spirv, device, registers.LARGE) if spills else {}
    for name, symbol in names.items():
        source, (stats, described, steps) = sources[name], dumps[name]
        give_lines(steps, source.opening, source.opening_has_code)
        give_pressures(steps, pressures.get(name, {}))
        kernel = kernel_of(symbol, device, described, steps, stats["numGRFUsed"], stats["numCycles"])
        kernel.register_file, kernel.threads_per_eu = stats["numGRFTotal"], stats["numThreads"]
        kernel.local_accessors = source.local_accessors
        kernel.advice = list(advise(kernel, source, roomy.get(name)))
        yield kernel
