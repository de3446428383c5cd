"""The table in which `sycl-post-link` lists its device images."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import decode_output, read_bytes, write_atomically

_MAX_BYTES = 64 << 20


class ImageFiles(NamedTuple):
    code: Path
    properties: Path | None
    symbols: Path | None


def read_table(path: Path) -> list[ImageFiles]:
    return parse_table(_read_text(path), str(path))


def parse_table(text: str, file: str) -> list[ImageFiles]:
    """A heading such as `[Code|Properties|Symbols]`, then a row of paths for each image."""
    heading, *rows = text.split("\n")
    heading = heading.strip()
    columns = heading[1:-1].split("|")
    if not (heading.startswith("[") and heading.endswith("]") and "Code" in columns):
        raise LoweringError("a file table must start with a heading that has a Code column", file=file)
    images = []
    for number, row in enumerate(rows, 2):
        if not row.strip():
            continue
        cells = row.split("|")
        paths = {column: Path(cell) for column, cell in zip(columns, cells, strict=False) if cell}
        if len(cells) != len(columns) or "Code" not in paths or "\0" in row:
            note = "DPC++ cannot build a source, or use a temporary folder, with '|' in its name"
            raise LoweringError(f"line {number} does not fit the heading {heading}", file=file, note=note)
        images.append(ImageFiles(paths["Code"], paths.get("Properties"), paths.get("Symbols")))
    return images


def write_table(path: Path, images: Iterable[ImageFiles]) -> None:
    rows = ["[Code|Properties|Symbols]", *("|".join(str(cell or "") for cell in files) for files in images)]
    write_atomically(path, os.fsencode("".join(f"{row}\n" for row in rows)))


def read_symbols(path: Path | None) -> list[str]:
    """An image's entry points."""
    return [line for line in _read_text(path).split("\n") if line] if path else []


def _read_text(path: Path) -> str:
    return decode_output(read_bytes(path, _MAX_BYTES))
