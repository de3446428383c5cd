"""DPAS: C + A x B, where A is M x K and B is K x N.

A, C and the result are row-major. B is packed: each dword holds consecutive rows of one column.
"""

from esimd_lower._errors import require
from esimd_lower._genx.dpas import Precision, Shape
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import zero
from esimd_lower._semantics import small_floats
from esimd_lower._semantics.conversions import TF32_DROPS, from_bfloat, to_bfloat
from esimd_lower._semantics.integers import field
from esimd_lower._semantics.rules import semantics
from esimd_lower._semantics.spilled import Spilled

_SHAPE = "b_precision a_precision depth repeat"
_SCALED_BLOCK = 32  # elements along K that share a scale, at most
_NAN_SCALE = 0xFF


def _field(emit: Emitter, precision: Precision, dwords: Value, index: int) -> Value:
    """Number `index` of each dword, as an i32 or a float."""
    name = precision.name
    if name == "tf32":
        return emit.as_float(emit.and_(dwords, -(2**TF32_DROPS)))
    if name == "fp16":
        halves = emit.shuffle(emit.view(dwords, types.F16), range(index, 2 * dwords.lanes, 2))
        return emit.resize_float(halves, 32)
    if name == "bf16":
        return emit.as_float(emit.and_(dwords, -(2**16)) if index else emit.shl(dwords, 16))
    bits = field(emit, dwords, precision.bits, index, signed=name[0] == "s")
    return small_floats.to_float(emit, name, bits) if precision.is_float else bits


def _widen(emit: Emitter, precision: Precision, sums: Value) -> Value:
    """16-bit sums are halves beside halves, and else bfloat16."""
    if not precision.is_float:
        return sums
    return (
        from_bfloat(emit, sums)
        if sums.bits == 16 and precision.name != "fp16"
        else emit.resize_float(sums, 32)
    )


def _narrow(emit: Emitter, precision: Precision, sums: Value, result: str) -> Value:
    if types.element_bits(result) == 16:
        sums = emit.resize_float(sums, 16) if precision.name == "fp16" else to_bfloat(emit, sums)
    return emit.bitcast(sums, result)


def multiply_add(emit: Emitter, result: str, c: Value, b: Value, a: Value, shape: Shape) -> Value:
    """Integers wrap, so their signs do not matter. Floats are summed in single precision."""
    of_a, of_b, rows, inner = shape
    require(c.lanes % rows == 0, f"the result does not have {rows} rows")
    columns = c.lanes // rows
    require(
        (a.size, 8 * b.size) == (shape.bytes_of_a, inner * columns * of_b.bits),
        f"the operands are not {rows} x {inner} and {inner} x {columns} matrices",
    )
    a, b = emit.view(a, types.I32), emit.view(b, types.I32)
    return emit.call_shared(_multiply_add, of_a, of_b, rows, result, a, b, c)


@semantics("dpas2", constants=_SHAPE, is_lanewise=False)
def accumulate(emit: Emitter, result: str, c: Value, b: Value, a: Value, *settings: int) -> Value:
    return multiply_add(emit, result, c, b, a, Shape.of(*settings[:4]))


@semantics("dpas.nosrc0", constants="info", is_lanewise=False)
def multiply(emit: Emitter, result: str, b: Value, a: Value, settings: int) -> Value:
    return multiply_add(emit, result, zero(result), b, a, Shape.packed(settings))


@semantics("bdpas", constants=_SHAPE, is_lanewise=False)
def accumulate_scaled(
    emit: Emitter, result: str, c: Value, b: Value, a: Value, of_b: Value, of_a: Value, *settings: int
) -> Value:
    """Each block along K has a power of two for each row of A and each column of B, block after block."""
    shape = Shape.of(*settings)
    blocks, rows, columns = -(-shape.inner // _SCALED_BLOCK), shape.rows, c.lanes // shape.rows
    fits = shape.a.is_float and (of_a.lanes, of_b.lanes) == (blocks * rows, blocks * columns)
    require(fits, f"it needs floats, with {blocks * rows} scales for A and {blocks * columns} for B")
    a, b, sums = emit.view(a, types.I32), emit.view(b, types.I32), _widen(emit, shape.a, c)
    for block in range(blocks):
        left = emit.shuffle(a, (n for n in range(a.lanes) if n * blocks * rows // a.lanes % blocks == block))
        right = emit.shuffle(b, (n for n in range(b.lanes) if n * blocks // b.lanes == block))
        part = shape._replace(inner=shape.inner // blocks)
        product = emit.resize_float(multiply_add(emit, sums.type, zero(sums.type), right, left, part), 64)
        for scales, places in (
            (of_a, [block * rows + n // columns for n in range(c.lanes)]),
            (of_b, [block * columns + n % columns for n in range(c.lanes)]),
        ):
            codes = emit.resize(emit.shuffle(scales, places), 64)
            factor = emit.as_float(emit.shl(emit.add(codes, 1023 - 127), 52))
            product = emit.select(
                emit.compare(codes, "!=", _NAN_SCALE), emit.fmul(product, factor), float("nan")
            )
        sums = emit.fadd(sums, emit.resize_float(product, 32))
    return _narrow(emit, shape.a, sums, result)


def _multiply_add(
    emit: Emitter, of_a: Precision, of_b: Precision, rows: int, result: str, a: Value, b: Value, c: Value
) -> Value:
    """A loop over the dword rows of B, with each row of the result in registers of its own."""
    columns, per_a, per_b = c.lanes // rows, 32 // of_a.bits, 32 // of_b.bits
    inner = a.lanes * per_a // rows
    # A stays in planes, one for each field of a dword, if those line up with B's fields. It saves a shuffle.
    planes = emit.join([_field(emit, of_a, a, index) for index in range(per_a)])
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
            row_of_b = _field(emit, of_b, dwords, index)
            for row in range(rows):
                factor = emit.splat(left.get(place_in_a(row, step, index)), columns)
                if of_a.is_float:
                    sums[row] = emit.intrinsic("fmuladd", factor, row_of_b, sums[row])
                else:
                    sums[row] = emit.add(emit.mul(factor, row_of_b), sums[row])
        return sums

    c = _widen(emit, of_a, c)
    starts = [emit.shuffle(c, range(row * columns, (row + 1) * columns)) for row in range(rows)]
    return _narrow(emit, of_a, emit.join(emit.repeat(inner // per_b, add_products, *starts)), result)
