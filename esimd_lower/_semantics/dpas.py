"""DPAS: C + A x B, where A is M x K and B is K x N.

A, C and the result are row-major. B is packed: each dword holds consecutive rows of one column.
"""

from typing import NamedTuple

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import zero
from esimd_lower._semantics.conversions import TF32_DROPS, from_bfloat, to_bfloat
from esimd_lower._semantics.integers import field
from esimd_lower._semantics.rules import semantics
from esimd_lower._semantics.spilled import Spilled


class _Precision(NamedTuple):
    name: str
    bits: int

    @property
    def is_float(self) -> bool:
        return self.bits > 8

    def field(self, emit: Emitter, dwords: Value, index: int) -> Value:
        """Number `index` of each dword, as an i32 or a float."""
        if self.name == "tf32":
            return emit.as_float(emit.and_(dwords, -(2**TF32_DROPS)))
        if self.name == "fp16":
            halves = emit.shuffle(emit.view(dwords, types.F16), range(index, 2 * dwords.lanes, 2))
            return emit.resize_float(halves, 32)
        if self.name == "bf16":
            return emit.as_float(emit.and_(dwords, -(2**16)) if index else emit.shl(dwords, 16))
        return field(emit, dwords, self.bits, index, signed=self.name[0] == "s")

    def widen(self, emit: Emitter, sums: Value) -> Value:
        if not self.is_float:
            return sums
        return (
            from_bfloat(emit, sums) if (self.name, sums.bits) == ("bf16", 16) else emit.resize_float(sums, 32)
        )

    def narrow(self, emit: Emitter, sums: Value, result: str) -> Value:
        if types.element_bits(result) == 16:
            sums = to_bfloat(emit, sums) if self.name == "bf16" else emit.resize_float(sums, 16)
        return emit.bitcast(sums, result)


# The codes of the headers and of vISA. vc-intrinsics' own table has signed and unsigned swapped.
_PRECISIONS = {
    3: _Precision("u2", 2),
    4: _Precision("s2", 2),
    5: _Precision("u4", 4),
    6: _Precision("s4", 4),
    7: _Precision("u8", 8),
    8: _Precision("s8", 8),
    9: _Precision("bf16", 16),
    10: _Precision("fp16", 16),
    12: _Precision("tf32", 32),
}
_MOST_PRODUCTS_PER_STAGE = 8


def _shape(b_code: int, a_code: int, depth: int) -> tuple[_Precision, _Precision, int]:
    """The precisions of A and B, and K."""
    for code in (a_code, b_code):
        require(code in _PRECISIONS, f"precision {code} is unknown")
    of_a, of_b = _PRECISIONS[a_code], _PRECISIONS[b_code]
    require(of_a == of_b or not (of_a.is_float or of_b.is_float), f"{of_a.name} cannot meet {of_b.name}")
    return of_a, of_b, depth * min(_MOST_PRODUCTS_PER_STAGE, 32 // max(of_a.bits, of_b.bits))


@semantics("dpas2", constants="b_precision a_precision depth repeat")
def multiply_add(
    emit: Emitter,
    result: str,
    c: Value,
    b: Value,
    a: Value,
    b_code: int,
    a_code: int,
    depth: int,
    rows: int,
    *_: Value,
) -> Value:
    """Integers wrap, so their signs do not matter. Floats are summed in single precision."""
    of_a, of_b, inner = _shape(b_code, a_code, depth)
    require(rows > 0 and c.lanes % rows == 0, f"the result does not have {rows} rows")
    columns = c.lanes // rows
    require(
        (8 * a.size, 8 * b.size) == (rows * inner * of_a.bits, inner * columns * of_b.bits),
        f"the operands are not {rows} x {inner} and {inner} x {columns} matrices",
    )
    a, b = emit.view(a, types.I32), emit.view(b, types.I32)
    return emit.call_shared(_multiply_add, of_a, of_b, rows, result, a, b, c)


@semantics("dpas.nosrc0", constants="info")
def multiply(emit: Emitter, result: str, b: Value, a: Value, settings: int) -> Value:
    return multiply_add(emit, result, zero(result), b, a, *split_settings(settings))


def split_settings(settings: int) -> tuple[int, int, int, int]:
    b_code, a_code, depth, rows = (settings % 2**32).to_bytes(4, "little")
    return b_code, a_code, depth, rows


def bytes_of_a(settings: int) -> int:
    b_code, a_code, depth, rows = split_settings(settings)
    of_a, _, inner = _shape(b_code, a_code, depth)
    return rows * inner * of_a.bits // 8


def _multiply_add(
    emit: Emitter, of_a: _Precision, of_b: _Precision, rows: int, result: str, a: Value, b: Value, c: Value
) -> Value:
    """A loop over the dword rows of B, with each row of the result in registers of its own."""
    columns, per_a, per_b = c.lanes // rows, 32 // of_a.bits, 32 // of_b.bits
    inner = a.lanes * per_a // rows
    # A stays in planes, one for each field of a dword, if those line up with B's fields. It saves a shuffle.
    planes = emit.join([of_a.field(emit, a, index) for index in range(per_a)])
    left, right = (
        Spilled(emit, planes if per_a == per_b else emit.transposed(planes, per_a)),
        Spilled(emit, b),
    )

    def place_in_a(row: int, step: Value, index: int) -> Value:
        if per_a == per_b:
            return emit.add(step, index * a.lanes + row * inner // per_a)
        return emit.add(emit.mul(step, per_b), row * inner + index)

    def add_products(step: Value, *carried: Value) -> list[Value]:
        dwords, sums = right.get(emit.mul(step, columns), columns), list(carried)
        for index in range(per_b):
            row_of_b = of_b.field(emit, dwords, index)
            for row in range(rows):
                factor = emit.splat(left.get(place_in_a(row, step, index)), columns)
                if of_a.is_float:
                    sums[row] = emit.intrinsic("fmuladd", factor, row_of_b, sums[row])
                else:
                    sums[row] = emit.add(emit.mul(factor, row_of_b), sums[row])
        return sums

    c = of_a.widen(emit, c)
    starts = [emit.shuffle(c, range(row * columns, (row + 1) * columns)) for row in range(rows)]
    return of_a.narrow(emit, emit.join(emit.repeat(inner // per_b, add_products, *starts)), result)
