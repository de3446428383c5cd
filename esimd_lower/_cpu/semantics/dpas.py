"""DPAS: C + A x B, where A is M x K and B is K x N.

A, C and the result are row-major. B is packed: each dword holds consecutive rows of one column.
"""

from dataclasses import dataclass
from functools import partial

from esimd_lower._cpu.semantics.builder import (
    F16,
    I16,
    I32,
    Builder,
    Type,
    Value,
    bits,
    constant,
    lanes,
    size_of,
    zero,
)
from esimd_lower._cpu.semantics.conversions import TF32_DROPS, from_bfloat, to_bfloat
from esimd_lower._cpu.semantics.rules import Operation, semantics
from esimd_lower._cpu.semantics.spilled import Spilled


@dataclass(frozen=True)
class _Precision:
    name: str
    bits: int

    @property
    def is_float(self) -> bool:
        return self.bits > 8

    def field(self, b: Builder, dwords: Value, index: int) -> Value:
        """Number `index` of each dword, as an i32 or a float."""
        if self.name == "tf32":
            return b.as_float(b.and_(dwords, constant(dwords.type, -(2**TF32_DROPS))))
        if self.name == "fp16":
            return b.resize_float(b.pick(b.view(dwords, F16), range(index, 2 * lanes(dwords.type), 2)), 32)
        on_top = b.shl(dwords, constant(dwords.type, 32 - self.bits * (index + 1)))
        if self.name == "bf16":
            return b.as_float(b.and_(on_top, constant(dwords.type, -(2**16))))
        return (b.ashr if self.name[0] == "s" else b.lshr)(on_top, constant(dwords.type, 32 - self.bits))

    def widen(self, b: Builder, accumulator: Value) -> Value:
        if bits(accumulator.type) == 32:
            return b.as_float(accumulator) if self.is_float else accumulator
        return (
            from_bfloat(b, accumulator)
            if self.name == "bf16"
            else b.resize_float(b.as_float(accumulator), 32)
        )

    def narrow(self, b: Builder, sums: Value, result: Type) -> Value:
        if bits(result) == bits(I16):
            sums = to_bfloat(b, sums) if self.name == "bf16" else b.resize_float(sums, 16)
        return b.bitcast(sums, result)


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


@semantics("dpas2")
def multiply_add(
    op: Operation,
    c: Value,
    b: Value,
    a: Value,
    b_code: int,
    a_code: int,
    depth: int,
    rows: int,
    result_is_signed: Value | None = None,
    c_is_signed: Value | None = None,
) -> Value:
    """Integers wrap, so their signs do not matter. Floats are summed in single precision."""
    for code in (a_code, b_code):
        op.require(code in _PRECISIONS, f"precision {code} is unknown")
    of_a, of_b = _PRECISIONS[a_code], _PRECISIONS[b_code]
    op.require(of_a == of_b or not (of_a.is_float or of_b.is_float), f"{of_a.name} cannot meet {of_b.name}")
    inner = depth * min(_MOST_PRODUCTS_PER_STAGE, 32 // max(of_a.bits, of_b.bits))
    op.require(rows > 0 and lanes(c.type) % rows == 0, f"the result does not have {rows} rows")
    columns = lanes(c.type) // rows
    op.require(
        (8 * size_of(a.type), 8 * size_of(b.type)) == (rows * inner * of_a.bits, inner * columns * of_b.bits),
        f"the operands are not {rows} x {inner} and {inner} x {columns} matrices",
    )
    build = partial(_multiply_add, of_a, of_b, rows, op.result_type)
    key = ("dpas", of_a, of_b, rows, str(op.result_type))
    return op.call_shared(key, build, op.view(a, I32), op.view(b, I32), c)


@semantics("dpas.nosrc0")
def multiply(op: Operation, b: Value, a: Value, settings: int) -> Value:
    b_code, a_code, depth, rows = (settings % 2**32).to_bytes(4, "little")
    return multiply_add(op, zero(op.result_type), b, a, b_code, a_code, depth, rows)


def _multiply_add(
    of_a: _Precision, of_b: _Precision, rows: int, result: Type, b: Builder, a: Value, packed: Value, c: Value
) -> Value:
    """A loop over the dword rows of B, with each row of the result in registers of its own."""
    columns, per_a, per_b = lanes(c.type) // rows, 32 // of_a.bits, 32 // of_b.bits
    inner = lanes(a.type) * per_a // rows
    # A stays in planes, one for each field of a dword, if those line up with B's fields. It saves a shuffle.
    planes = b.join([of_a.field(b, a, index) for index in range(per_a)])
    left = Spilled(b, planes if per_a == per_b else b.transposed(planes, per_a))
    right = Spilled(b, packed)

    def place_in_a(row: int, step: Value, index: int) -> Value:
        if per_a == per_b:
            return b.add(step, I32(index * lanes(a.type) + row * inner // per_a))
        return b.add(b.mul(step, I32(per_b)), I32(row * inner + index))

    c = of_a.widen(b, c)
    starts = [b.pick(c, range(row * columns, (row + 1) * columns)) for row in range(rows)]
    with b.repeat(inner // per_b, *starts) as (step, sums):
        dwords = right.get(b.mul(step, I32(columns)), columns)
        for index in range(per_b):
            row_of_b = of_b.field(b, dwords, index)
            for row in range(rows):
                factor = b.splat(left.get(place_in_a(row, step, index)), columns)
                if of_a.is_float:
                    sums[row] = b.llvm("fmuladd", factor, row_of_b, sums[row])
                else:
                    sums[row] = b.add(b.mul(factor, row_of_b), sums[row])
    return of_a.narrow(b, b.join(sums), result)
