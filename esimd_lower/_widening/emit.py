"""Replacing a run's messages by the pieces of its plan."""

from esimd_lower._intrinsics.genx import GENX
from esimd_lower._ir import Function, Listing, Value, call_text, types
from esimd_lower._widening.plan import LSC_COUNT_CODES, OWORD, Form, Piece
from esimd_lower._widening.runs import Access, Space

_LSC_LOAD, _LSC_STORE, _LSC_DWORDS, _LSC_TRANSPOSED = 0, 4, 3, 2


class Rewriter:
    """Loads go where the run's first load was, and stores where its last store was."""

    def __init__(self, listing: Listing, function: Function, run: list[Access]) -> None:
        self._listing, self._function, self._run = listing, function, run
        self._stream = run[0].stream
        self._anchor = run[-1] if self._stream.is_store else run[0]
        self._element = f"i{8 * self._stream.size}"
        self._offset_type = "i64" if self._stream.space is Space.POINTER else "i32"

    def rewrite(self, pieces: list[Piece]) -> None:
        whole = Value(types.vector(sum(access.lanes for access in self._run), self._element), "undef")
        base = self._base()
        if self._stream.is_store:
            for access in self._run:
                elements = self._packed(access.arguments["values"], types.vector(access.lanes, self._element))
                whole = self._insert(whole, elements, self._position(access.start))
            for piece in pieces:
                self._send(
                    piece,
                    base,
                    self._extract(whole, self._position(piece.start), piece.size // self._stream.size),
                )
            for access in self._run:
                access.call.erase()
        else:
            for piece in pieces:
                whole = self._insert(whole, self._send(piece, base, None), self._position(piece.start))
            results = [
                self._widened(self._extract(whole, self._position(a.start), a.lanes), a.data_type)
                for a in self._run
            ]
            for access, result in zip(self._run, results, strict=True):
                access.call.replace_with(result.text)

    def _position(self, start: int) -> int:
        return (start - self._run[0].start) // self._stream.size

    def _add(self, type: str, text: str) -> Value:
        name = self._function.fresh("wide")
        self._anchor.call.insert_before(f"{name} = {text}")
        return Value(type, name)

    def _cast(self, value: Value, type: str) -> Value:
        """Between lanes of any width, by their bits."""
        bits, wanted = types.element_bits(value.type), types.element_bits(type)
        opcode = "bitcast" if bits == wanted else "zext" if bits < wanted else "trunc"
        return value if value.type == type else self._add(type, f"{opcode} {value} to {type}")

    def _genx(self, stem: str, result: str, **arguments: Value | int) -> Value:
        """Operands that are not given are 0."""
        intrinsic = GENX[stem]
        given = ((arguments.get(name, 0), type) for name, type in intrinsic.operands.items())
        operands = [item if isinstance(item, Value) else Value(type, str(item)) for item, type in given]
        parameters = [operand.type for operand in operands]
        name = intrinsic.name(result, parameters)
        self._listing.declare(name, result, parameters, " ".join(intrinsic.effect.value))
        text = call_text(None, result, name, operands, convention="")
        if result != "void":
            return self._add(result, text)
        self._anchor.call.insert_before(text)
        return Value(result, "")

    def _extract(self, vector: Value, first: int, count: int) -> Value:
        if count == types.lanes(vector.type):
            return vector
        result = types.vector(count, types.element(vector.type))
        return self._genx("rdregioni", result, vector=vector, **_region(result, first))

    def _insert(self, vector: Value, part: Value, first: int) -> Value:
        if part.type == vector.type:
            return part
        mask = _mask(types.lanes(part.type), types.lanes(part.type))
        return self._genx(
            "wrregioni", vector.type, vector=vector, values=part, mask=mask, **_region(part.type, first)
        )

    def _packed(self, lanes: Value, type: str) -> Value:
        """The low bits of a message's first lanes."""
        integers = self._cast(lanes, _as_integers(lanes.type))
        narrow = self._cast(integers, types.with_element(lanes.type, types.element(type)))
        return self._extract(narrow, 0, types.lanes(type))

    def _widened(self, elements: Value, type: str) -> Value:
        """The inverse of `_packed`. The lanes that are off hold zero."""
        zeros = Value(types.with_element(type, types.element(elements.type)), "zeroinitializer")
        return self._cast(self._cast(self._insert(zeros, elements, 0), _as_integers(type)), type)

    def _base(self) -> Value:
        type = self._offset_type
        total = Value(type, "0")
        for value, factor in self._stream.terms:
            term = self._add(type, f"mul {self._cast(value, type)}, {_wrapped(factor, type)}")
            total = self._add(type, f"add {total}, {term.text}")
        return total

    def _send(self, piece: Piece, base: Value, data: Value | None) -> Value:
        offset = self._add(base.type, f"add {base}, {_wrapped(piece.start, base.type)}")
        send = {
            Form.OWORD_BLOCK: self._send_oword_block,
            Form.LSC_BLOCK: self._send_lsc_block,
            Form.POINTER_BLOCK: self._send_pointer_block,
            Form.LANES: self._send_lanes,
        }[piece.form]
        travelling = types.vector(piece.lanes, f"i{8 * piece.lane_size}")
        if data is not None:
            return send(piece, offset, travelling, self._reshaped(data, travelling))
        elements = types.vector(piece.size // self._stream.size, self._element)
        return self._reshaped(send(piece, offset, travelling, None), elements)

    def _reshaped(self, value: Value, type: str) -> Value:
        return value if value.type == type else self._add(type, f"bitcast {value} to {type}")

    def _send_oword_block(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        surface = self._anchor.arguments["surface"]
        if data is None and self._stream.space is Space.SURFACE:
            return self._genx("oword.ld.unaligned", type, surface=surface, offset=offset)
        owords = self._add("i32", f"lshr exact {offset}, {OWORD.bit_length() - 1}")
        if data is None:
            return self._genx("oword.ld", type, surface=surface, offset=owords)
        return self._genx("oword.st", "void", surface=surface, offset=owords, values=data)

    def _send_lsc_block(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        in_slm = self._stream.space is Space.SLM
        arguments: dict[str, Value | int] = {
            "mask": _mask(1, 1),
            "scale": 1,
            "size": _LSC_DWORDS,
            "count": LSC_COUNT_CODES[piece.lanes],
            "order": _LSC_TRANSPOSED,
            "address": self._cast(offset, "<1 x i32>"),
            "surface": 0 if in_slm else self._anchor.arguments["surface"],
        }
        memory = "slm" if in_slm else "bti"
        if data is None:
            return self._genx(f"lsc.load.{memory}", type, opcode=_LSC_LOAD, **arguments)
        return self._genx(f"lsc.store.{memory}", "void", opcode=_LSC_STORE, values=data, **arguments)

    def _send_pointer_block(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        generic = types.pointer(types.GENERIC)
        pointer = self._add(generic, f"inttoptr {offset} to {generic}")
        if data is None:
            return self._add(type, f"load {type}, {pointer}, align {piece.alignment}")
        self._anchor.call.insert_before(f"store {data}, {pointer}, align {piece.alignment}")
        return data

    def _send_lanes(self, piece: Piece, offset: Value, type: str, data: Value | None) -> Value:
        size, width = piece.lane_size, 1 << (piece.lanes - 1).bit_length()
        lanes, steps = types.vector(width, "i32"), Value.of_integers("i32", range(0, width * size, size))
        first = self._add(lanes, f"insertelement {lanes} poison, {offset}, i64 0")
        each = self._add(lanes, f"shufflevector {first}, {lanes} poison, {lanes} zeroinitializer")
        arguments: dict[str, Value | int] = {
            "mask": _mask(piece.lanes, width),
            "log2_size": size.bit_length() - 1,
            "surface": self._anchor.arguments["surface"],
            "offsets": self._add(lanes, f"add {each}, {steps.text}"),
        }
        if data is None:
            return self._packed(self._genx("gather.masked.scaled2", lanes, **arguments), type)
        return self._genx("scatter.scaled", "void", values=self._widened(data, lanes), **arguments)


def _region(type: str, first: int) -> dict[str, Value | int]:
    offset = Value("i16", str(first * types.element_bits(type) // 8))
    return {"width": types.lanes(type), "stride": 1, "offset": offset}


def _as_integers(type: str) -> str:
    return types.with_element(type, f"i{types.element_bits(type)}")


def _mask(count: int, width: int) -> Value:
    return Value.of_integers("i1", [1] * count + [0] * (width - count))


def _wrapped(number: int, type: str) -> int:
    half = 1 << (types.element_bits(type) - 1)
    return (number + half) % (2 * half) - half
