"""Parsing and verifying bitcode on a second core, while Python is still importing llvmlite and the passes.

So this calls llvmlite's C library directly, with the prototypes of `llvmlite/binding/module.py`.
"""

import ctypes
import os
import threading
from collections.abc import Iterable
from typing import NamedTuple

import llvmlite.utils

_LIBRARY = os.path.join(
    os.path.dirname(llvmlite.utils.__file__), "binding", llvmlite.utils.get_library_name()
)


def load_ahead() -> threading.Thread:
    """Start loading the library. `ctypes.CDLL` would hold Python's lock meanwhile."""
    arguments = os.fsencode(_LIBRARY), os.RTLD_NOW
    thread = threading.Thread(target=ctypes.CDLL(None).dlopen, args=arguments, daemon=True)
    thread.start()
    return thread


class Addresses(NamedTuple):
    module: int
    context: int


class ReadAhead:
    def __init__(self, bitcodes: Iterable[bytes]) -> None:
        self._library = ctypes.CDLL(_LIBRARY)
        self._library.LLVMPY_SetCommandLine(b"", b"--disable-auto-upgrade-debug-info")  # as in `_ir/llvm.py`
        self._library.LLVMPY_ContextCreate.restype = ctypes.c_void_p
        self._library.LLVMPY_ParseBitcode.restype = ctypes.c_void_p
        self._library.LLVMPY_VerifyModule.restype = ctypes.c_bool
        self._valid: list[Addresses] = []
        self._thread = threading.Thread(target=self._read, args=[list(bitcodes)], daemon=True)
        self._thread.start()

    def _read(self, bitcodes: list[bytes]) -> None:
        library, error = self._library, ctypes.byref(ctypes.c_char_p())
        for data in bitcodes:
            context = library.LLVMPY_ContextCreate()
            module = library.LLVMPY_ParseBitcode(
                ctypes.c_void_p(context), data, ctypes.c_size_t(len(data)), error
            )
            if not module or library.LLVMPY_VerifyModule(ctypes.c_void_p(module), error):
                return
            self._valid.append(Addresses(module, context))

    def wait(self) -> list[Addresses]:
        """The modules before the first that is not valid. A process may fork only after this."""
        self._thread.join()
        return self._valid
