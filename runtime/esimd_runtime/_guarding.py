"""Memory that lies far from all other memory."""

import ctypes
import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

_GUARD_BYTES = 1 << 33  # on each side: more than a 32-bit offset reaches. It costs only addresses
_SLACK_BYTES = mmap.PAGESIZE  # a GPU forgives a block that overhangs its array a little
_PROT_NONE, _MAP_NORESERVE = 0, 0x4000

_protect = ctypes.CDLL(None).mprotect
_protect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


def guarded_bytes(size: int) -> NDArray[Any]:
    usable = size + 2 * _SLACK_BYTES
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
    try:
        guard, pages = _GUARD_BYTES, mmap.mmap(-1, usable + 2 * _GUARD_BYTES, flags)
    except OSError:  # the address space is limited
        guard, pages = _SLACK_BYTES, mmap.mmap(-1, usable + 2 * _SLACK_BYTES, flags)
    whole = np.frombuffer(pages, np.uint8)
    _protect(whole.ctypes.data, whole.size, _PROT_NONE)
    _protect(whole.ctypes.data + guard, usable, mmap.PROT_READ | mmap.PROT_WRITE)
    return whole[guard + _SLACK_BYTES :][:size]
