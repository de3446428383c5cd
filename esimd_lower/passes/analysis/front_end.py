"""Which release of DPC++ made a module."""

import re
from typing import NamedTuple

from esimd_lower._ir import Listing

_RELEASE = re.compile(r"DPC\+\+.*?\b(20\d\d)\.(\d{1,3})\b")
_OPEN_SOURCE = re.compile(r"clang version (\d{1,3})\.")
_LAST_CLANG_OF_2020 = 12
_NEWEST_CLANG = 21


class FrontEnd(NamedTuple):
    year: int
    update: int

    def __str__(self) -> str:
        return f"{self.year}.{self.update}"


NEWEST = FrontEnd(2026, 2)
"""The newest that has been tested, and what a module that does not say is taken for."""


def _idents(listing: Listing) -> list[str]:
    metadata = listing.metadata
    return [text for node in metadata.elements("!llvm.ident") for text in metadata.strings(node) if text]


def front_end_of(listing: Listing) -> FrontEnd:
    """Device libraries add their own `!llvm.ident`, so the first one counts."""
    for ident in _idents(listing)[:1]:
        if release := _RELEASE.search(ident):
            return FrontEnd(int(release[1]), int(release[2]))
        if (clang := _OPEN_SOURCE.search(ident)) and int(clang[1]) <= _LAST_CLANG_OF_2020:
            return FrontEnd(2020, 0)
    return NEWEST


def untested_front_end(listing: Listing) -> str | None:
    """The name of the front end, if it is newer than any that was tested."""
    for ident in _idents(listing)[:1]:
        clang = _OPEN_SOURCE.search(ident)
        if front_end_of(listing) > NEWEST or (clang and int(clang[1]) > _NEWEST_CLANG):
            return ident
    return None
