"""From the values that a kernel captures to the arguments that the runtime sets."""

from collections.abc import Sequence
from dataclasses import dataclass

from esimd_lower import LoweringError
from esimd_runtime._header import KernelInfo, Parameter

_BUFFER_TARGETS = (2014, 2015)  # device, constant_buffer
_LOCAL_TARGET = 2016
_IMAGE_TARGETS = (2017, 2020)  # image, image_array
_BYTES_PER_DIMENSION = 8
_MAX_DIMENSIONS = 3
_RANGES = ("access_range", "memory_range", "offset")
_HANDLES = {
    "pointer": "pointer",
    "sampler": "sampler",
    "specialization_constants_buffer": "specialization_constants",
    "work_group_memory": "local",
    "dynamic_work_group_memory": "local",
}

_Shape = tuple[str, int | None]


@dataclass(frozen=True)
class Argument:
    kind: str
    """`buffer`, `local`, `access_range`, `memory_range`, `offset`, `pointer`, `data`, `image`, `sampler` or
    `specialization_constants`."""
    size: int | None
    """In bytes, of an argument that is passed by value."""
    parameter: int
    """The index of the captured value that it comes from."""
    index: int | None
    """Its position in the compiled kernel's signature; None if it is dead."""


def bind(kernel: KernelInfo, dead: Sequence[bool] = ()) -> list[Argument]:
    """Every argument of the kernel. `dead` has one flag for each, true where the optimizer removed it."""
    try:
        expanded = [
            (kind, size, number)
            for number, parameter in enumerate(kernel.parameters)
            for kind, size in _expand(parameter, kernel.is_esimd)
        ]
        if len(dead) not in (0, len(expanded)):
            message = f"it has {len(expanded)} arguments, but the dead-argument mask is for {len(dead)}"
            raise LoweringError(message, note="the header and the device code must come from one build")
    except LoweringError as error:
        error.kernel = kernel.name
        raise
    live = [position for position in range(len(expanded)) if not (len(dead) and dead[position])]
    indices = {position: index for index, position in enumerate(live)}
    return [Argument(*fields, indices.get(position)) for position, fields in enumerate(expanded)]


def _expand(parameter: Parameter, is_esimd: bool) -> list[_Shape]:
    if parameter.kind in ("accessor", "dynamic_accessor"):
        return _expand_accessor(parameter, is_esimd)
    if parameter.kind == "std_layout" and parameter.info >= 0:
        return [("data", parameter.info)]
    if parameter.kind == "stream":  # its text, its write position and its staging area; the latter's size
        return [*3 * _memory("buffer", 1, is_esimd), ("data", 8)]
    if parameter.kind in _HANDLES:
        return [(_HANDLES[parameter.kind], None)]
    raise LoweringError(f"cannot bind a parameter of kind_{parameter.kind} with info {parameter.info}")


def _expand_accessor(accessor: Parameter, is_esimd: bool) -> list[_Shape]:
    if 0 <= accessor.dimensions <= _MAX_DIMENSIONS:
        if accessor.target in _BUFFER_TARGETS:
            return _memory("buffer", accessor.dimensions, is_esimd)
        if accessor.target == _LOCAL_TARGET:
            return _memory("local", accessor.dimensions, is_esimd)
        if accessor.target in _IMAGE_TARGETS:
            return [("image", None)]
    raise LoweringError(
        f"cannot bind an accessor with target {accessor.target} and {accessor.dimensions} dimensions"
    )


def _memory(kind: str, dimensions: int, is_esimd: bool) -> list[_Shape]:
    """An ESIMD kernel gets the memory alone; an ordinary one also gets its ranges and offset."""
    size = _BYTES_PER_DIMENSION * max(dimensions, 1)
    return [(kind, None), *((part, size) for part in _RANGES if not is_esimd)]
