"""Replacing a run's messages by the pieces of its plan."""

from esimd_lower._genx.decoders import lsc
from esimd_lower._genx.intrinsics import GENX, SLM_SURFACE
from esimd_lower._genx.operations import OWORD, Space
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.sums import Sum
from esimd_lower._ir.types import I1, I16, I32, VOID
from esimd_lower._ir.values import constant, i32, integers, poison, undefined, zero
from esimd_lower.passes.widening.plan import Form, Piece
from esimd_lower.passes.widening.runs import Access

_LSC_LOAD, _LSC_STORE, _LSC_DWORDS = 0, 4, 3
_LSC_COUNT_CODES = {count: code for code, count in lsc.COUNTS.items()}


class Rewriter:
    """Loads go where the run's first load was, and stores where its last store was."""

    def __init__(self, run: list[Access]) -> None:
        self._run, self._stream = run, run[0].stream
        anchor = run[-1] if self._stream.is_store else run[0]
        self._emit, self._surface = Emitter(before=anchor.call), anchor.message.surface or i32(SLM_SURFACE)
        self._element = types.integer(8 * self._stream.size)

    def rewrite(self, pieces: list[Piece]) -> None:
        whole = undefined(types.vector(sum(access.lanes for access in self._run), self._element))
        base = Sum(self._stream.terms).emit(self._emit, 64 if self._stream.space is Space.GLOBAL else 32)
        if self._stream.is_store:
            for access in self._run:
                elements = self._packed(access.message.data[0], types.vector(access.lanes, self._element))
                whole = self._insert(whole, elements, self._position(access.start))
            for piece in pieces:
                count = piece.size // self._stream.size
                self._send(piece, base, self._extract(whole, self._position(piece.start), count))
            for access in self._run:
                access.call.erase()
        else:
            for piece in pieces:
                whole = self._insert(whole, self._send(piece, base, None), self._position(piece.start))
            results = [
                self._widened(
                    self._extract(whole, self._position(access.start), access.lanes), access.call.type
                )
                for access in self._run
            ]
            for access, result in zip(self._run, results, strict=True):
                access.call.replace_with(result)

    def _position(self, start: int) -> int:
        return (start - self._run[0].start) // self._stream.size

    def _genx(self, stem: str, result: str, **arguments: Value | int) -> Value:
        """Operands that are not given are 0."""
        given = ((arguments.get(name, 0), type) for name, type in GENX[stem].operands.items())
        operands = (item if isinstance(item, Value) else constant(type, item) for item, type in given)
        return GENX[stem].call(self._emit, result, *operands)

    def _extract(self, vector: Value, first: int, count: int) -> Value:
        result = types.vector(count, vector.element)
        if result == vector.type:
            return vector
        return self._genx("rdregioni", result, vector=vector, **_region(result, first))

    def _insert(self, vector: Value, part: Value, first: int) -> Value:
        if part.type == vector.type:
            return part
        mask, region = _mask(part.lanes, part.lanes), _region(part.type, first)
        return self._genx("wrregioni", vector.type, vector=vector, values=part, mask=mask, **region)

    def _packed(self, lanes: Value, type: str) -> Value:
        """The low bits of a message's first lanes."""
        return self._extract(self._emit.resize(lanes, types.element_bits(type)), 0, types.lanes(type))

    def _widened(self, elements: Value, type: str) -> Value:
        """The inverse of `_packed`. The lanes that are off hold zero."""
        padded = self._insert(zero(types.with_element(type, elements.element)), elements, 0)
        return self._emit.bitcast(self._emit.resize(padded, types.element_bits(type)), type)

    def _send(self, piece: Piece, base: Value, data: Value | None) -> Value:
        emit, offset = self._emit, self._emit.add(base, piece.start)
        send = {
            Form.OWORD_BLOCK: self._send_oword_block,
            Form.LSC_BLOCK: self._send_lsc_block,
            Form.POINTER_BLOCK: self._send_pointer_block,
            Form.LANES: self._send_lanes,
        }[piece.form]
        travelling = types.vector(piece.lanes, types.integer(8 * piece.lane_size))
        if data is not None:
            return send(piece, offset, travelling, emit.bitcast(data, travelling))
        return emit.view(send(piece, offset, travelling, None), self._element)

    def _send_oword_block(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        if data is None and self._stream.space is Space.SURFACE:
            return self._genx("oword.ld.unaligned", type, surface=self._surface, offset=offset)
        owords = self._emit.binary("lshr", offset, OWORD.bit_length() - 1, ["exact"])
        if data is None:
            return self._genx("oword.ld", type, surface=self._surface, offset=owords)
        return self._genx("oword.st", VOID, surface=self._surface, offset=owords, values=data)

    def _send_lsc_block(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        in_slm = self._stream.space is Space.SLM
        arguments: dict[str, Value | int] = {
            "mask": _mask(1, 1),
            "scale": 1,
            "size": _LSC_DWORDS,
            "count": _LSC_COUNT_CODES[piece.lanes],
            "order": lsc.TRANSPOSED,
            "address": self._emit.view(offset, I32),
            "surface": 0 if in_slm else self._surface,
        }
        memory = "slm" if in_slm else "bti"
        if data is None:
            return self._genx(f"lsc.load.{memory}", type, opcode=_LSC_LOAD, **arguments)
        return self._genx(f"lsc.store.{memory}", VOID, opcode=_LSC_STORE, values=data, **arguments)

    def _send_pointer_block(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        emit, pointer = self._emit, self._emit.as_pointer(offset, types.GENERIC)
        return (
            emit.store(data, pointer, piece.alignment) if data else emit.load(type, pointer, piece.alignment)
        )

    def _send_lanes(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        emit, size, width = self._emit, piece.lane_size, 1 << (piece.lanes - 1).bit_length()
        lanes = types.vector(width, I32)
        each = emit.shuffle(emit.insert(poison(lanes), offset, 0), zero(lanes), poison(lanes))
        arguments: dict[str, Value | int] = {
            "mask": _mask(piece.lanes, width),
            "log2_size": size.bit_length() - 1,
            "surface": self._surface,
            "offsets": emit.add(each, integers(I32, range(0, width * size, size))),
        }
        if data is None:
            return self._packed(self._genx("gather.masked.scaled2", lanes, **arguments), type)
        return self._genx("scatter.scaled", VOID, values=self._widened(data, lanes), **arguments)


def _region(type: str, first: int) -> dict[str, Value | int]:
    return {
        "width": types.lanes(type),
        "stride": 1,
        "offset": constant(I16, first * types.element_bits(type) // 8),
    }


def _mask(count: int, width: int) -> Value:
    return integers(I1, [1] * count + [0] * (width - count))
