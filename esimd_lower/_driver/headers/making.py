"""Making precompiled headers once a build has ended, in a process that nothing waits for."""

import contextlib
import fcntl
import json
import os
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence

from esimd_lower._driver.dependencies import read_rule
from esimd_lower._driver.headers.prefix import OWN_FOLDERS
from esimd_lower._driver.headers.store import EARLY, HEADER, KIND, PREFIX, RECORD, Precompiled, Record, stamp
from esimd_lower._errors import LoweringError
from esimd_lower._tools import cache
from esimd_lower._tools.files import locked, write_atomically

LEAST_CACHE_BYTES = 256 << 20
"""A pair for SYCL alone takes 90 MB."""
_DELAY_SECONDS = 0.5  # a caller may be about to remove the cache
_CLOCK_TICK_NS = 10_000_000  # the times of files are no finer


def make_later(wanted: Sequence[Precompiled], environment: Mapping[str, str]) -> None:
    """The folder of the headers has a shared lock until they are made, for those who want to wait."""
    if not wanted or cache.limit() < LEAST_CACHE_BYTES:
        return
    with contextlib.suppress(OSError):
        headers = os.open(cache.folder(KIND), os.O_RDONLY)
        fcntl.flock(headers, fcntl.LOCK_SH | fcntl.LOCK_NB)
        if not os.fork():
            try:
                _detach(headers)
                time.sleep(_DELAY_SECONDS)
                claimed = list(filter(_claim, wanted))
                with locked(cache.root()):  # one at a time, as each may take a gigabyte
                    for item in claimed:
                        if not item.is_current() and item.is_wanted:
                            _make(item, environment)
                    cache.trim()
            finally:
                os._exit(0)
        os.close(headers)


def _claim(item: Precompiled) -> bool:
    """False if another process will make it, or the cache is gone."""
    try:
        item.folder.mkdir(mode=0o700, exist_ok=True)
        fcntl.flock(os.open(item.folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _detach(kept: int) -> None:
    """It holds none of the caller's pipes, and runs only on cores that nothing else wants."""
    os.setsid()
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    os.closerange(3, kept)
    os.closerange(kept + 1, os.sysconf("SC_OPEN_MAX"))
    os.nice(19)
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _make(item: Precompiled, environment: Mapping[str, str]) -> None:
    folder = item.folder
    for old in folder.iterdir():
        old.unlink()
    write_atomically(folder / PREFIX, item.text)
    start = time.time_ns() - _CLOCK_TICK_NS
    # A preloaded library may be gone with the run that started the build, and the loader would complain.
    environment = {name: value for name, value in environment.items() if name != "LD_PRELOAD"}

    def is_silent(*words: object) -> bool:
        done = subprocess.run([*item.command, *map(str, words)], env=environment, capture_output=True)
        if done.returncode < 0 or b"No space left" in done.stderr or b"IO failure" in done.stderr:
            raise LoweringError("this says nothing of the headers")
        return not (done.returncode or done.stderr)

    # Read plainly and twice over, they must say nothing. Nor may they have a kernel, a device global or a
    # specialization constant: the integration header and its footer would lack it.
    rule, header, footer = (folder / name for name in ("rule", "header", "footer"))
    integration = [f"-fsycl-int-header={header}", f"-fsycl-int-footer={footer}"] * item.is_for_device
    listing = "-dependency-file", rule, "-MT", "x", "-sys-header-deps"
    is_usable = is_silent(
        "-fsyntax-only", *integration, *listing, "-include", item.prefix_file, "-x", "c++", item.prefix_file
    )
    if is_usable and item.is_for_device:
        is_usable = not footer.read_bytes().strip() and b"KernelInfo" not in header.read_bytes()
    early = ["-include", EARLY] * item.is_for_device
    is_usable = is_usable and is_silent(
        "-emit-pch",
        "-fpch-instantiate-templates",
        *early,
        "-o",
        folder / HEADER,
        "-x",
        "c++-header",
        item.prefix_file,
    )

    read = (
        [path for path in read_rule(rule.read_bytes()) if path != item.prefix_file] if rule.exists() else []
    )
    stamps = {path: stamp(path) for path in (*read, *_rivals(item, read))}
    if read and all(
        found is None or found[2] < start for found in stamps.values()
    ):  # none was edited meanwhile
        stamps |= {path: stamp(path) for path in (item.prefix_file, os.fspath(folder / HEADER))}
        write_atomically(folder / RECORD, json.dumps(Record(stamps, is_usable)).encode())


def _rivals(item: Precompiled, read: Iterable[str]) -> set[str]:
    """In the user's folders, the first missing step of each path at which a header could be found instead."""
    tops = [
        f"{folder.rstrip('/')}/"
        for folder in item.command.values(*OWN_FOLDERS, "-internal-isystem", "-internal-externc-isystem")
    ]
    names = {path.removeprefix(top) for path in read for top in tops if path.startswith(top)}
    found = set()
    for folder in item.command.values(*OWN_FOLDERS):
        for parts in (name.split("/") for name in names):
            steps = (os.path.join(folder, *parts[: count + 1]) for count in range(len(parts)))
            found.add(next((step for step in steps if not os.path.exists(step)), ""))
    return found - {""}
