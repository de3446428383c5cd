"""What a lowering can be asked to do differently."""

from dataclasses import dataclass
from typing import Literal

Accessors = Literal["auto", "surface", "pointer"]


@dataclass(frozen=True)
class Options:
    accessors: Accessors = "auto"
    device: str | None = None
    honor_noinline: bool = False
    widen_messages: bool = True
    kernels_only: bool = False
    """Drop exported functions that nothing here needs, as a final link does."""
