"""What a launch takes besides arrays and numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esimd_lower import LoweringError

Shape = int | tuple[int, ...]
"""In SYCL's and NumPy's order: the last dimension varies fastest."""


class ArgumentError(LoweringError, ValueError):
    """A launch does not fit its kernel. No array has changed."""


@dataclass(frozen=True, eq=False)
class Accessor:
    """An array of which an ordinary kernel sees a part, as through a ranged `sycl::accessor`."""

    array: NDArray[Any]
    range: Shape | None = None
    """By default, all from `offset` to the end."""
    offset: Shape | None = None


@dataclass(frozen=True)
class Local:
    """The shape, in elements, of a `sycl::local_accessor`."""

    shape: Shape


@dataclass(frozen=True)
class NdRange:
    """The work-items of a launch and of each work-group, as in `sycl::nd_range`."""

    global_size: Shape
    local_size: Shape


def as_tuple(shape: object, what: str) -> tuple[int, ...]:
    sizes = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if not all(isinstance(size, int | np.integer) and 0 <= size < 2**63 for size in sizes):
        raise ArgumentError(f"{what} must be a size or a tuple of sizes, not {shape!r}")
    return tuple(map(int, sizes))


def launch_sizes(
    size: Shape | NdRange, dimensions: int | None
) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
    """The global and the local size in OpenCL's order, which is the reverse of SYCL's."""
    whole = as_tuple(size.global_size if isinstance(size, NdRange) else size, "the launch's size")
    if not 1 <= len(whole) <= 3:
        raise ArgumentError(f"a launch has 1 to 3 dimensions, not {len(whole)}")
    if dimensions not in (None, len(whole)):
        raise ArgumentError(f"its index has {dimensions} dimensions, but the launch's size is {whole}")
    if not isinstance(size, NdRange):
        return whole[::-1], None
    group = as_tuple(size.local_size, "the local size")
    if len(group) != len(whole) or any(
        not part or total % part for total, part in zip(whole, group, strict=True)
    ):
        raise ArgumentError(f"the local size {group} does not divide the global size {whole}")
    return whole[::-1], group[::-1]
