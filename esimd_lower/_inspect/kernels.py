"""The figures that all kinds of kernel have."""

import collections
import re

from esimd_lower._genx.devices import device_named
from esimd_lower._inspect.figures import Kernel, Step, lines_of
from esimd_lower._inspect.loops import find_loops
from esimd_lower._ir.names import readable
from esimd_lower._xe import zebin


def kernel_of(
    symbol: str, device: str, described: zebin.Kernel, steps: list[Step], registers: int, cycles: int | None
) -> Kernel:
    gpu = device_named(device)
    return Kernel(
        symbol,
        readable(symbol),
        device,
        instructions=len(steps),
        registers=registers,
        register_file=described.setting("grf_count"),
        peak_pressure=max((step.pressure for step in steps if step.pressure is not None), default=None),
        spill_bytes=described.spill_bytes,
        private_bytes=described.memory_bytes("global"),
        slm_bytes=described.setting("slm_size"),
        threads_per_eu=described.setting("eu_thread_count") or gpu.threads_per_eu,
        dpas=sum(bool(re.search(r"\bb?dpasw?\.", step.text)) for step in steps),
        estimated_cycles=cycles,
        messages=dict(sorted(collections.Counter(step.message for step in steps if step.message).items())),
        lines=lines_of(steps),
        steps=steps,
        loops=find_loops(steps, gpu.register_bytes),
    )
