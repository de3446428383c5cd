"""Handing the device code of a link to `esimd_runtime`, before icpx deletes its temporary files."""

import json
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from esimd_lower._driver.file_table import ImageFiles, read_symbols
from esimd_lower._driver.properties import Properties
from esimd_lower._tools.files import write_atomically


class ExportedImage(NamedTuple):
    code: str
    """The name of its bitcode file."""
    properties: str
    """Their text."""
    entry_points: list[str]
    has_esimd_code: bool


INDEX = "images.json"
UNLOWERED = "unlowered.bc"


def export_images(
    folder: Path, unlowered: Path, images: Sequence[ImageFiles], lowered: Container[ImageFiles]
) -> None:
    write_atomically(folder / UNLOWERED, unlowered.read_bytes())
    index = []
    for number, files in enumerate(images):
        properties = str(Properties.read(files.properties))
        index.append(ExportedImage(f"{number}.bc", properties, read_symbols(files.symbols), files in lowered))
        write_atomically(folder / index[-1].code, files.code.read_bytes())
    write_atomically(folder / INDEX, json.dumps(index).encode())


def read_export(folder: Path) -> list[ExportedImage]:
    return [ExportedImage(*fields) for fields in json.loads((folder / INDEX).read_bytes())]
