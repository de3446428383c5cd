"""What a lowering can be asked to do differently."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from esimd_lower.passes.analysis.front_end import FrontEnd

Accessors = Literal["auto", "surface", "pointer"]

WORKAROUNDS = (
    "abs-in-logic",
    "abs-of-constant",
    "atomic-feedback",
    "branch-on-any",
    "dpas-alignment",
    "empty-rgba-mask",
    "float-atomic-loop",
    "fused-saturation",
    "gathered-operand",
    "generic-local-pointer",
    "ieee-root",
    "invoked-division",
    "invoked-stack",
    "load-inside-access",
    "local-copy-alignment",
    "long-shift",
    "mask-offset",
    "masked-bfloat",
    "masked-comparison",
    "masked-raw-send",
    "narrow-counter",
    "padded-comparison",
    "phi-copy-order",
    "region-across-rows",
    "result-in-place",
    "returned-parts",
    "saturated-difference",
    "scattered-lane",
    "select-into-region",
    "signed-operand",
    "split-carry",
    "subtracted-offset",
    "two-lane-split",
    "unreserved-local-accessor",
    "variable-descriptor",
    "wide-column",
    "wide-private-access",
    "widened-abs",
)
"""The names of those in `workarounds/`, for command lines that are read before LLVM is loaded."""


TUNINGS = (
    "align-blocks",
    "array-registers",
    "copy-blocks",
    "decode-bytes",
    "fast-loops",
    "gather-scalars",
    "join-accesses",
    "narrow-counters",
    "narrow-products",
    "unroll-constant-loops",
    "unroll-loops",
)
"""Likewise, of the rewrites in `tuning/`."""


def tunings_named(names: Iterable[str]) -> tuple[str, ...]:
    return _named("rewrite", TUNINGS, names)


def workarounds_named(names: Iterable[str]) -> tuple[str, ...]:
    return _named("workaround", WORKAROUNDS, names)


def _named(kind: str, known: tuple[str, ...], names: Iterable[str]) -> tuple[str, ...]:
    """`all` stands for every one."""
    given = set(names)
    for name in sorted(given - {"all", *known}):
        raise ValueError(f"unknown {kind} {name!r}: choose from {', '.join(known)}, or all")
    return tuple(name for name in known if given & {name, "all"})


class Options(NamedTuple):
    accessors: Accessors = "auto"
    device: str | None = None
    honor_noinline: bool = False
    widen_messages: bool = True
    kernels_only: bool = False
    """Drop exported functions that nothing here needs, as a final link does."""
    no_workarounds: tuple[str, ...] = ()
    no_tunings: tuple[str, ...] = ()

    # The pipeline reads these two off the input, which spares a pass printing the module again.
    front_end: "FrontEnd | None" = None
    is_unoptimized: bool = False
