"""Installing ocloc and the GPU driver from Debian unstable, unpacked and run with their own C library.

Debian 12's ocloc aborts on DPC++ 2025's SPIR-V, and Debian 13 has none. APT works here on private lists
and a private cache, so it needs no root and leaves the system's packages alone.
"""

import os
import pwd
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools import process
from esimd_lower._tools.files import decode_output, encode_text, write_atomically
from esimd_lower._tools.retries import retrying
from esimd_lower._tools.toolchain import LIBRARIES, loader

_OCLOC = ("intel-ocloc", "libigc2", "libigc2-tools")
_DRIVER = ("intel-opencl-icd", "libze-intel-gpu1", "libze1", "libigc2", "libigdfcl2")
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_OF_THE_HOST = ("APT::Default-Release", "APT::Update", "APT::Install", "APT::Architectures", "AptCli", "DPkg")
"""Settings that choose versions or run hooks. Its proxies and credentials still hold."""
_BY_HAND = "or put an ocloc from Intel's compute runtime on PATH"
# ocloc 26.27 can crash as it exits. `icpx` starts it once for each image, and gives up.
_LAUNCHER = """#!/bin/sh
{command} "$@"
status=$?
case $status in 132 | 134 | 135 | 139) ;; *) exit $status ;; esac # SIGILL, SIGABRT, SIGBUS, SIGSEGV
echo "the GPU back end crashed; running it once more" >&2
exec {command} "$@"
"""


def install_ocloc(folder: Path, staging: Path, progress: Callable[[str], None]) -> None:
    unpacked, final = _unpack(_OCLOC, staging, progress), folder / "igc"
    program = max(unpacked.glob("usr/bin/ocloc*"), default=None)
    if program is None:
        raise LoweringError("Debian's intel-ocloc package no longer holds usr/bin/ocloc")
    shutil.rmtree(final, ignore_errors=True)
    unpacked.rename(final)
    _write_launcher(folder / "bin/ocloc", [*loader(final), final / program.relative_to(unpacked)])


def install_driver(folder: Path, staging: Path, progress: Callable[[str], None]) -> None:
    unpacked, final = _unpack(_DRIVER, staging, progress), folder / "driver"
    library = next(unpacked.glob(f"{LIBRARIES}/**/libigdrcl.so"), None)
    if library is None:
        raise LoweringError("Debian's intel-opencl-icd package no longer holds libigdrcl.so")
    (unpacked / "vendors").mkdir()
    write_atomically(
        unpacked / "vendors/intel.icd", encode_text(f"{final / library.relative_to(unpacked)}\n")
    )
    shutil.rmtree(final, ignore_errors=True)
    unpacked.rename(final)


def _unpack(names: Sequence[str], staging: Path, progress: Callable[[str], None]) -> Path:
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb") and _KEYRING.exists()):
        raise LoweringError(
            f"installing {names[0]} needs apt-get, dpkg-deb and Debian's archive keys",
            note=f"install the packages apt, dpkg and debian-archive-keyring, {_BY_HAND}",
        )
    unpacked = staging / "unpacked"
    shutil.rmtree(unpacked, ignore_errors=True)
    packages = _download(names, staging / f"apt-{names[0]}", progress)
    progress(f"unpacking {len(packages)} packages")
    for package in packages:
        process.run(["dpkg-deb", "--extract", package, unpacked])
    return unpacked


def _download(names: Sequence[str], state: Path, progress: Callable[[str], None]) -> list[Path]:
    for name in ("lists/partial", "cache/archives/partial"):
        (state / name).mkdir(parents=True, exist_ok=True)
    sources = state / "unstable.list"
    write_atomically(sources, encode_text(f"deb [arch=amd64 signed-by={_KEYRING}] {_mirror()} sid main\n"))
    forgetting = state / "apt.conf"
    write_atomically(forgetting, encode_text("".join(f"#clear {name};\n" for name in _OF_THE_HOST)))
    settings = {
        "APT::Sandbox::User": pwd.getpwuid(os.geteuid()).pw_name,
        "APT::Update::Error-Mode": "any",
        "Acquire::Languages": "none",
        "Debug::NoLocking": "1",
        "Dir::Cache": state / "cache",
        "Dir::Etc::preferences": os.devnull,
        "Dir::Etc::preferencesparts": os.devnull,
        "Dir::Etc::sourcelist": sources,
        "Dir::Etc::sourceparts": os.devnull,
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": os.devnull,  # nothing counts as installed, so the C library comes along
    }
    apt_get = [
        "apt-get",
        "-qq",
        "-c",
        str(forgetting),
        *(f"-o{name}={value}" for name, value in settings.items()),
    ]
    progress("reading Debian's package list")
    retrying(lambda: process.run([*apt_get, "update"]), progress)
    process.run([*apt_get, "autoclean"])  # drops what an interrupted run fetched and is outdated by now
    progress(f"downloading {', '.join(names)}")
    fetch = [*apt_get, "install", "--yes", "--download-only", "--no-install-recommends", *names]
    retrying(lambda: process.run(fetch), progress)
    return sorted((state / "cache/archives").glob("*.deb"))


def _mirror() -> str:
    """The Debian mirror that the user chose, else the one that this system uses."""
    if chosen := os.environ.get("ESIMD_DEBIAN_MIRROR"):
        return chosen
    listing = process.run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"])
    for address in decode_output(listing).split():
        if address.rstrip("/").endswith(("/debian", "/debian.list")):
            return address
    raise LoweringError(
        "this system's APT sources name no Debian mirror to take ocloc from",
        note=f"set ESIMD_DEBIAN_MIRROR to the address of one, {_BY_HAND}",
    )


def _write_launcher(path: Path, command: Sequence[str | Path]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)  # a damaged launcher must not hand on its permissions
    script = _LAUNCHER.format(command=shlex.join(map(str, command)))
    write_atomically(path, encode_text(script), mode=0o777)
