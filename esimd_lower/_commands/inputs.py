"""The input files of `esimd-lower`. This imports little, so that LLVM can start reading early."""

from typing import NamedTuple

from esimd_lower._sharding.read_ahead import load_ahead
from esimd_lower._sharding.shards import Shards, find_shards
from esimd_lower._tools.files import MAX_FILE_BYTES, read_bytes
from esimd_lower._tools.streams import read_in


class Inputs(NamedTuple):
    files: list[tuple[str, bytes]]
    """Each one's name for messages, and its content."""
    shards: Shards | None


def read_inputs(names: list[str], may_shard: bool) -> Inputs:
    loading = load_ahead()
    files = [
        ("<stdin>", read_in(MAX_FILE_BYTES + 1)) if name == "-" else (name, read_bytes(name, MAX_FILE_BYTES))
        for name in names
    ]
    data = files[0][1]
    shards = find_shards(data) if may_shard and len(files) == 1 and len(data) <= MAX_FILE_BYTES else None
    loading.join()
    if shards:
        shards.read_ahead()
    return Inputs(files, shards)
