"""Vectors in memory."""

from esimd_lower._ir import Emitter, Value, types


class Spilled:
    """A vector in private memory, where a variable index is cheap. Indices are i32, in lanes."""

    def __init__(self, emit: Emitter, value: Value, home: Value | None = None) -> None:
        """`home` points to memory that holds the vector already."""
        self._emit, self._type, self.lane_bytes = emit, value.type, value.bits // 8
        self._start = home or emit.spill(value)

    def place(self, index: Value) -> Value:
        return self._emit.offset(self._start, self._emit.mul(index, self.lane_bytes))

    def get(self, index: Value, count: int | None = None) -> Value:
        """One lane, or a vector of `count`."""
        lane = types.element(self._type)
        return self._emit.read(self.place(index), lane if count is None else types.vector(count, lane))

    def set(self, index: Value, value: Value) -> None:
        self._emit.write(self.place(index), value)

    def whole(self) -> Value:
        return self._emit.read(self._start, self._type)
