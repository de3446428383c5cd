"""A roofline: how long a kernel's bytes and its arithmetic would each take at a GPU's published peaks."""

import collections
import re
from collections.abc import Sequence

from esimd_lower._findings.traffic import CACHE_LINE_BYTES
from esimd_lower._genx.devices import Device, device_named
from esimd_lower._genx.products import product_of
from esimd_lower._inspect.assembly import global_bytes
from esimd_lower._inspect.figures import Kernel, Model, Place, Step

_DPAS = re.compile(r"\bb?dpasw?\.\d+x(\d+)")
_LANES, _TYPE = re.compile(r"\((\d+)\|"), re.compile(r":(u?[bwdq]|[hbd]?f)\b")
_TYPE_BYTES = {"b": 1, "w": 2, "hf": 2, "bf": 2, "d": 4, "f": 4, "q": 8, "df": 8}
_NAMES = {"memory": "memory", "vector": "vector arithmetic", "matrix": "DPAS"}


def _work(step: Step, device: Device) -> dict[str, float]:
    """Bytes, and cycles of one EU. It computes one register in a cycle, and a row of DPAS in two, or one."""
    if found := _DPAS.search(step.text):
        return {"matrix": int(found[1]) * (1 if device.family == "pvc" else 2)}
    lanes, type = _LANES.search(step.text), _TYPE.search(step.text)
    if step.message or step.is_spill or not (lanes and type):
        return {"memory": global_bytes(step, device.register_bytes), "vector": 1}
    return {"vector": max(1, int(lanes[1]) * _TYPE_BYTES[type[1].removeprefix("u")] / device.register_bytes)}


def _total(steps: Sequence[Step], times: Sequence[float], device: Device) -> dict[str, float]:
    total = dict.fromkeys(_NAMES, 0.0)
    for step, count in zip(steps, times, strict=True):
        for unit, amount in _work(step, device).items():
            total[unit] += amount * count
    return total


def _subject(kernel: Kernel, device: Device) -> tuple[str, dict[str, float]]:
    """The run if there is one. Its counts are by line, so a line's instructions share them evenly."""
    if kernel.executed_instructions:
        counts: dict[Place | None, int] = {line.place: line.counted("instructions") for line in kernel.lines}
        counts = counts or {None: kernel.executed_instructions}
        sizes = collections.Counter(step.place for step in kernel.steps)
        times = [counts.get(step.place, 0) / sizes[step.place] for step in kernel.steps]
        fetched = (kernel.cache_lines or 0) * CACHE_LINE_BYTES  # memory moves whole lines
        return "the profiled run", _total(kernel.steps, times, device) | {"memory": fetched}
    if not kernel.loops:
        return "one thread", _total(kernel.steps, [1] * len(kernel.steps), device)
    nested = [set(loop.steps) for loop in kernel.loops]
    innermost = [loop for loop in kernel.loops if not any(other < set(loop.steps) for other in nested)]
    loop = max(innermost, key=lambda loop: loop.instructions)
    place = f" at {Place(loop.file, loop.line)}" if loop.file and loop.line else ""
    steps = [kernel.steps[number] for number in loop.steps]
    return f"a trip of the largest inner loop{place}", _total(steps, [1] * len(steps), device)


def _duration(nanoseconds: float) -> str:
    for unit, size in (("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.3g} ns"


def model_of(kernel: Kernel) -> Model:
    device = device_named(kernel.device)
    threads, product = kernel.threads_per_eu * device.eus, product_of(device)
    room = f"{kernel.threads_per_eu} threads fit on each of {device.eus} EUs"
    if kernel.slm_bytes:
        room += f", and its own SLM lets {device.slm_bytes // kernel.slm_bytes} groups share a core"
    if not product:
        return Model(None, f"{device.name} has no published peaks. {room}.", {}, threads)
    subject, work = _subject(kernel, device)
    cycles = device.eus * product.megahertz / 1000  # in a nanosecond
    peaks = {"memory": product.gigabytes_per_second, "vector": cycles, "matrix": cycles}
    times = {unit: work[unit] / peaks[unit] for unit in _NAMES}
    bound, teraflops = max(times, key=times.__getitem__), cycles * device.register_bytes / 2 / 1000
    parts = {
        "memory": f"{work['memory']:,.0f} bytes take {_duration(times['memory'])} at {peaks['memory']} GB/s",
        "vector": f"{work['vector']:,.0f} vector cycles take {_duration(times['vector'])} "
        f"at {teraflops:.1f} TFLOPS",
        "matrix": f"{work['matrix']:,.0f} DPAS cycles take {_duration(times['matrix'])}",
    }
    listed = ", ".join(text for unit, text in parts.items() if work[unit] or unit != "matrix")
    text = (
        f"probably bound by {_NAMES[bound]} ({product.name}, no cache hits). For {subject}, {listed}. {room}."
    )
    return Model(bound, text, times, threads)
