"""The layer inside this Python process, so that SYCL libraries in it find the CPU as their GPU."""

import contextlib
import ctypes
import functools
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyopencl

from esimd_lower._cpu import server
from esimd_lower._cpu.activation import environment
from esimd_lower._cpu.device import load_runtime
from esimd_lower._cpu.options import Options
from esimd_lower._findings.inbox import Inbox
from esimd_lower._findings.outcome import Outcome
from esimd_lower._findings.suppressions import Suppression
from esimd_lower._native.abi import Check, Mode
from esimd_lower._native.library import write_layer
from esimd_lower._tools import toolchain
from esimd_lower._tools.files import decode_output

_LAYER = "libesimd-layer.so"
_LOCK = threading.Lock()


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="esimd-layer-", ignore_cleanup_errors=True)


@functools.cache
def _server_folder() -> str:
    server.spawn(_folder().name)
    return _folder().name


def server_folder() -> str:
    """Starts this process's own server."""
    with _LOCK:
        return _server_folder()


@functools.cache
def _own_layer() -> Path:
    return write_layer(_folder().name)


def own_layer() -> ctypes.CDLL:
    with _LOCK:
        return ctypes.CDLL(os.fspath(_own_layer()))


class OuterRun(NamedTuple):
    """An `esimd-run` or a pytest that has started this process."""

    layer: Path
    server: str
    options: Options
    findings: Path
    seed: int | None


def outer_run() -> OuterRun | None:
    layers = [path for path in os.environ.get("OPENCL_LAYERS", "").split(":") if path.endswith(_LAYER)]
    if not layers:
        return None
    options, seed = Options.decode(os.environb[b"ESIMD_RUN_OPTIONS"]), os.environ.get("ESIMD_RUN_SEED")
    return OuterRun(
        Path(layers[0]),
        os.environ["ESIMD_RUN_SERVER"],
        options,
        Path(os.environ["ESIMD_RUN_FINDINGS"]),
        int(seed) if seed else None,
    )


@contextlib.contextmanager
def _with_variables(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables if os.environ.get(name) != variables[name]}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None) if value is None else os.environ.update({name: value})


class _PendingCall:
    """To the interpreter, `PyObject_IsTrue` of this is a pending call that may raise."""

    def __init__(self, function: Callable[[], None]) -> None:
        self._function = function

    def __bool__(self) -> bool:
        __tracebackhide__ = True
        self._function()
        return False


class Layer:
    """OpenCL's loader reads its settings once, so a process can have only one."""

    def __init__(self) -> None:
        outer = outer_run()
        self._path, self._seed = (outer.layer, outer.seed) if outer else (_own_layer(), None)
        self._server = outer.server if outer else server_folder()
        self.options, self._reports_elsewhere = outer.options if outer else Options(), bool(outer)
        self._inbox, self._lock = Inbox(Path(_folder().name, "findings")), threading.Lock()
        self._listener: _PendingCall | None = None
        load_runtime()  # which makes it fit the C++ library that Python has loaded
        # pyopencl has a loader of its own, which is to stay without the layer. But it calls SYCL's loader
        # if a library has made that one global, and SYCL's must not start before the layer is named.
        if not hasattr(ctypes.CDLL(None), "clGetPlatformIDs"):
            with contextlib.suppress(pyopencl.Error), _with_variables({"OPENCL_LAYERS": ""}):
                pyopencl.get_platforms()
        self._library = ctypes.CDLL(os.fspath(self._path), os.RTLD_GLOBAL)
        self._library.esimd_enter_python()
        self._library.esimd_take_refusal.restype = ctypes.c_char_p
        self._library.esimd_has_started.restype = ctypes.c_bool
        self._library.esimd_restart_findings.restype = ctypes.c_bool

    def require(
        self, check: Check, device: str | None, mode: Mode = Mode.IR, takes_findings: bool = False
    ) -> None:
        """Have at least these checks, this device and this mode. The findings come to this process if it
        `takes_findings`, or if the command around it has asked for less."""
        wanted = self.options._replace(check=self.options.check | check, device=device or self.options.device)
        wanted = wanted._replace(mode=max(mode, wanted.mode)).completed()
        if wanted == self.options and not (takes_findings and self._reports_elsewhere):
            return
        if self._library.esimd_has_started():
            raise ValueError("this process already runs with other checks, another device or another mode")
        self.options, self._reports_elsewhere = wanted, False

    def in_environment(self) -> contextlib.AbstractContextManager[None]:
        """SYCL must start inside this. So may other programs, whose findings are then ours too."""
        if self._reports_elsewhere:
            return contextlib.nullcontext()
        return _with_variables(
            environment([], self._path, self._server, self._inbox.folder, self.options, self._seed)
        )

    def serve_tensors(self) -> None:
        """Kernels may then use the host's memory, and each command ends before its submission returns."""
        self._library.esimd_serve_tensors()
        ctypes.CDLL(os.fspath(toolchain.dpcpp_root() / "lib/libOpenCL.so.1"))

    def listen(self, on_finding: Callable[[], None]) -> None:
        """After a command with a finding, the main thread calls `on_finding` as soon as it runs Python code
        again. What that raises is raised there.
        """
        if self._listener is None:  # it must outlive the calls that are pending
            self._listener = _PendingCall(on_finding)
        self._library.esimd_listen(
            ctypes.pythonapi.Py_AddPendingCall,
            ctypes.pythonapi.PyObject_IsTrue,
            None if self._reports_elsewhere else ctypes.py_object(self._listener),
        )

    def take_refusal(self) -> str | None:
        """Why this thread's last kernel was refused."""
        text = self._library.esimd_take_refusal()
        return text and decode_output(text).removeprefix("error: ")

    def take_outcome(self, suppressions: Sequence[Suppression], is_due: bool = False) -> Outcome:
        """All since it was last taken. Unless it `is_due`, only if this process has a finding."""
        with self._lock:
            if self._reports_elsewhere or not (self._library.esimd_restart_findings(is_due) or is_due):
                return Outcome()
            return self._inbox.take(suppressions)
