"""The instructions and messages that kernels execute as machine code."""

from collections.abc import Iterator
from statistics import geometric_mean

from esimd_lower.passes.options import TUNINGS
from measuring import Row
from support.executed import executed, program

_AWKWARD = ((128, 0), (384, 0), (4096, 4))
"""Widths and offsets: short rows, and pointers that are aligned to no more than they must be."""


def beside_intel() -> Iterator[Row]:
    ours, theirs = program(), program(driver="icpx")
    for device in ("bmg", "lnl", "pvc", "dg2"):
        found, peer = executed(ours, device), executed(theirs, device)
        for unit, limit in (("instructions", 0.75), ("messages", 0.6)):
            own, other = getattr(found, unit), getattr(peer, unit)
            yield from (
                Row(f"{name}: {unit}", own[name], other[name], unit) for name in own if device == "bmg"
            )
            means = (geometric_mean(side.values()) for side in (own, other))
            yield Row(f"{device}: mean of {len(own)} kernels", *means, unit, limit if device == "bmg" else 1)
    for width, offset in _AWKWARD:
        own, other = (executed(side, "bmg", width, offset).instructions for side in (ours, theirs))
        worst = max(own, key=lambda name: own[name] / other[name])
        yield Row(
            f"worst at width {width}, offset {offset}: {worst}", own[worst], other[worst], "instructions", 1.1
        )


def rewrites() -> Iterator[Row]:
    """One that gains under 3% on every kernel is not worth its code."""
    shapes = (4096, 0), *_AWKWARD
    whole = [executed(program(), "bmg", *shape) for shape in shapes]
    for name in TUNINGS:
        without = [executed(program(f"--esimd-no-tuning={name}"), "bmg", *shape) for shape in shapes]
        rows = (
            Row(
                f"{name} ({kernel}, width {width})",
                getattr(own, unit)[kernel],
                getattr(other, unit)[kernel],
                unit,
                0.97,
            )
            for (width, _), own, other in zip(shapes, whole, without, strict=True)
            for unit in ("instructions", "messages")
            for kernel in own.instructions
        )
        yield min(rows, key=lambda row: row.ratio)
