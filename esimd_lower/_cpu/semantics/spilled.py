"""Vectors in memory."""

from esimd_lower._cpu.semantics.builder import CACHE_LINE, Builder, Value, constant, element, size_of, vector


class Spilled:
    """A vector in private memory, where a variable index is cheap. Indices are i32, in lanes."""

    def __init__(self, builder: Builder, value: Value, margin: int = 0) -> None:
        """`margin` lanes before and after it may be accessed too."""
        self._builder, self._type = builder, value.type
        self.lane_bytes = size_of(element(value.type))
        margin_bytes = -(-margin * self.lane_bytes // CACHE_LINE) * CACHE_LINE
        self._start = builder.advance(builder.scratch(size_of(value.type) + 2 * margin_bytes), margin_bytes)
        builder.write(self._start, value)

    def place(self, index: Value) -> Value:
        b = self._builder
        return b.advance(self._start, b.mul(index, constant(index.type, self.lane_bytes)))

    def get(self, index: Value, count: int | None = None) -> Value:
        """One lane, or a vector of `count`."""
        lane = element(self._type)
        return self._builder.read(self.place(index), lane if count is None else vector(lane, count))

    def set(self, index: Value, value: Value) -> None:
        self._builder.write(self.place(index), value)

    def whole(self) -> Value:
        return self._builder.read(self._start, self._type)
