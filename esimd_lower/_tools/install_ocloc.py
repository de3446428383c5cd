"""Installing ocloc from Debian unstable's packages, which are unpacked and run with their own C library.

Debian 12's ocloc aborts on DPC++ 2025's SPIR-V, and Debian 13 has none. APT works here on private lists
and a private cache, so it needs no root and leaves the system's packages alone.
"""

import os
import pwd
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools import process
from esimd_lower._tools.files import decode_text, encode_text, write_atomically

_PACKAGES = ("intel-ocloc", "libigc2", "libigc2-tools")
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_BY_HAND = "or put an ocloc from Intel's compute runtime on PATH"


def install(folder: Path, staging: Path, progress: Callable[[str], None]) -> None:
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb") and _KEYRING.exists()):
        raise LoweringError(
            "installing ocloc needs apt-get, dpkg-deb and Debian's archive keys",
            note=f"install the packages apt, dpkg and debian-archive-keyring, {_BY_HAND}",
        )
    unpacked, final = staging / "igc", folder / "igc"
    shutil.rmtree(unpacked, ignore_errors=True)
    packages = _download(staging / "apt", progress)
    progress(f"unpacking {len(packages)} packages")
    for package in packages:
        process.run(["dpkg-deb", "--extract", package, unpacked])
    program = max(unpacked.glob("usr/bin/ocloc*"), default=None)
    if program is None:
        raise LoweringError("Debian's intel-ocloc package no longer holds usr/bin/ocloc")
    shutil.rmtree(final, ignore_errors=True)
    unpacked.rename(final)
    _write_launcher(folder / "bin/ocloc", final / program.relative_to(unpacked), final / _LIBRARIES)


def _download(state: Path, progress: Callable[[str], None]) -> list[Path]:
    for name in ("lists/partial", "cache/archives/partial"):
        (state / name).mkdir(parents=True, exist_ok=True)
    sources = state / "unstable.list"
    write_atomically(sources, encode_text(f"deb [arch=amd64 signed-by={_KEYRING}] {_mirror()} sid main\n"))
    settings = {
        "APT::Sandbox::User": pwd.getpwuid(os.geteuid()).pw_name,
        "APT::Update::Error-Mode": "any",
        "Acquire::Languages": "none",
        "Debug::NoLocking": "1",
        "Dir::Cache": state / "cache",
        "Dir::Etc::sourcelist": sources,
        "Dir::Etc::sourceparts": os.devnull,
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": os.devnull,  # nothing counts as installed, so the C library comes along
    }
    apt_get = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    progress("reading Debian's package list")
    process.run([*apt_get, "update"])
    process.run([*apt_get, "autoclean"])  # drops what an interrupted run fetched and is outdated by now
    progress(f"downloading {', '.join(_PACKAGES)}")
    process.run([*apt_get, "install", "--yes", "--download-only", "--no-install-recommends", *_PACKAGES])
    return sorted((state / "cache/archives").glob("*.deb"))


def _mirror() -> str:
    """The Debian mirror that the user chose, else the one that this system uses."""
    if chosen := os.environ.get("ESIMD_DEBIAN_MIRROR"):
        return chosen
    listing = process.run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"])
    for address in decode_text(listing).split():
        if address.rstrip("/").endswith(("/debian", "/debian.list")):
            return address
    raise LoweringError(
        "this system's APT sources name no Debian mirror to take ocloc from",
        note=f"set ESIMD_DEBIAN_MIRROR to the address of one, {_BY_HAND}",
    )


def _write_launcher(path: Path, program: Path, libraries: Path) -> None:
    command = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, program]
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)  # a damaged launcher must not hand on its permissions
    script = f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n'
    write_atomically(path, encode_text(script), mode=0o777)
