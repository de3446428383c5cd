"""The OpenCL layer is C, which DPC++ compiles on first use, so that the package stays pure Python."""

import os
from collections.abc import Sequence
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._native import abi
from esimd_lower._tools import cache, toolchain

ROOT = Path(__file__).parent
LAYERS = ("base", "memory", "scheduler", "checks", "opencl")
"""The C's folders. Each may use only those before it."""
_FLAGS = (
    "-std=gnu2x",
    "-O2",
    "-g",
    "-march=native",
    "-mprefer-vector-width=512",
    "-D_GNU_SOURCE",
    "-U_FORTIFY_SOURCE",  # whose `longjmp` refuses to leave a fiber
    "-fPIC",
    "-fvisibility=hidden",
    "-no-intel-lib",
    "-fp-model=precise",
)
_KIND = "layer"


def sources(pattern: str = "*.c", root: Path = ROOT) -> list[Path]:
    return [path for name in LAYERS for path in sorted((root / name).rglob(pattern))]


def compile_layer(
    output: Path, flags: Sequence[str] = (), root: Path = ROOT, more: Sequence[Path] = ()
) -> list[Path]:
    """Gives the objects, which it leaves beside `output`. They are in the order of the sources."""
    from concurrent.futures import ThreadPoolExecutor

    from esimd_lower._tools import process, slots

    folder, headers = output.parent, toolchain.dpcpp_root() / "include"
    (folder / "abi.h").write_text(abi.header())
    includes = [f"-I{folder}", f"-I{root}", f"-idirafter{headers}", f"-idirafter{headers / 'sycl'}"]
    environment = os.environ | {"TMPDIR": os.fspath(folder)}  # an interrupted icx leaves its files

    def icx(*words: str | Path) -> None:
        process.run([toolchain.icpx().with_name("icx"), *_FLAGS, *flags, *words], env=environment, cwd=folder)

    given, count = [*sources(root=root), *more], slots.cores()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda part: icx("-c", *includes, *given[part::count]), range(count)))
    objects = [folder / f"{source.stem}.o" for source in given]
    # `nodelete`: threads and event callbacks may still enter the library after the loader has closed it.
    icx("-shared", "-Wl,-z,nodelete", *objects, "-lm", "-o", output)
    return objects


def _build() -> bytes:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="esimd-layer-") as folder:
        compile_layer(Path(folder, "layer.so"))
        return Path(folder, "layer.so").read_bytes()


def write_layer(folder: str | os.PathLike[str]) -> Path:
    """Put a copy in `folder`: the cache's own is checked for damage each time, and may be evicted in use."""
    texts = map(Path.read_bytes, sources("*.[ch]"))
    entry = cache.key(toolchain.identity(toolchain.icpx()), cache.processor(), abi.header(), *_FLAGS, *texts)
    path = Path(folder, "libesimd-layer.so")
    library = cache.cached(_KIND, entry, _build)
    try:
        path.write_bytes(library)
    except OSError as error:
        raise LoweringError(f"cannot write it: {error.strerror}", file=os.fspath(path)) from None
    return path
