"""Arrays of other libraries, as NumPy views. NumPy's own `from_dlpack` refuses bfloat16 and 8-bit floats."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esimd_runtime._values import ArgumentError

_CPU = 1
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}  # by DLPack's codes. Other floats are taken as their bits
_BFLOAT = 4
_READ_ONLY, _IS_COPY = 1, 2  # flags; a write to a copy would be lost
_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ("device_type", "device_id", "dimensions")),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        *((name, ctypes.POINTER(ctypes.c_int64)) for name in ("shape", "strides")),
        ("byte_offset", ctypes.c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        *((name, ctypes.c_void_p) for name in ("manager", "deleter")),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


class _Export:
    """Holds the capsule, and so the memory, for as long as a view of it lives."""

    def __init__(self, value: Any) -> None:
        try:
            self._capsule = value.__dlpack__(max_version=(1, 0))
        except TypeError:  # the protocol's way to tell a library from before version 1
            self._capsule = value.__dlpack__()
        name, flags = _name_of(self._capsule), 0
        address = _pointer_in(self._capsule, name)
        if name == b"dltensor_versioned":
            flags = _Versioned.from_address(address).flags
            address += _Versioned.tensor.offset
        tensor = self.tensor = _Tensor.from_address(address)
        size, count = tensor.bits * tensor.lanes // 8, tensor.dimensions
        self.__array_interface__ = {
            "version": 3,
            "data": ((tensor.data or 0) + tensor.byte_offset, bool(flags & (_READ_ONLY | _IS_COPY))),
            "typestr": f"<{_KINDS.get(tensor.code, 'u')}{size}",
            "shape": tuple(tensor.shape[:count]),
            "strides": tuple(size * step for step in tensor.strides[:count]) if tensor.strides else None,
        }


def as_numpy(value: Any) -> NDArray[Any]:
    """The type of its elements has `foreign` in its metadata if NumPy has none such."""
    if value.__dlpack_device__()[0] != _CPU:
        raise ArgumentError("the array is not in the CPU's memory")
    if getattr(value, "is_neg", bool)():  # PyTorch exports such a view without its sign
        raise ArgumentError("the tensor is a negated view", note="use its resolve_neg()")
    try:
        export = _Export(value)
    except (BufferError, RuntimeError) as error:
        raise ArgumentError(f"the array cannot be shared through DLPack: {error}") from None
    array, code = np.asarray(export), export.tensor.code
    if code in _KINDS:
        return array
    return array.view(
        np.dtype(array.dtype, metadata={"foreign": "bfloat16" if code == _BFLOAT else "float8"})
    )
