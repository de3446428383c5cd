"""Finding DPC++ and ocloc: on PATH first, else where the installer put them."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from esimd_lower._errors import LoweringError

DPCPP_VERSION = "2025.3.2"
LIBRARIES = "usr/lib/x86_64-linux-gnu"

_REMEDY = "put it on PATH, or install it with 'esimd-lower --install-toolchain'"


def install_folder() -> Path:
    """Holds `dpcpp/`, `bin/ocloc` and `driver/` once the installer has run."""
    if chosen := os.environ.get("ESIMD_TOOLCHAIN"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "esimd-lower/toolchain"


def _find(name: str, installed: str) -> Path:
    found = shutil.which(name) or shutil.which(install_folder() / installed)
    if not found:
        raise LoweringError(f"cannot find {name}", note=_REMEDY)
    return Path(found).absolute()


def found(find: Callable[[], Path]) -> Path | None:
    """What one of this module's finders returns, or None where it would raise."""
    try:
        return find()
    except LoweringError:
        return None


def icpx() -> Path:
    return _find("icpx", "dpcpp/bin/icpx")


def ocloc() -> Path:
    return _find("ocloc", "bin/ocloc")


def disassembler() -> list[str | Path]:
    """The start of a command line that runs `iga64`, which comes with ocloc's compiler."""
    root = install_folder() / "igc"
    if (root / "usr/bin/iga64").exists() and not shutil.which("iga64"):
        return [*loader(root), root / "usr/bin/iga64"]
    return [_find("iga64", "bin/iga64")]


def loader(root: Path, *more_libraries: Path) -> list[str | Path]:
    """The start of a command line that runs a program with the libraries of the Debian packages in `root`."""
    search_path = ":".join(map(str, [root / LIBRARIES, *more_libraries]))
    return [root / LIBRARIES / "ld-linux-x86-64.so.2", "--library-path", search_path]


def gpu_driver() -> Path:
    """The Level Zero library of the installed driver. One of the system's may have a real GPU behind it."""
    path = install_folder() / "driver" / LIBRARIES / "libze_intel_gpu.so.1"
    if not path.exists():
        raise LoweringError(
            "cannot find the GPU driver", note="install it with 'esimd-lower --install-toolchain'"
        )
    return path


def dpcpp_root() -> Path:
    """The folder with DPC++'s `bin`, `include` and `lib`."""
    return icpx().resolve().parent.parent


def dpcpp_tool(name: str) -> Path:
    """One of DPC++'s own tools, such as `llvm-spirv`."""
    path = dpcpp_root() / "bin/compiler" / name
    if not path.exists():
        raise LoweringError(f"cannot find {name} in {path.parent}", note="DPC++ 2025.3 is needed")
    return path


def cpu_runtime() -> Path:
    """Intel's OpenCL CPU runtime, where conda's packages or Intel's oneAPI installer put it."""
    libraries = dpcpp_root() / "lib"
    for path in (libraries / "intel-ocl-cpu/libintelocl.so", libraries / "libintelocl.so"):
        if path.exists():
            return path
    raise LoweringError(
        f"cannot find Intel's OpenCL CPU runtime in {libraries}",
        note="add it to that DPC++, or take icpx off PATH and run 'esimd-lower --install-toolchain'",
    )


def include_folder() -> Path:
    """This project's C++ headers: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "_include" if (package / "_include").is_dir() else package.parent / "include"


def identity(tool: Path) -> str:
    """Changes when the tool is replaced; far cheaper than asking for its version."""
    status = tool.stat()
    return f"{tool.resolve()}:{status.st_size}:{status.st_mtime_ns}"


def back_end_identity() -> str:
    """`ocloc` only starts the back end, whose libraries are packages of their own."""
    program = ocloc()
    folders: list[str | Path] = [
        *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")),
        *(program.resolve().parent.parent / name for name in ("lib", "lib64")),
        *(f"/usr/{name}" for name in ("local/lib", "local/lib64", "lib", "lib64", "lib/x86_64-linux-gnu")),
    ]
    found = (
        path for name in ("igc", "ocloc") for top in folders for path in Path(top).glob(f"lib{name}.so*")
    )
    return " ".join(map(identity, [program, *sorted(filter(Path.exists, found))]))
