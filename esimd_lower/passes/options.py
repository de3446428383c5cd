"""What a lowering can be asked to do differently."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from esimd_lower.passes.analysis.front_end import FrontEnd

Accessors = Literal["auto", "surface", "pointer"]


class Options(NamedTuple):
    accessors: Accessors = "auto"
    device: str | None = None
    honor_noinline: bool = False
    widen_messages: bool = True
    kernels_only: bool = False
    """Drop exported functions that nothing here needs, as a final link does."""

    # The pipeline reads these two off the input, which spares a pass printing the module again.
    front_end: "FrontEnd | None" = None
    is_unoptimized: bool = False
