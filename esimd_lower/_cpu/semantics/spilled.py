"""Vectors in memory."""

from esimd_lower._cpu.semantics.builder import Builder, Value, constant, element, size_of, vector


class Spilled:
    """A vector in private memory, where a variable index is cheap. Indices are i32, in lanes."""

    def __init__(self, builder: Builder, value: Value, home: Value | None = None) -> None:
        """`home` points to memory that holds the vector already."""
        self._builder, self._type = builder, value.type
        self.lane_bytes = size_of(element(value.type))
        self._start = home or builder.scratch(size_of(value.type))
        if home is None:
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
