"""Calls of the two math libraries that come with DPC++: one for scalars, and one for vectors."""

from esimd_lower._ir import PURE, Emitter, Value, types
from esimd_lower._ir.x86 import vector_bytes

VECTOR_PREFIX = "__svml_"

_FOR_VECTORS = {"exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "pow", "erf"}


def call_library(emit: Emitter, name: str, *operands: Value) -> Value:
    """`name` is as in C for doubles. The result is of the same type as the first operand."""
    first = operands[0]
    symbol = name + "f" * (first.bits == 32)
    if first.lanes > 1 and name in _FOR_VECTORS:
        register = min(vector_bytes(), 64 if first.size > 32 else 32)
        return _in_pieces(emit, symbol, 8 * register // first.bits, operands)
    return call_by_lane(emit, symbol, first.element, *operands)


def call_by_lane(emit: Emitter, symbol: str, element: str, *operands: Value) -> Value:
    if not types.is_vector(operands[0].type):
        return emit.call(symbol, element, *operands, attributes=PURE)
    lanes = (
        call_by_lane(emit, symbol, element, *(emit.lane(item, n) for item in operands))
        for n in range(operands[0].lanes)
    )
    return emit.join([emit.as_vector(lane) for lane in lanes])


def _in_pieces(emit: Emitter, symbol: str, width: int, operands: tuple[Value, ...]) -> Value:
    count, pieces = operands[0].lanes, []
    for start in range(0, count, width):
        # The last lane fills a short piece, as a zero could send the function down its slow path.
        parts = [emit.shuffle(item, (min(start + n, count - 1) for n in range(width))) for item in operands]
        pieces.append(emit.call(f"{VECTOR_PREFIX}{symbol}{width}", parts[0].type, *parts, attributes=PURE))
    return emit.padded(emit.join(pieces), count)
