"""Carries out 2D block accesses, in one shared function for each shape."""

from collections.abc import Callable, Sequence

from esimd_lower._cpu.semantics.access import Access
from esimd_lower._cpu.semantics.builder import GENERIC, I1, I64, Builder, Value, size_of, vector, zero


def load(b: Builder, access: Access, mask: Value, layout: Sequence[int]) -> Value:
    row = vector(access.element, access.count)
    block = vector(access.element, access.count * access.lanes)

    def build(b: Builder, *place: Value) -> Value:
        rows = _Rows(b, access, *place)

        def whole() -> Value:
            return b.join([b.read(rows.start(I64(index)), row) for index in range(access.lanes)])

        def clipped() -> Value:
            buffer = b.scratch(size_of(block))
            b.write(buffer, zero(block))
            rows.copy_each(buffer, lambda memory, register: b.copy(register, memory, rows.kept))
            return b.read(buffer, block)

        return b.pick(b.choose(rows.are_whole(), whole, clipped), layout)

    return b.call_shared(("load_2d", str(row), access.lanes, *layout), build, *_place(b, access, mask))


def store(b: Builder, access: Access, mask: Value, data: Value) -> None:
    def build(b: Builder, data: Value, *place: Value) -> None:
        rows = _Rows(b, access, *place)

        def whole() -> None:
            for index in range(access.lanes):
                row = b.pick(data, range(index * access.count, (index + 1) * access.count))
                b.write(rows.start(I64(index)), row)

        def clipped() -> None:
            buffer = b.scratch(size_of(data.type))
            b.write(buffer, data)
            rows.copy_each(buffer, lambda memory, register: b.copy(memory, register, rows.kept))

        b.choose(rows.are_whole(), whole, clipped)

    b.call_shared(("store_2d", access.lanes), build, data, *_place(b, access, mask))


def _place(b: Builder, access: Access, mask: Value) -> list[Value]:
    """The run-time arguments of `_Rows`."""
    geometry = access.geometry
    assert geometry
    enabled = b.resize(b.pack(mask), 64)
    return [b.lane(access.offsets, 0), geometry.pitch, geometry.skipped, geometry.kept, enabled]


class _Rows:
    def __init__(
        self,
        b: Builder,
        access: Access,
        first: Value,
        pitch: Value,
        skipped: Value,
        kept: Value,
        enabled: Value,
    ) -> None:
        self._b, self._count, self._size = b, access.lanes, access.lane_bytes
        self._first, self._pitch, self._skipped, self._enabled = first, pitch, skipped, enabled
        self.kept = kept

    def start(self, index: Value) -> Value:
        """The first byte of a row that is inside the surface."""
        return self._b.inttoptr(self._b.add(self._first, self._b.mul(index, self._pitch)), GENERIC)

    def are_whole(self) -> Value:
        b = self._b
        return b.and_(
            b.compare(self._enabled, "==", 2**self._count - 1), b.compare(self.kept, "==", self._size)
        )

    def copy_each(self, buffer: Value, copy: Callable[[Value, Value], None]) -> None:
        """Call `copy` with each enabled row's place in memory and in `buffer`."""
        b = self._b
        with b.repeat(self._count) as (number, _):
            index = b.resize(number, 64)
            with b.if_then(b.trunc(b.lshr(self._enabled, index), I1)):
                copy(
                    self.start(index), b.advance(buffer, b.add(b.mul(index, I64(self._size)), self._skipped))
                )
