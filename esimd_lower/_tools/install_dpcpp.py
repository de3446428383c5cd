"""Installing DPC++, with its OpenCL CPU runtime, from conda-forge."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools.retries import retrying
from esimd_lower._tools.toolchain import DPCPP_VERSION

# The better known `dpcpp_linux-64` adds only a GCC, which `icpx` does not use.
_PACKAGE = f"dpcpp_impl_linux-64 =={DPCPP_VERSION}"


def install(folder: Path, staging: Path, progress: Callable[[str], None]) -> None:
    prefix, final = staging / "dpcpp", folder / "dpcpp"
    retrying(lambda: _download(prefix, final, staging, progress), progress)
    if final.exists():  # an install that has lost its compiler
        final.rename(staging / f"damaged-{os.getpid()}")
    prefix.rename(final)


def _download(prefix: Path, final: Path, staging: Path, progress: Callable[[str], None]) -> None:
    import asyncio

    channel = os.environ.get("ESIMD_CONDA_CHANNEL") or "conda-forge"
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(_create_environment(channel, prefix, final, staging / "downloads", progress))
    except Exception as error:  # rattler's exceptions share no narrower base class
        raise LoweringError(
            f"cannot install DPC++ from {channel}: {str(error).strip()}",
            note="run the command again to resume; ESIMD_CONDA_CHANNEL names a mirror",
        ) from None


async def _create_environment(
    channel: str, prefix: Path, final: Path, downloads: Path, progress: Callable[[str], None]
) -> None:
    import rattler

    progress(f"looking up version {DPCPP_VERSION} in {channel}")
    packages = await rattler.solve(
        [channel],
        [_PACKAGE],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(package.size or 0 for package in packages) // 10**6
    progress(f"downloading and unpacking {len(packages)} packages, {megabytes} MB")
    await rattler.install(
        packages,
        target_prefix=prefix,
        alternative_target_prefix=final,  # the path that is written into the installed files
        cache_dir=downloads / "packages",
        show_progress=sys.stderr.isatty(),
    )
