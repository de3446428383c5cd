"""The instructions of untuned GPU code, beside those from Intel's lowering and the same ocloc."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from esimd_lower import lower
from measuring import Row
from support.backend import compare, compile_images, compile_spirv
from support.building import CORPUS, compile_object, device_ir_of, link

_Counts = list[tuple[int, int]]


def _counts(object_file: Path, flags: list[str], device: str, stated: bool) -> _Counts:
    theirs = compile_images(link(object_file, *flags).images, device)
    ours = compile_spirv(
        lower(device_ir_of(object_file), device=device if stated else None, no_tunings="all").spirv(), device
    )
    compare(ours, theirs, worst=float("inf"))  # the same interfaces, and no new spills
    return [(ours[name].instructions, theirs[name].instructions) for name in theirs]


def _mean(name: str, counts: _Counts, limit: float) -> Row:
    ours, theirs = map(geometric_mean, zip(*counts, strict=True))
    return Row(f"{name}: mean of {len(counts)} kernels", ours, theirs, "instructions", limit)


def _invoke_simd() -> Row:
    """Its ESIMD code is no kernel, and only the drivers put it together with its caller."""
    program = CORPUS["invoke_simd_scan"]
    ours, theirs = (compile_images(program.link(by).images, program.device) for by in ("esimd-c++", "icpx"))
    (name,) = compare(ours, theirs, worst=float("inf"))
    return Row("invoke_simd_scan", ours[name].instructions, theirs[name].instructions, "instructions", 1.03)


def sizes() -> Iterator[Row]:
    programs = [program for name, program in CORPUS.items() if name != "invoke_simd_scan"]
    surfaces = ["-fno-sycl-esimd-force-stateless-mem"]
    copies = compile_object(Path(__file__).parent / "default_copies.cpp", *surfaces)
    for stated, how in ((False, ""), (True, ", --device")):
        counts = [pair for p in programs for pair in _counts(p.object(), p.flags, p.device, stated)]
        yield _mean(f"corpus{how}", counts, 0.96 if stated else 1)
        yield Row(f"corpus{how}: worst kernel", *max(counts, key=lambda n: n[0] / n[1]), "instructions", 1.03)
        yield _mean(f"default copies on dg2{how}", _counts(copies, surfaces, "dg2", stated), 0.96)
    yield _invoke_simd()
