"""A per-user cache of results, keyed by content."""

import contextlib
import errno
import functools
import hashlib
import importlib.util
import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import encode_text, write_atomically

_PACKAGE = Path(__file__).parent.parent
_DIGEST_BYTES = hashlib.sha256().digest_size
_DEFAULT_LIMIT_MIB = 4096
_BLOCK_BYTES = 4096  # the least that an entry takes on disk
_TRIMS_PER_FILL = 32


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "esimd-lower"


def folder(kind: str) -> Path:
    """The folder for one kind of entry, readable by its user alone."""
    top = root()
    top.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = top.stat()
    if status.st_uid != os.geteuid():
        raise PermissionError(errno.EACCES, "the cache belongs to another user", os.fspath(top))
    if status.st_mode & 0o077:
        top.chmod(0o700)
    (top / kind).mkdir(mode=0o700, exist_ok=True)
    return top / kind


def key(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = encode_text(part) if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()


@functools.cache
def source_identity(*left_out: str) -> str:
    """Changes with the content of this package and with its LLVM, so that an upgrade outdates old entries.

    Folders with a name in `left_out` do not count.
    """
    llvmlite = importlib.util.find_spec("llvmlite")  # which is not loaded for this
    assert llvmlite and llvmlite.origin
    parts: list[str | bytes] = [Path(llvmlite.origin).with_name("_version.py").read_bytes()]
    for parent, folders, names in os.walk(_PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__", *left_out})
        for name in sorted(names):
            # An editor's lock file can be a link to nothing.
            with contextlib.suppress(FileNotFoundError), open(os.path.join(parent, name), "rb") as file:
                parts += file.name.removeprefix(os.fspath(_PACKAGE)), file.read()
    return key(*parts)


@functools.cache
def processor() -> bytes:
    """For the key of machine code, as machines may share a home folder."""
    with open("/proc/cpuinfo", "rb") as file:
        lines = file.read(1 << 13).partition(b"\n\n")[0].splitlines()
    return b"\n".join(line for line in lines if line.startswith((b"model", b"flags")))


def find(kind: str, entry: str) -> bytes | None:
    """An entry starts with its SHA-256, so a damaged one is not found."""
    with contextlib.suppress(OSError):
        stored = (folder(kind) / entry).read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            with contextlib.suppress(OSError):
                os.utime(root() / kind / entry)  # marks it as recently used
            return stored[_DIGEST_BYTES:]
    return None


def store(kind: str, entry: str, data: bytes) -> None:
    with contextlib.suppress(OSError, LoweringError):  # a cache that cannot be written only costs time
        write_atomically(folder(kind) / entry, hashlib.sha256(data).digest() + data, mode=0o600)
        note_growth(len(data))


def cached(
    kind: str, entry: str, build: Callable[[], bytes], is_current: Callable[[], bool] = lambda: True
) -> bytes:
    """The stored result, or `build()`'s.

    Where `build` reads files, `is_current` tells afterwards whether they still are as the key has them.
    """
    if (data := find(kind, entry)) is None:
        data = build()
        with contextlib.suppress(OSError, LoweringError):
            if is_current():
                store(kind, entry, data)
    return data


def is_first_time(kind: str, entry: str) -> bool:
    """Leaves an empty entry as its mark."""
    is_new = not (root() / kind / entry).exists()
    cached(kind, entry, bytes)
    return is_new


def note_growth(size: int) -> None:
    """Call after storing `size` bytes. Trimming reads the whole cache, so it is done by chance: on average
    each time the cache has grown by 1/32 of its limit. That needs no tally that processes would share."""
    chance = max(size, _BLOCK_BYTES) * _TRIMS_PER_FILL / max(limit(), 1)
    if int.from_bytes(os.urandom(4)) < chance * 2**32:
        trim()


def limit() -> int:
    """The size in bytes that trimming brings the cache down to."""
    chosen = os.environ.get("ESIMD_CACHE_MIB", "")
    return (int(chosen) if chosen.isdecimal() else _DEFAULT_LIMIT_MIB) << 20


def trim() -> None:
    """Remove the entries that have gone unused for longest, until the rest fit the limit."""
    room = limit()
    for _, size, path in sorted(_entries(), reverse=True):
        room -= size
        if room < 0:
            with contextlib.suppress(OSError):
                _remove(path)


def clear() -> int:
    """Remove every entry, and return the bytes freed."""
    entries = _entries()
    for _, _, path in entries:
        try:
            _remove(path)
        except OSError as error:
            raise LoweringError(f"cannot remove it: {error.strerror}", file=os.fspath(path)) from None
    return sum(size for _, size, _ in entries)


def _entries() -> list[tuple[float, int, Path]]:
    """Time of last use, size and path of each entry: a file or a whole folder in the folder of a kind."""
    entries = []
    for path in root().glob("*/*"):
        with contextlib.suppress(OSError):  # another process has just removed it
            status = path.lstat()
            inside = path.rglob("*") if stat.S_ISDIR(status.st_mode) else ()
            size = max(status.st_size, _BLOCK_BYTES) + sum(part.lstat().st_size for part in inside)
            entries.append((status.st_mtime, size, path))
    return entries


def _remove(entry: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        if stat.S_ISDIR(entry.lstat().st_mode):  # renamed first, so that nobody finds half an entry
            shutil.rmtree(entry.rename(entry.with_name(f".removed-{os.urandom(8).hex()}")))
        else:
            entry.unlink()
