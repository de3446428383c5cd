"""Checking one Python value against what the kernel declares, and turning it into kernel arguments."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from esimd_runtime._binder import Argument
from esimd_runtime._dlpack import as_numpy
from esimd_runtime._values import Accessor, ArgumentError, Local, as_tuple

if TYPE_CHECKING:
    from esimd_lower._for_runtime import CppType


class Slot(NamedTuple):
    """One value that the kernel captures."""

    name: str
    type: CppType
    is_const: bool
    dimensions: int
    """Of an accessor."""
    arguments: list[Argument]

    @property
    def kind(self) -> str:
        return self.arguments[0].kind


class Memory(NamedTuple):
    array: NDArray[Any]
    is_const: bool


class LocalBytes(NamedTuple):
    size: int


Marshalled = Memory | LocalBytes | bytes | None
"""None is a null pointer."""


def marshal(slot: Slot, value: object, is_esimd: bool) -> list[Marshalled]:
    """One item for each of the slot's arguments."""
    if slot.kind == "buffer":
        items = _buffer(slot, value, is_esimd)
    elif slot.kind == "local":
        items = _local(slot, value)
    elif slot.kind == "pointer":
        items = [None if value is None else _pointer(slot, value)]
    else:
        items = [_data(slot, value)]
    return items[: len(slot.arguments)]  # an ESIMD kernel gets no ranges


def _buffer(slot: Slot, value: object, is_esimd: bool) -> list[Marshalled]:
    accessor = value if isinstance(value, Accessor) else Accessor(_array(value))
    array = _array(accessor.array)
    shape = _buffer_shape(slot, array)
    start = (0,) * len(shape) if accessor.offset is None else as_tuple(accessor.offset, "the offset")
    rest = tuple(size - skipped for size, skipped in zip(shape, start, strict=False))
    extent = rest if accessor.range is None else as_tuple(accessor.range, "the range")
    if is_esimd and (any(start) or extent != shape):
        raise ArgumentError(
            "an ESIMD kernel is not told an accessor's range and offset, so it would start at element 0",
            note="pass a slice of the array, or pass the offset as a separate value",
        )
    if not len(shape) == len(start) == len(extent):
        raise ArgumentError(f"its range and offset must have {len(shape)} dimensions")
    if not all(0 <= size <= room for size, room in zip(extent, rest, strict=True)):
        raise ArgumentError(f"range {extent} at offset {start} leaves the array's shape {shape}")
    return [Memory(array, slot.is_const), *map(_sizes, (extent, shape, start))]


def _buffer_shape(slot: Slot, array: NDArray[Any]) -> tuple[int, ...]:
    """In elements. A class such as `float4` may be spread over further axes of the array."""
    _check_elements(slot.type, array)
    if slot.dimensions == 0 and array.nbytes == slot.type.size:
        return (1,)
    shape, inner = array.shape[: slot.dimensions], array.shape[slot.dimensions :]
    fills_element = math.prod(inner) * array.itemsize == slot.type.size and not (inner and slot.type.dtype)
    if len(shape) != slot.dimensions or not fills_element:
        wanted = f"a {slot.dimensions}-dimensional accessor of {slot.type.name}"
        raise ArgumentError(f"it is {wanted}, but the array has shape {array.shape} of {array.dtype}")
    return shape


def _local(slot: Slot, value: object) -> list[Marshalled]:
    if not isinstance(value, Local):
        raise ArgumentError(f"it is local memory, so it takes Local(shape), not {_describe(value)}")
    shape = as_tuple(value.shape, "its shape") or (1,)
    if len(shape) != max(slot.dimensions, 1):
        raise ArgumentError(f"it has {slot.dimensions} dimensions, but its shape is given as {shape}")
    return [LocalBytes(max(math.prod(shape) * slot.type.size, 1)), *3 * [_sizes(shape)]]


def _pointer(slot: Slot, value: object) -> Memory:
    array = _array(value)
    _check_elements(slot.type, array)
    if slot.type.size and array.nbytes % slot.type.size:
        raise ArgumentError(f"the array's {array.nbytes} bytes are no whole number of {slot.type.name}")
    return Memory(array, slot.is_const)


def _array(value: object) -> NDArray[Any]:
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        value = as_numpy(value)
    if not isinstance(value, np.ndarray):
        raise ArgumentError(f"it takes a NumPy array, or one that speaks DLPack, not {_describe(value)}")
    if not value.flags.c_contiguous:
        raise ArgumentError("the array is not contiguous in C order", note="use numpy.ascontiguousarray")
    return value


def _check_elements(element: CppType, array: NDArray[Any]) -> None:
    foreign = array.dtype.metadata and array.dtype.metadata.get("foreign")
    if element.dtype:
        fits, wanted = array.dtype == element.dtype, str(np.dtype(element.dtype))
    else:
        fits = element.size % max(array.itemsize, 1) == 0 and array.dtype.isnative
        fits &= "bfloat16" not in element.name or array.dtype != np.float16
        wanted = f"{element.size} bytes"
    if not fits or array.dtype.hasobject:
        raise ArgumentError(
            f"its elements are {element.name} ({wanted}), but the array's are {foreign or array.dtype}"
        )
    _check_members(element, array.dtype)


def _check_members(whole: CppType, given: np.dtype[Any]) -> None:
    """Bytes, records and unsigned integers are taken as bits. Other numbers must occur in the class."""
    members = list(map(np.dtype, whole.members))
    has_bytes = any(item.itemsize == 1 for item in (given, *members))
    if given.kind not in "ifc" or whole.dtype or has_bytes or not members:
        return
    twin = f"f{given.itemsize // 2}" if given.kind == "c" else given.str.replace("i", "u")
    if given not in members and np.dtype(twin) not in members:
        raise ArgumentError(
            f"{whole.name} holds {' and '.join(map(str, members))}, but the array's elements are {given}",
            note="convert it, or pass a view of unsigned integers if its bits are meant",
        )


def _data(slot: Slot, value: Any) -> bytes:
    if slot.type.dtype:
        return _number(slot.type, value)
    size = slot.arguments[0].size
    is_numpy = isinstance(value, np.ndarray | np.generic)
    with contextlib.suppress(TypeError):
        data = value.tobytes() if is_numpy else memoryview(value).tobytes()
        if len(data) == size and not (is_numpy and value.dtype.hasobject):
            if is_numpy:
                _check_members(slot.type, value.dtype)
            return bytes(data)
    note = "pass a NumPy record or array, a ctypes structure, or bytes"
    raise ArgumentError(f"it takes {size} bytes of plain data, not {_describe(value)}", note=note)


def _number(declared: CppType, value: object) -> bytes:
    """As in C++, a number converts to the declared type; but never from float to integer, or by overflow."""
    dtype = np.dtype(declared.dtype)
    given = value.item() if isinstance(value, np.generic) else value
    allowed = {"b": (bool,), "f": (int, float), "c": (int, float, complex)}.get(dtype.kind, (int,))
    if not isinstance(given, allowed):
        raise ArgumentError(f"it takes {declared.name} ({dtype}), not {_describe(value)}")
    with contextlib.suppress(OverflowError, FloatingPointError):
        with np.errstate(over="raise"):
            converted = np.array(given, dtype)
        if dtype.kind not in "iu" or converted.item() == given:  # NumPy 1 wraps integers around
            return converted.tobytes()
    raise ArgumentError(f"{given} does not fit {declared.name} ({dtype})")


def _sizes(shape: tuple[int, ...]) -> bytes:
    return np.array(shape, np.uint64).tobytes()


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with {value.nbytes} bytes"
    return f"{len(value)} bytes" if isinstance(value, bytes) else f"a value of type {type(value).__name__}"
