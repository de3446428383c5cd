"""The layer inside this Python process, so that SYCL libraries in it find the CPU as their GPU."""

import contextlib
import ctypes
import functools
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyopencl

from esimd_lower._checks.outcome import Outcome, read_outcome
from esimd_lower._checks.suppressions import Suppression
from esimd_lower._cpu.activation import environment
from esimd_lower._cpu.device import cpu_device
from esimd_lower._cpu.options import Options
from esimd_lower._native.library import write_layer
from esimd_lower._tools import toolchain
from esimd_lower._tools.files import decode_text, encode_text

_LAYER = "libesimd-layer.so"
_LOCK = threading.Lock()


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="esimd-layer-", ignore_cleanup_errors=True)


@functools.cache
def _own_layer() -> Path:
    return write_layer(_folder().name)


def own_layer() -> ctypes.CDLL:
    with _LOCK:
        return ctypes.CDLL(os.fspath(_own_layer()))


class Layer:
    """OpenCL's loader reads its settings once, so a process can have only one."""

    def __init__(self, options: Options) -> None:
        self.options, self._findings = options, Path(_folder().name, "findings")
        inherited = [path for path in os.environ.get("OPENCL_LAYERS", "").split(":") if path.endswith(_LAYER)]
        self._reports_elsewhere = bool(inherited)  # to an esimd-run around this process
        cpu_device()  # which makes the runtime fit the C++ library that Python has loaded
        with contextlib.suppress(pyopencl.Error):
            pyopencl.get_platforms()  # pyopencl has a loader of its own, which is to stay as it is
        self._findings.mkdir(exist_ok=True)
        self._variables = {} if inherited else environment([], _own_layer(), self._findings, options)
        self._library = ctypes.CDLL(inherited[0] if inherited else os.fspath(_own_layer()), os.RTLD_GLOBAL)
        self._library.esimd_enter_python(False)
        self._library.esimd_take_refusal.restype = ctypes.c_char_p
        self._library.esimd_restart_findings.restype = ctypes.c_bool

    @contextlib.contextmanager
    def in_environment(self) -> Iterator[None]:
        """SYCL must start inside this. So may other programs, whose findings are then ours too."""
        before = {name: os.environ.get(name) for name in self._variables}
        os.environ.update(self._variables)
        try:
            yield
        finally:
            for name, value in before.items():
                os.environ.pop(name, None) if value is None else os.environ.update({name: value})

    def serve_tensors(self) -> None:
        """Kernels may then use the host's memory, and each command ends before its submission returns."""
        self._library.esimd_enter_python(True)
        ctypes.CDLL(os.fspath(toolchain.dpcpp_root() / "lib/libOpenCL.so.1"))

    def declare_tensor(self, address: int, size: int, description: str) -> None:
        self._library.esimd_declare_tensor(
            ctypes.c_void_p(address), ctypes.c_size_t(size), encode_text(description)
        )

    def forget_tensor(self, address: int) -> None:
        self._library.esimd_forget_tensor(ctypes.c_void_p(address))

    def take_refusal(self) -> str | None:
        """Why this thread's last kernel was refused."""
        text = self._library.esimd_take_refusal()
        return text and decode_text(text).removeprefix("error: ")

    def take_outcome(self, suppressions: Sequence[Suppression], is_due: bool = False) -> Outcome:
        """All since it was last taken. Unless it `is_due`, only if this process has a finding."""
        if self._reports_elsewhere or not (self._library.esimd_restart_findings(is_due) or is_due):
            return Outcome()
        outcome = read_outcome(self._findings, suppressions)
        for path in self._findings.iterdir():
            path.unlink()
        return outcome
