"""One saved kernel. Its first line holds a checksum of the rest, by which a hand edit is recognised.

The checksum is in the file, not in the index, so that no interruption can leave the two out of step.
"""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import encode_text, read_text

FORMAT_VERSION = 1

_MAX_BYTES = 1 << 30
_KEPT_AT_EACH_END = 40
_STAMP = re.compile(r"; esimd-lower saved kernel, version (\d{1,9}), sha256 (\w+)\s*")


class Kernel(NamedTuple):
    symbol: str
    """The name in the IR."""
    name: str
    """The readable name."""
    text: str
    """GenX IR."""


class Contents(NamedTuple):
    checksum_when_saved: str | None
    """None if the first line is gone."""
    checksum: str

    @property
    def is_edited(self) -> bool:
        return self.checksum != self.checksum_when_saved


def file_name(symbol: str, name: str) -> str:
    """Safe in any shell and file system. The digest keeps kernels with similar names apart."""
    stem = "_".join(re.findall(r"[A-Za-z0-9_]+", name)) or "kernel"
    if len(stem) > 2 * _KEPT_AT_EACH_END:  # a local class's own name comes last
        stem = stem[:_KEPT_AT_EACH_END] + stem[-_KEPT_AT_EACH_END:]
    return f"{stem}-{hashlib.sha256(encode_text(symbol)).hexdigest()[:10]}.ll"


def checksum(text: str) -> str:
    """The same whatever an editor does to line ends, trailing spaces and blank lines."""
    lines = filter(None, (line.rstrip() for line in text.split("\n")))
    return hashlib.sha256(encode_text("\n".join(lines))).hexdigest()


def render(text: str) -> bytes:
    return encode_text(
        f"; esimd-lower saved kernel, version {FORMAT_VERSION}, sha256 {checksum(text)}\n{text}"
    )


def inspect(path: Path) -> Contents | None:
    """None if there is no such file."""
    if not path.exists():
        return None
    text = read_text(path, _MAX_BYTES)
    first_line, _, rest = text.partition("\n")
    stamp = _STAMP.fullmatch(first_line)
    if not stamp:
        return Contents(None, checksum(text))
    check_version(int(stamp[1]), path)
    return Contents(stamp[2], checksum(rest))


def check_version(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise LoweringError(
            f"it is in version {version} of the saved-kernel format; this release reads {FORMAT_VERSION}",
            file=str(path),
            note="upgrade esimd-lower, or choose another folder",
        )
