"""Regions: rows of `width` elements, `stride` apart, with `vstride` from row to row."""

from esimd_lower import _ir
from esimd_lower._cpu.semantics.access import Kind, Region
from esimd_lower._cpu.semantics.builder import (
    I1,
    I16,
    I32,
    Type,
    Value,
    constant,
    element,
    integers,
    lanes,
    size_of,
    vector,
)
from esimd_lower._cpu.semantics.homes import Reach
from esimd_lower._cpu.semantics.rules import RULES, MaybeConstant, Operation, semantics
from esimd_lower._cpu.semantics.spilled import Spilled
from esimd_lower._ir import types

_LARGEST_SIGNED_OFFSET = 2**15
_FITS_IN_REGISTERS = 256  # bytes


class _Shape:
    """Which elements of `parent` a region of `count` lanes names."""

    def __init__(
        self,
        op: Operation,
        parent: Type,
        count: int,
        vstride: int,
        width: int,
        stride: int,
        offset: MaybeConstant,
    ) -> None:
        op.require(width > 0 and count % width == 0, f"width {width} does not divide the {count} elements")
        self._op, self._parent, self._width = op, parent, width
        starts = len(offset) if isinstance(offset, tuple) else lanes(offset.type)
        op.require(starts in (1, count // width), f"{starts} offsets do not suit {count // width} rows")
        self.is_indirect = starts > 1
        """Each row has its own start, and `vstride` is unused."""
        row_step = 0 if self.is_indirect else vstride
        self.steps = [lane // width * row_step + lane % width * stride for lane in range(count)]
        """Each lane's distance from its start."""
        # A 16-bit offset is negative unless the vector is long enough for it to point inside.
        self._is_signed = size_of(parent) <= _LARGEST_SIGNED_OFFSET
        self._lane_bytes = size_of(element(parent))

    def _row(self, lane: int) -> int:
        return lane // self._width if self.is_indirect else 0

    def known_indices(self, offsets: tuple[int, ...], kind: Kind, mask: Value) -> list[int | None]:
        """None for a lane outside the vector."""
        starts = [(offset if self._is_signed else offset % 2**16) // self._lane_bytes for offset in offsets]
        indices = [starts[self._row(lane)] + step for lane, step in enumerate(self.steps)]
        inside = [index if 0 <= index < lanes(self._parent) else None for index in indices]
        if None in inside:
            self._inspect(kind, integers(I32, indices), mask)
        return inside

    def indices(self, offsets: MaybeConstant, kind: Kind, mask: Value) -> Value:
        op, offsets = self._op, integers(I16, offsets) if isinstance(offsets, tuple) else offsets
        starts = op.resize(op.as_vector(offsets), 32, signed=self._is_signed)
        starts = op.ashr(starts, constant(starts.type, self._lane_bytes.bit_length() - 1))
        indices = op.add(op.pick(starts, map(self._row, range(len(self.steps)))), integers(I32, self.steps))
        self._inspect(kind, indices, mask)
        return indices

    def _inspect(self, kind: Kind, indices: Value, mask: Value) -> None:
        self._op.memory.inspect_region(self._op, Region(kind, indices, mask, self._parent))


def reach_of(call: _ir.Instruction, stem: str) -> Reach | None:
    """None unless the call is a region that needs its parent in memory, or gains if it is there."""
    if stem[:-1] not in ("rdregion", "wrregion"):
        return None
    named = dict(zip((parameter.name for parameter in RULES[stem].operands), call.operands, strict=False))
    vstride, width, stride = (abs(named[name].integer or 0) for name in ("vstride", "width", "stride"))
    rows = types.lanes(named.get("new", call).type) // max(width, 1)
    span = ((rows - 1) * vstride + (width - 1) * stride + 1) * types.element_bits(call.type) // 8
    known, size = named["offset"].integers, types.store_size(named["parent"].type, {})
    if known and (len(known) > 1 or size <= _FITS_IN_REGISTERS or 2 * span > size):
        return None
    return Reach(is_variable=not known, margin=span)


class _Span:
    """The run of elements that a region with one variable start covers, moved as one vector."""

    def __init__(self, op: Operation, parent: Value, home: Value, steps: list[int], indices: Value) -> None:
        self.length = max(steps) - min(steps) + 1
        self.positions = [step - min(steps) for step in steps]
        self.parent = Spilled(op, parent, home)
        first = op.add(op.lane(indices, 0), I32(min(steps)))
        self.start = op.clamp(first, -self.length, lanes(parent.type))


@semantics("rdregioni")
@semantics("rdregionf")
def read_region(
    op: Operation,
    parent: Value,
    vstride: int,
    width: int,
    stride: int,
    offset: MaybeConstant,
    parent_width: Value,
    home: Value | None = None,
) -> Value:
    """Lanes outside the vector hold no particular value. `home` points to the parent, if it is in memory."""
    parent, count = op.as_vector(parent), lanes(op.result_type)
    shape = _Shape(op, parent.type, count, vstride, width, stride, offset)
    everything = constant(vector(I1, count), 1)
    if isinstance(offset, tuple) and home is None:
        known = shape.known_indices(offset, Kind.READ, everything)
        return op.pick(parent, (lanes(parent.type) if index is None else index for index in known))
    indices = shape.indices(offset, Kind.READ, everything)
    if shape.is_indirect:
        inside = op.compare(indices, "<", lanes(parent.type))
        return op.gather(Spilled(op, parent, home).place(indices), inside, element(parent.type))
    span = _Span(op, parent, home, shape.steps, indices)
    return op.pick(span.parent.get(span.start, span.length), span.positions)


@semantics("wrregioni")
@semantics("wrregionf")
def write_region(
    op: Operation,
    parent: Value,
    new: Value,
    vstride: int,
    width: int,
    stride: int,
    offset: MaybeConstant,
    parent_width: Value,
    mask: MaybeConstant,
    home: Value | None = None,
) -> Value:
    """Lanes outside the vector are dropped."""
    parent, new = op.as_vector(parent), op.as_vector(new)
    count = lanes(new.type)
    shape = _Shape(op, parent.type, count, vstride, width, stride, offset)
    enabled = op.lane_mask(integers(I1, mask) if isinstance(mask, tuple) else mask, count)
    condition = None if isinstance(mask, tuple) and all(mask) else enabled
    if isinstance(offset, tuple) and home is None:
        return _place(op, parent, new, shape.known_indices(offset, Kind.WRITE, enabled), condition)
    indices = shape.indices(offset, Kind.WRITE, enabled)
    if shape.is_indirect:
        spilled = Spilled(op, parent, home)
        op.scatter(
            spilled.place(indices), op.and_(enabled, op.compare(indices, "<", lanes(parent.type))), new
        )
        return spilled.whole()
    span = _Span(op, parent, home, shape.steps, indices)
    old = span.parent.get(span.start, span.length)
    span.parent.set(span.start, _place(op, old, new, list(span.positions), condition))
    return span.parent.whole()


def _place(op: Operation, old: Value, new: Value, indices: list[int | None], mask: Value | None) -> Value:
    """`old` with each enabled lane of `new` at its index. Of lanes with one index, the last wins."""
    total = lanes(old.type)
    layers: list[dict[int, int]] = []  # index -> lane; under a mask, an overwritten lane may still show
    for lane, index in enumerate(indices):
        if index is not None:
            if not layers or (mask is not None and index in layers[-1]):
                layers.append({})
            layers[-1][index] = lane
    for layer in layers:
        sources = [layer.get(index, len(indices)) for index in range(total)]
        spread = op.pick(new, sources)
        if mask is not None:
            spread = op.select(op.pick(mask, sources), spread, old)
        old = op.pick(old, (index + total * (index in layer) for index in range(total)), spread)
    return old


@semantics("any")
def any_lane(op: Operation, mask: Value) -> Value:
    return op.any(mask)


@semantics("all")
def all_lanes(op: Operation, mask: Value) -> Value:
    return op.all(mask)
