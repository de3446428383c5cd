"""SYCL knows a kernel only by its name, in the whole process. So two libraries must agree on each name."""

import re
from collections.abc import Sequence

from esimd_lower._cpu.reading import read_images
from esimd_lower._gpu.spirv_words import entry_points
from esimd_lower._ir import Listing, parts

_ATTACHMENT = re.compile(r",? ![\w.]+ !\d+|^\s*#dbg_.*\n| #\d+\b|\s*; preds = .*", re.MULTILINE)


def first_clash(ours: Sequence[bytes], theirs: Sequence[bytes]) -> str | None:
    """The symbol of a kernel that both lists of SPIR-V images have, with different code."""
    for one in ours:
        for other in (image for image in theirs if image != one):
            if shared := sorted(set(entry_points(one)) & set(entry_points(other))):
                listings = [read_images((image,)).listing for image in (one, other)]
                for symbol in shared:
                    if _code(listings[0], symbol) != _code(listings[1], symbol):
                        return symbol
    return None


def _code(listing: Listing, symbol: str) -> list[str]:
    """Without what depends on the file around it: debug info, and the numbers of other metadata."""
    own = parts.extract(listing, symbol).listing
    return [_ATTACHMENT.sub("", str(item)) for item in (*own.definitions(), *own.variables.values())]
