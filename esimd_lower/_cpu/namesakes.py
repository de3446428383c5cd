"""SYCL knows a kernel only by its name, in the whole process. So two libraries must agree on each name."""

import functools
import re
from collections.abc import Iterator, Sequence

from esimd_lower._cpu.reading import read_images
from esimd_lower._gpu.spirv_words import entry_points
from esimd_lower._ir import Listing, parts

_ATTACHMENT = re.compile(r",? ![\w.]+ !\d+|^\s*#dbg_.*\n| #\d+\b|\s*; preds = .*", re.MULTILINE)
_NAME = re.compile(r'[%@](?:"[^"]*"|[-\w.$]+)|^[-\w.$]+:', re.MULTILINE)  # or a label


def clashes(ours: Sequence[bytes], theirs: Sequence[bytes]) -> Iterator[str]:
    """The symbols of the kernels that both lists of SPIR-V images have, with different code."""
    homes = {symbol: image for image in theirs for symbol in entry_points(image)}
    read = functools.cache(lambda image: read_images((image,)).listing)
    for own in ours:
        for symbol in sorted(entry_points(own)):
            other = homes.get(symbol, own)
            if other != own and _code(read(own), symbol) != _code(read(other), symbol):
                yield symbol


def _code(listing: Listing, symbol: str) -> list[str]:
    """Without what depends on the file around it: metadata, and the numbers that keep names apart."""
    own = parts.extract(listing, symbol).listing

    def plain(text: str) -> str:
        numbers: dict[str, int] = {}

        def respell(name: re.Match[str]) -> str:
            if name[0] in own.types:
                return plain(own.types[name[0]])
            if name[0].startswith("@"):
                return re.sub(r"\.\d+", "", name[0])
            return f"%{numbers.setdefault(name[0].strip('%:'), len(numbers))}"

        return _NAME.sub(respell, text)

    return sorted(
        plain(_ATTACHMENT.sub("", str(item))) for item in (*own.definitions(), *own.variables.values())
    )
