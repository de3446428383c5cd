"""The OpenCL layer is C, which DPC++ compiles on first use, so that the package stays pure Python."""

import os
from collections.abc import Sequence
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._native import abi
from esimd_lower._tools import cache, toolchain

_SOURCE_FOLDERS = [Path(__file__).with_name(name) for name in ("layer", "scheduler", "semantics", "checks")]
# `nodelete`: threads and event callbacks may still enter the library after the loader has closed it.
_FLAGS = (
    "-O2",
    "-g",
    "-march=native",
    "-mprefer-vector-width=512",
    "-D_GNU_SOURCE",
    "-U_FORTIFY_SOURCE",  # whose `longjmp` refuses to leave a fiber
    "-fPIC",
    "-fvisibility=hidden",
    "-shared",
    "-Wl,-z,nodelete",
    "-no-intel-lib",
    "-fp-model=precise",
)
_KIND = "layer"


def compile_layer(output: Path, flags: Sequence[str] = ()) -> None:
    from esimd_lower._tools import process

    compiler, headers = toolchain.icpx().with_name("icx"), toolchain.dpcpp_root() / "include"
    output.with_name("abi.h").write_text(abi.header())
    includes = [
        f"-I{output.parent}",
        f"-I{_SOURCE_FOLDERS[0]}",
        f"-idirafter{headers}",
        f"-idirafter{headers / 'sycl'}",
    ]
    sources = [source for folder in _SOURCE_FOLDERS for source in sorted(folder.glob("*.c"))]
    environment = os.environ | {"TMPDIR": os.fspath(output.parent)}  # an interrupted icx leaves its objects
    process.run([compiler, *_FLAGS, *flags, *includes, *sources, "-lm", "-o", output], env=environment)


def _build() -> bytes:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="esimd-layer-") as folder:
        compile_layer(Path(folder, "layer.so"))
        return Path(folder, "layer.so").read_bytes()


def write_layer(folder: str | os.PathLike[str]) -> Path:
    """Put a copy in `folder`: the cache's own is checked for damage each time, and may be evicted in use."""
    sources = (path.read_bytes() for place in _SOURCE_FOLDERS for path in sorted(place.glob("*.[ch]")))
    entry = cache.key(
        toolchain.identity(toolchain.icpx()), cache.processor(), abi.header(), *_FLAGS, *sources
    )
    path = Path(folder, "libesimd-layer.so")
    library = cache.cached(_KIND, entry, _build)
    try:
        path.write_bytes(library)
    except OSError as error:
        raise LoweringError(f"cannot write it: {error.strerror}", file=os.fspath(path)) from None
    return path
