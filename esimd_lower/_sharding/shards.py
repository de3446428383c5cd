"""Dividing a bitcode module's kernels, so that each part reads its own alone. This imports no llvmlite."""

from esimd_lower._sharding.bitcode import Bitcode
from esimd_lower._sharding.bitstream import UnreadableError
from esimd_lower._sharding.read_ahead import Addresses, ReadAhead

# The count depends on the module alone, so that every machine writes the same output.
_KERNELS_PER_SHARD = 64
_SHARD_COUNTS = (8, 4, 2)
FEWEST_KERNELS = min(_SHARD_COUNTS) * _KERNELS_PER_SHARD

# Beyond this, the workers would wait longer for the reader than it takes them to read for themselves.
_READ_AHEAD_BYTES = 1 << 20

# Lifetime markers are dropped anyway, and LLVM spends no time on upgrading what it does not know.
_LIFETIME, DISGUISED_LIFETIME = "llvm.lifetime.", "llvm.lifetime_"


class Shards:
    def __init__(self, bitcode: Bitcode) -> None:
        self.bitcode = bitcode
        self.disguised = bitcode.rename(_LIFETIME, DISGUISED_LIFETIME)
        """How many names were changed."""
        self.count = next(n for n in _SHARD_COUNTS if len(bitcode.kernels) >= n * _KERNELS_PER_SHARD)
        self._reader: ReadAhead | None = None

    def others(self, index: int) -> list[int]:
        """The kernels that are not in this shard, by their positions among the definitions."""
        kernels = self.bitcode.kernels
        size = -(-len(kernels) // self.count)
        return kernels[: index * size] + kernels[(index + 1) * size :]

    def data(self, index: int) -> bytes:
        """The other shards' kernels are there, but empty."""
        return self.bitcode.without(self.others(index))

    def read_ahead(self) -> None:
        if self.bitcode.size <= _READ_AHEAD_BYTES:
            self._reader = ReadAhead(map(self.data, range(self.count)))

    def already_read(self) -> dict[int, Addresses]:
        """Waits for `read_ahead`. These are verified."""
        return dict(enumerate(self._reader.wait())) if self._reader else {}


def find_shards(data: bytes) -> Shards | None:
    """None unless `data` is the bitcode of many kernels."""
    try:
        bitcode = Bitcode(data)
    except UnreadableError:
        return None
    return Shards(bitcode) if len(bitcode.kernels) >= FEWEST_KERNELS else None
