"""The options of `esimd-run` that work on the translation alone, and run no program."""

from collections.abc import Sequence

from esimd_lower._api import blaming
from esimd_lower._cpu.image import own_kernels
from esimd_lower._cpu.options import Options
from esimd_lower._cpu.pipeline import BY_NAME, PIPELINE
from esimd_lower._cpu.reading import read_images
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._ir import parts
from esimd_lower._ir.passes import Runner, summaries
from esimd_lower._tools.files import MAX_FILE_BYTES, read_bytes
from esimd_lower._tools.streams import write_out


def list_passes() -> int:
    write_out(summaries(PIPELINE))
    return 0


def run_passes(names: Sequence[str], files: Sequence[str], options: Options) -> int:
    """Prints a module for each kernel, as each is translated by itself."""
    runner = Runner(options.printed)
    for file in files:
        with blaming(file):
            listing = read_images((read_bytes(file, MAX_FILE_BYTES),)).listing
            kernels = own_kernels(listing, bool(options.check))
            require(kernels, "it has no ESIMD kernel in GenX IR or SPIR-V")
            for kernel in kernels:
                translation = Translation(parts.extract(listing, kernel.name), kernel.name, options)
                runner.run(translation.module, [BY_NAME[name] for name in names], translation)
                translation.module.verify()
                write_out(str(translation.module))
    if options.is_timed:
        runner.print_times()
    return 0
