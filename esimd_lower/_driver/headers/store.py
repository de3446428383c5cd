"""A precompiled header in the cache: a folder with it, its prefix, and a record of what it rests on."""

import contextlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from esimd_lower._driver.headers.prefix import OWN_FOLDERS, Prefix
from esimd_lower._driver.plan import Command
from esimd_lower._tools import cache, toolchain

KIND = "headers"
EARLY, LATE = (os.fspath(Path(__file__).absolute().with_name(name)) for name in ("early.h", "late.h"))
PREFIX, HEADER, RECORD = "prefix.h", "prefix.pch", "record.json"

# These differ from source to source, or say what to write.
_WITH_VALUE = {
    *(
        "-o",
        "-x",
        "-main-file-name",
        "-dumpdir",
        "-dwarf-debug-flags",
        "-split-dwarf-file",
        "-split-dwarf-output",
    ),
    *(
        "-dependency-file",
        "-dependency-filter",
        "-MT",
        "-include",
        "-include-internal-header",
        "-include-internal-footer",
    ),
}
_STARTING = (
    *(
        "-emit-",
        "-fsycl-int-header=",
        "-fsycl-int-footer=",
        "-fsycl-unique-prefix=",
        "-sys-header-deps",
        "-MP",
    ),
    *("-fdebug-compilation-dir=", "-fcoverage-compilation-dir=", "-fcolor-diagnostics", "-fmessage-length="),
)

Stamp = list[int] | None
"""None where there is no file."""


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class Record(NamedTuple):
    stamps: dict[str, Stamp]
    """Of each file that was read or made, and of each place where a new one would be found first."""
    is_usable: bool
    """Otherwise it is not tried again until one of those changes."""


class Precompiled:
    def __init__(self, command: Command, prefix: Prefix) -> None:
        self.command = Command(command[:-1]).without(_WITH_VALUE, _STARTING)
        self.text, self.is_for_device = prefix.text(command), "-fsycl-is-device" in command
        is_relative = not all(map(os.path.isabs, command.values(*OWN_FOLDERS, "-idirafter")))
        sources = b"".join(Path(path).read_bytes() for path in (EARLY, LATE))
        name = cache.key(
            toolchain.identity(Path(command[0])), os.getcwd() * is_relative, self.text, sources, *self.command
        )
        self.folder = cache.root() / KIND / name
        self.prefix_file = os.fspath(self.folder / PREFIX)
        self.is_wanted = False
        """Whether `is_current` has found that it should be made."""

    @property
    def options(self) -> list[str]:
        own = [self.prefix_file, *[EARLY, LATE] * self.is_for_device]
        filters = (word for path in own for word in ("-dependency-filter", path))
        return [
            "-include-pch",
            os.fspath(self.folder / HEADER),
            *["-include", LATE] * self.is_for_device,
            *filters,
        ]

    def is_current(self) -> bool:
        self.is_wanted = True
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
            if cache.root().stat().st_uid != os.geteuid():
                return False
            record = Record(*json.loads((self.folder / RECORD).read_bytes()))
            if record.stamps and all(stamp(path) == recorded for path, recorded in record.stamps.items()):
                self.is_wanted = False
                os.utime(self.folder)  # marks it as recently used
                return record.is_usable
        return False
