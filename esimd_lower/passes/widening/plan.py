"""Choosing the messages that cover a run: exactly its bytes, and only at alignments that are proven."""

import enum
from typing import NamedTuple

from esimd_lower._genx.decoders import lsc
from esimd_lower._genx.operations import DWORD, OWORD, Space
from esimd_lower._ir import Value
from esimd_lower._ir.integers import lowest_bit
from esimd_lower.passes.analysis.offsets import Offsets
from esimd_lower.passes.widening.runs import Access, Stream

_OWORD_BLOCK_BYTES = (128, 64, 32, 16)
_MOST_LANES = 32
_LANES_PER_SEND = 16


class Form(enum.Enum):
    OWORD_BLOCK = enum.auto()
    LSC_BLOCK = enum.auto()
    POINTER_BLOCK = enum.auto()
    LANES = enum.auto()


class Piece(NamedTuple):
    form: Form
    start: int
    size: int
    """In bytes."""
    lane_size: int
    """Narrow elements may travel several to a lane."""
    alignment: int

    @property
    def lanes(self) -> int:
        return self.size // self.lane_size


def plan(run: list[Access], offsets: Offsets, has_lsc: bool, frees_offsets: bool) -> list[Piece] | None:
    """None unless the pieces take fewer sends, or as many but wider ones with no offsets left to compute."""
    stream, start, end = run[0].stream, run[0].start, run[-1].end
    aligned = offsets.alignment(stream.terms)
    if stream.space is Space.GLOBAL:
        return _plan_for_pointer(run[0], min(aligned, lowest_bit(start)), has_lsc)
    may_wrap = start < 0 or not all(
        factor > 0 and isinstance(atom, Value) and offsets.counts_up_from_zero(atom)
        for (atom,), factor in stream.terms
    )
    pieces = []
    while start < end:
        pieces.append(_widest(stream, start, end - start, min(aligned, lowest_bit(start)), has_lsc, may_wrap))
        start += pieces[-1].size
    old = sum(_sends(access.lanes) for access in run)
    new = sum(_sends(piece.lanes) if piece.form is Form.LANES else 1 for piece in pieces)
    is_wider = any(piece.form is not Form.LANES or piece.lane_size > stream.size for piece in pieces)
    return pieces if new < old or (new == old and is_wider and frees_offsets) else None


def _sends(lanes: int) -> int:
    return -(-lanes // _LANES_PER_SEND)


def _widest(stream: Stream, start: int, left: int, alignment: int, has_lsc: bool, may_wrap: bool) -> Piece:
    # At offset 0 lanes wrap around one by one, and a block might not. An aligned one never straddles it.
    room = min(left, alignment) if may_wrap else left
    needed = OWORD if stream.is_store or stream.space is Space.SLM else DWORD
    blocks = [(size, Form.OWORD_BLOCK) for size in _OWORD_BLOCK_BYTES if alignment >= needed]
    if has_lsc and alignment >= DWORD:
        blocks += [(count * DWORD, Form.LSC_BLOCK) for count in lsc.COUNTS.values() if count > 1]
    fitting = [(size, form) for size, form in blocks if size <= room]
    if not fitting:
        lane_size = max(stream.size, min(alignment, lowest_bit(left), DWORD))
        return Piece(Form.LANES, start, min(left, _MOST_LANES * lane_size), lane_size, alignment)
    size, form = max(reversed(fitting), key=lambda block: block[0])  # an LSC block needs no header
    return Piece(form, start, size, DWORD if form is Form.LSC_BLOCK else stream.size, alignment)


def _plan_for_pointer(access: Access, alignment: int, has_lsc: bool) -> list[Piece] | None:
    """The message being replaced already needs each element to be aligned to its size."""
    alignment = max(alignment, access.stream.size)
    size = access.end - access.start
    if size in _OWORD_BLOCK_BYTES and (has_lsc or not access.stream.is_store or alignment >= OWORD):
        return [Piece(Form.POINTER_BLOCK, access.start, size, access.stream.size, min(alignment, OWORD))]
    return None
