"""Reading text as people save it, and writing files whole or not at all."""

import contextlib
import fcntl
import io
import json
import os
import stat
from collections.abc import Callable, Iterator

from esimd_lower._errors import LoweringError

MAX_FILE_BYTES = 1 << 30


def decode_text(data: bytes) -> str:
    """A user's text, in any form of Unicode. Bytes that are not UTF-8 are preserved. Line ends become LF."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "surrogateescape").read()
    except UnicodeError as error:
        raise LoweringError(f"it is not text: {error}") from None


def decode_output(data: bytes) -> str:
    """What a tool wrote. Bytes that are not UTF-8, as in a path, are preserved."""
    return data.decode("utf-8", "surrogateescape")


def encode_text(text: str) -> bytes:
    """Encode as UTF-8, restoring the bytes that decoding preserved."""
    return text.encode("utf-8", "surrogateescape")


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    try:
        with open(path, "rb") as stream:
            too_large = os.fstat(stream.fileno()).st_size > limit
            data = b"" if too_large else stream.read(limit + 1)
    except OSError as error:
        raise LoweringError(f"cannot read it: {error.strerror}", file=os.fspath(path)) from None
    if too_large or len(data) > limit:
        raise LoweringError(f"it is larger than the limit of {limit >> 20} MiB", file=os.fspath(path))
    return data


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    try:
        return decode_text(read_bytes(path, limit))
    except LoweringError as error:
        error.file = os.fspath(path)
        raise


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int = 0o666) -> None:
    """Replace a file by renaming, so that a failure leaves the old content. Devices are written in place."""
    try:
        try:
            old_mode = os.stat(path).st_mode
        except FileNotFoundError:
            old_mode = None
        if old_mode is not None and not stat.S_ISREG(old_mode):
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data, mode, old_mode)
    except OSError as error:
        raise LoweringError(f"cannot write it: {error.strerror}", file=os.fspath(path)) from None


def write_if_changed(path: os.PathLike[str], data: bytes) -> None:
    """Leave a file that already holds `data` alone, so that its time stamp triggers no rebuild."""
    with contextlib.suppress(OSError):
        if os.path.isfile(path) and _holds(path, data):
            return
    write_atomically(path, data)


def plain_path(folder: str | os.PathLike[str]) -> str:
    """A path to the folder that tools do not misread, for as long as this process lives.

    Loaders split at `:` and spaces, `dlopen` expands `$`, and icpx's tools split at `,`, `|` and line ends.
    """
    if set(os.fspath(folder)).isdisjoint(":$,| \r\n"):
        return os.fspath(folder)
    return f"/proc/{os.getpid()}/fd/{os.open(folder, os.O_RDONLY)}"


@contextlib.contextmanager
def locked(folder: os.PathLike[str], on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keep other processes that lock this folder waiting. The lock ends with the process, however it ends."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _holds(path: os.PathLike[str], data: bytes) -> bool:
    with open(path, "rb") as stream:
        return stream.read() == data


def _replace(target: str, data: bytes, mode: int, old_mode: int | None) -> None:
    temporary = os.path.join(os.path.dirname(target), f".esimd-{os.urandom(8).hex()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            stream.write(data)
        if old_mode is not None:
            os.chmod(temporary, stat.S_IMODE(old_mode))
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
        raise
