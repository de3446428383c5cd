"""`joint_matrix`. DPC++'s `llvm-spirv` reads one as a vector of all its elements, with its own intrinsics.

Here a work-item keeps its share at the start of that vector. The elements are dealt out row by row, one to
each work-item of the sub-group in turn. SYCL leaves that open.
"""

from collections.abc import Callable
from typing import NamedTuple

from esimd_lower._cpu.passes.preparation import inline_calls
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import require
from esimd_lower._genx.decode import blaming
from esimd_lower._genx.decoders.groups import GATHER, JOIN
from esimd_lower._ir import Emitter, Value, types
from esimd_lower._ir.values import TRUE, constant, integers, zero
from esimd_lower._semantics import state, work_items
from esimd_lower._semantics.conversions import TF32_DROPS, from_bfloat

PREFIX = "llvm.experimental.matrix."

_DWORD = 4


class _Shape(NamedTuple):
    rows: int
    columns: int
    work_items: int

    @property
    def share(self) -> int:
        return self.rows * self.columns // self.work_items

    def coordinates(self, emit: Emitter, indices: Value | None = None) -> tuple[Value, Value]:
        """The row and the column of these elements of this work-item's share, or of all."""
        indices = indices or integers(types.I64, range(self.share))
        own = emit.splat(work_items.number_in_sub_group(emit, types.I64), indices.lanes)
        numbers = emit.add(emit.mul(indices, self.work_items), own)
        return emit.udiv(numbers, self.columns), emit.urem(numbers, self.columns)

    def place(self, emit: Emitter, row: Value, column: Value) -> Value:
        """In all the shares, laid end to end."""
        number = emit.add(emit.mul(row, self.columns), column)
        return emit.add(
            emit.mul(emit.urem(number, self.work_items), self.share), emit.udiv(number, self.work_items)
        )


def _clipped(
    emit: Emitter, line: Value, along: Value, bounds: tuple[Value, ...]
) -> tuple[Value, Value, Value]:
    """`bounds` are the tile's first line, its start in that line, and the number and length of the lines."""
    if not bounds:
        return line, along, emit.splat(TRUE, line.lanes)
    top, left, height, width = (emit.splat(emit.resize(item, 64, signed=True), line.lanes) for item in bounds)
    line, along = emit.add(line, top), emit.add(along, left)
    return line, along, emit.and_(emit.compare(line, "<", height), emit.compare(along, "<", width))


def _addresses(
    emit: Emitter,
    shape: _Shape,
    layout: str,
    size: int,
    pointer: Value,
    stride: Value,
    bounds: tuple[Value, ...],
) -> tuple[Value, Value]:
    """With a mask. In the packed layout, each dword holds consecutive rows of one column."""
    state.call_builtin(emit, JOIN, types.VOID)
    line, along = shape.coordinates(emit)
    if layout == "columnmajor":
        line, along = along, line
    elif layout == "packed":
        each = max(_DWORD // size, 1)
        line, along = emit.udiv(line, each), emit.add(emit.mul(along, each), emit.urem(line, each))
    line, along, mask = _clipped(emit, line, along, bounds)
    numbers = emit.add(emit.mul(line, emit.splat(emit.resize(stride, 64), line.lanes)), along)
    return emit.offset(pointer, emit.mul(numbers, size)), mask


def _load(
    emit: Emitter,
    result: str,
    shape: _Shape,
    layout: str,
    pointer: Value,
    stride: Value,
    bounds: tuple[Value, ...],
) -> Value:
    old = zero(types.vector(shape.share, types.element(result)))
    addresses, mask = _addresses(emit, shape, layout, old.bits // 8, pointer, stride, bounds)
    return emit.padded(emit.gather(addresses, mask, old), types.lanes(result))


def _store(
    emit: Emitter,
    matrix: Value,
    shape: _Shape,
    layout: str,
    pointer: Value,
    stride: Value,
    bounds: tuple[Value, ...],
) -> None:
    addresses, mask = _addresses(emit, shape, layout, matrix.bits // 8, pointer, stride, bounds)
    emit.scatter(addresses, mask, emit.padded(matrix, shape.share))


def _widened(emit: Emitter, values: Value, is_float: bool, signed: bool = True) -> Value:
    if not is_float:
        return emit.resize(values, 32, signed=signed)
    return emit.resize_float(values, 32) if types.is_float(values.type) else from_bfloat(emit, values)


def _multiply_add(
    emit: Emitter, signs: str, of_a: _Shape, of_b: _Shape, a: Value, b: Value, c: Value
) -> Value:
    """Numbers of 16 bits that are no halves are bfloat16, and factors of 32 bits are tf32."""
    shape, is_float = of_a._replace(columns=of_b.columns), a.bits > 8
    (rows, columns), sums = shape.coordinates(emit), _widened(emit, emit.padded(c, shape.share), is_float)
    left, right = (
        emit.spill(state.call_builtin(emit, GATHER, whole.type, emit.padded(whole, own.share)))
        for whole, own in ((a, of_a), (b, of_b))
    )

    def factors(memory: Value, whole: Value, places: Value, sign: str) -> Value:
        pointers, old = (
            emit.offset(memory, emit.mul(places, whole.bits // 8)),
            zero(types.vector(shape.share, whole.element)),
        )
        found = emit.gather(pointers, emit.splat(TRUE, shape.share), old)
        if found.bits == 32:
            found = emit.as_float(emit.and_(emit.as_integer(found), -(2**TF32_DROPS)))
        return _widened(emit, found, is_float, sign == "s")

    def add_products(step: Value, total: Value) -> list[Value]:
        inner = emit.splat(emit.resize(step, 64), shape.share)
        x = factors(left, a, of_a.place(emit, rows, inner), signs[0])
        y = factors(right, b, of_b.place(emit, inner, columns), signs[1])
        return [emit.intrinsic("fma", x, y, total) if is_float else emit.add(emit.mul(x, y), total)]

    (sums,) = emit.repeat(of_a.columns, add_products, sums)
    if c.element == types.I16:
        sums = state.call_builtin(
            emit, "__spirv_ConvertFToBF16INTEL", types.vector(shape.share, types.I16), sums
        )
    return emit.padded(emit.resize_float(sums, 16) if c.element == types.F16 else sums, c.lanes)


def _replacement(
    emit: Emitter, name: str, result: str, operands: list[Value], shape_of: Callable[..., _Shape]
) -> Value:
    layout = next(
        (item.text.strip('!"').removeprefix("matrix.") for item in operands if item.type == "metadata"), ""
    )
    match name, operands:
        case ("fill", [value, *_]):
            return emit.splat(value, types.lanes(result))
        case ("load", [pointer, stride, _, rows, columns, *_]):
            return emit.call_helper(_load, result, shape_of(rows, columns), layout, pointer, stride, ())
        case ("load.checked", [pointer, stride, _, top, left, rows, columns, height, width, *_]):
            bounds = top, left, height, width
            return emit.call_helper(_load, result, shape_of(rows, columns), layout, pointer, stride, bounds)
        case ("store", [matrix, pointer, stride, _, rows, columns, *_]):
            return emit.call_helper(_store, matrix, shape_of(rows, columns), layout, pointer, stride, ())
        case ("store.checked", [matrix, pointer, stride, _, top, left, rows, columns, height, width, *_]):
            bounds = top, left, height, width
            return emit.call_helper(_store, matrix, shape_of(rows, columns), layout, pointer, stride, bounds)
        case ("mad" | "sumad" | "usmad" | "uumad", [a, b, c, rows, inner, columns, *_]):
            signs = name.removesuffix("mad") or "ss"
            return emit.call_helper(
                _multiply_add, signs, shape_of(rows, inner), shape_of(inner, columns), a, b, c
            )
        case ("wi.slice.length", [_, rows, columns, *_]):
            return constant(result, shape_of(rows, columns).share)
        case ("wi.slice.extractelement", [matrix, _, _, index, *_]):
            return emit.extract(matrix, index)
        case ("wi.slice.insertelement", [matrix, _, _, value, index, *_]):
            return emit.insert(matrix, value, index)
        case ("wi.element.coordinate", [_, rows, columns, index, *_]):
            found = shape_of(rows, columns).coordinates(emit, emit.as_vector(emit.resize(index, 64)))
            return emit.resize(emit.join(found), types.element_bits(result))
    require(name == "prefetch", "the CPU cannot run it")
    return zero(types.I32)


def share_out_matrices(translation: Translation) -> None:
    """Each work-item of a sub-group gets a share of a `joint_matrix`, which it loads, computes and stores."""

    def shape_of(rows: Value, columns: Value) -> _Shape:
        shape = _Shape(rows.integer or 0, columns.integer or 0, translation.sub_group_size)
        is_even = shape.share * shape.work_items == shape.rows * shape.columns > 0
        require(
            is_even, f"{shape.work_items} work-items cannot share {shape.rows} x {shape.columns} elements"
        )
        return shape

    names = {name for name in translation.listing.functions if name.startswith(PREFIX)}
    for _, call in list(translation.listing.calls(names)):
        with blaming(call):
            name = call.stem.removeprefix(PREFIX)
            call.replace_with(_replacement(Emitter(before=call), name, call.type, call.operands, shape_of))
    if names:
        inline_calls(translation)
