"""Reads the records of `base/findings.c`, which writes a file for each process."""

import os
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from esimd_lower._native.records import FINDING, PROBLEMS
from esimd_lower._tools.files import decode_output

Record = Any
"""The members of `FINDING`. Its `problem` is a name, and its `facts` go by their names."""

FROM_HANDLERS = "signals-"
"""The start of the name of a file that signal handlers add to."""
_NAMES = list(PROBLEMS)


def files_in(folder: str | os.PathLike[str]) -> list[Path]:
    found = (*Path(folder).glob("??????"), *Path(folder).glob(f"{FROM_HANDLERS}*"))
    return sorted(found, key=lambda path: path.stat().st_mtime_ns)


def records_in(data: bytes) -> Iterator[Record]:
    """Those that are whole, as the file may be growing."""
    start, size = 0, FINDING.type.size
    while start + size <= len(data):
        end = start + FINDING.ctype.from_buffer_copy(data, start).length
        if not start < end <= len(data):
            return
        record = FINDING.unpack(
            data[start : start + size], map(decode_output, data[start + size : end].split(b"\0"))
        )
        record.problem = _NAMES[record.problem]
        record.facts = SimpleNamespace(**dict(zip(PROBLEMS[record.problem], record.facts, strict=False)))
        yield record
        start = end


def ids_of(record: Record, side: Any) -> dict[str, list[int]]:
    """Of the work-item that has made an access, in SYCL's order."""
    ids: dict[str, list[int]] = {"global_id": [], "local_id": [], "group_id": []}
    groups, items = side.group, side.local
    for dimension in range(record.dimensions):
        size = record.local_size[dimension]
        (groups, group), (items, local) = divmod(groups, record.group_count[dimension]), divmod(items, size)
        for found, number in zip(
            ids.values(), (record.global_offset[dimension] + group * size + local, local, group), strict=True
        ):
            found.insert(0, number)
    return ids
