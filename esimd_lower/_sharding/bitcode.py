"""Reading a part of a bitcode module. llvmlite has no lazy reader, so unwanted bodies are blanked out."""

import functools
from collections.abc import Iterable, Iterator

from esimd_lower._sharding import bitstream
from esimd_lower._sharding.bitstream import Block, UnreadableError

_MAGIC = b"BC\xc0\xde"
_TOP_LEVEL_WIDTH = 2

# The numbers of LLVMBitCodes.h, which never change: blocks, then records.
_MODULE, _BODY, _TYPES, _ATTACHMENT_KINDS, _NAMES = 8, 12, 17, 22, 23
_FUNCTION, _VECTOR_TYPE, _DECLARE_BLOCKS, _UNREACHABLE = 8, 12, 1, 15
_CONVENTION, _IS_DECLARATION = 3, 4  # operands of a function
_SPIR_KERNEL = 76


class Bitcode:
    """Raises `UnreadableError` for all but a plain file of one module, such as LLVM writes."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(_MAGIC):
            raise UnreadableError("no bitcode")
        self._data, self.size = data, len(data)
        top_level = bitstream.entries(data, Block(0, _TOP_LEVEL_WIDTH, len(_MAGIC), len(data)))
        module, self._names = _next_block(top_level, _MODULE), _next_block(top_level, _NAMES)
        inside = list(bitstream.entries(data, module, _function_head))
        definitions = [item for item in inside if isinstance(item, list) and not item[_IS_DECLARATION]]
        self._blocks = [item for item in inside if isinstance(item, Block)]
        self._bodies = [block for block in self._blocks if block.id == _BODY]
        if len(self._bodies) != len(definitions):
            raise UnreadableError("not one body for each definition")
        if any(body.end - body.start < len(_blank_body(body.width)) for body in self._bodies):
            raise UnreadableError("a body that is shorter than an empty one")
        self.kernels = [at for at, item in enumerate(definitions) if item[_CONVENTION] == _SPIR_KERNEL]
        """Their positions among the module's definitions."""

    def longest_vector(self) -> int:
        return max(
            (lanes for (lanes,) in self._records(_TYPES, lambda code, _: code == _VECTOR_TYPE)), default=0
        )

    def may_attach(self, kind: str) -> bool:
        """False if nothing has a `!kind` attached."""
        letters = list(kind.encode())
        kinds = self._records(_ATTACHMENT_KINDS, lambda _, count: count * (count == 1 + len(letters)))
        return any(name == letters for _, *name in kinds)

    def rename(self, old: str, new: str) -> int:
        """Replace a part of symbols' names by another of its length, and say how often."""
        start, end = self._names.start, self._names.end
        pieces = self._data[start:end].split(old.encode())
        self._data = b"".join([self._data[:start], new.encode().join(pieces), self._data[end:]])
        return len(pieces) - 1

    def _records(self, id: int, wanted: bitstream.Filter) -> list[list[int]]:
        inside = (bitstream.entries(self._data, block, wanted) for block in self._blocks if block.id == id)
        return [item for items in inside for item in items if isinstance(item, list)]

    def without(self, positions: Iterable[int] | None = None) -> bytes:
        """The same module, but these definitions, or all, hold only `unreachable` and have no attachments.

        LLVM stops reading a body at its end mark, so nothing has to move.
        """
        data = bytearray(self._data)
        for body in self._bodies if positions is None else (self._bodies[at] for at in positions):
            blank = _blank_body(body.width)
            data[body.start : body.start + len(blank)] = blank
        return bytes(data)


def _function_head(code: int, count: int) -> int:
    return _IS_DECLARATION + 1 if code == _FUNCTION and count > _IS_DECLARATION else 0


def _next_block(entries: Iterator[Block | list[int]], id: int) -> Block:
    for item in entries:
        if isinstance(item, Block) and item.id == id:
            return item
    raise UnreadableError(f"no block {id}")


@functools.cache
def _blank_body(width: int) -> bytes:
    record = (bitstream.UNABBREVIATED, width)  # then its code, the number of its operands, and those
    one_block = [record, (_DECLARE_BLOCKS, 6), (1, 6), (1, 6)]
    unreachable = [record, (_UNREACHABLE, 6), (0, 6)]
    return bitstream.pack([*one_block, *unreachable, (bitstream.END_BLOCK, width)])
