"""A per-user cache of results, keyed by content."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import encode_text, write_atomically

_DIGEST_BYTES = hashlib.sha256().digest_size


def folder(kind: str) -> Path:
    """The folder for one kind of entry, readable by its user alone."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "esimd-lower"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / kind).mkdir(mode=0o700, exist_ok=True)
    return root / kind


def key(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = encode_text(part) if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()


@functools.cache
def source_identity() -> str:
    """Changes with any file of this package, so that an upgrade or an edit outdates old entries."""
    stamps = []
    for parent, folders, names in os.walk(Path(__file__).parent.parent):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in names:
            status = os.stat(os.path.join(parent, name))
            stamps.append(f"{name}:{status.st_size}:{status.st_mtime_ns}")
    return key(*sorted(stamps))


def cached(kind: str, entry: str, build: Callable[[], bytes]) -> bytes:
    """The stored result, or `build()`'s. An entry starts with its SHA-256, so a damaged one is rebuilt."""
    with contextlib.suppress(OSError):
        stored = (folder(kind) / entry).read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    data = build()
    with contextlib.suppress(OSError, LoweringError):  # a cache that cannot be written only costs time
        write_atomically(folder(kind) / entry, hashlib.sha256(data).digest() + data, mode=0o600)
    return data
