"""The library that gives PyTorch an XPU. It is built from `xpu/` on first use, and loaded once."""

import ctypes
import functools
import os
import tempfile
from pathlib import Path

import torch

from esimd_lower import LoweringError, _for_runtime
from esimd_runtime._session import SESSION

TORCH = Path(torch.__file__).parent
OWN_HEADERS = Path(__file__).with_name("include")
ABI_FLAG = f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"

_SOURCES = Path(__file__).with_name("xpu")


def _build() -> bytes:
    """As one source, since nearly all the time goes to the headers."""
    dpcpp = _for_runtime.dpcpp_root()
    with tempfile.TemporaryDirectory(prefix="esimd-xpu-") as folder:
        included = (word for path in sorted(_SOURCES.glob("*.cpp")) for word in ("-include", path))
        compiling: list[str | Path] = ["-std=c++20", "-O1", "-w", "-fPIC", ABI_FLAG, f"-I{OWN_HEADERS}"]
        compiling += f"-isystem{TORCH / 'include'}", f"-isystem{dpcpp / 'include'}", *included
        linking = ["-shared", "-no-intel-lib", "-lc10", "-ltorch_cpu", "-lsycl"]
        linking += (
            f"{how}{path}" for path in (TORCH / "lib", dpcpp / "lib") for how in ("-L", "-Wl,-rpath,")
        )
        command = [_for_runtime.icpx(), *compiling, "-xc++", os.devnull, *linking, "-o", "xpu.so"]
        try:
            _for_runtime.run(command, cwd=folder)
        except LoweringError as error:
            message = f"cannot build an XPU for PyTorch {torch.__version__}: {error.message}"
            raise LoweringError(message, note="PyTorch 2.13 is tested") from None
        return Path(folder, "xpu.so").read_bytes()


@functools.cache
def library() -> ctypes.CDLL:
    if torch.version.xpu:
        raise LoweringError(
            "this PyTorch was built for a real XPU", note="install the one from PyPI beside it"
        )
    SESSION.start_layer()
    texts = (path.read_bytes() for folder in (_SOURCES, OWN_HEADERS) for path in sorted(folder.glob("*.?pp")))
    entry = _for_runtime.key(
        str(TORCH), *map(_for_runtime.identity, (_for_runtime.icpx(), TORCH / "lib/libc10.so")), *texts
    )
    with tempfile.NamedTemporaryFile(prefix="esimd-xpu-", suffix=".so") as file:
        file.write(_for_runtime.cached("xpu", entry, _build))
        file.flush()
        loaded = ctypes.CDLL(file.name, os.RTLD_GLOBAL)
    loaded.esimd_start_queue.restype = loaded.esimd_device_properties.restype = ctypes.c_char_p
    loaded.esimd_queue.restype = ctypes.c_void_p
    loaded.esimd_register_xpu()
    return loaded


def start() -> None:
    """Starts SYCL, which fixes the checks and the device."""
    own, layer = library(), SESSION.start_layer()
    if not own.esimd_queue():
        layer.require(_for_runtime.Check.MEMORY, None)  # or an overrun would spoil Python's heap
        with layer.in_environment():
            layer.serve_tensors()
            if failure := own.esimd_start_queue():
                note = "OpenCL reads its settings once: call enable_xpu() before any library calls OpenCL"
                raise LoweringError(f"cannot start SYCL: {os.fsdecode(failure)}", note=note)
