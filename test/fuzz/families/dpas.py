"""Matrix products. A is rows by depth. B is depth by columns, and a dword holds a run of one column."""

from fuzz.drawing import family
from fuzz.elements import F32, I8, I16, I32, U32, regroup
from fuzz.families.values import assign
from fuzz.tree import Expression, vector


def _product(c, b, a, columns, per_dword):
    depth = len(b) // columns
    results = []
    for position, total in enumerate(c):
        row, column = divmod(position, columns)
        left = a[row * depth : (row + 1) * depth]
        right = [b[(k // per_dword * columns + column) * per_dword + k % per_dword] for k in range(depth)]
        is_known = None not in (total, *left, *right)
        results.append(total + sum(x * y for x, y in zip(left, right, strict=True)) if is_known else None)
    return results


def _numbers(lanes, width, signed):
    return [lane and lane - (lane >> (width - 1) << width) * signed for lane in lanes]


def _bits(element, values):
    return [None if value is None else element.bits(value) for value in values]


def _shape(draw):
    return draw.pick(1, 1, 2, 3, 4, 8), 16 if draw.is_xe_hpc else 8


@family("statement", 1)
def integer_dpas(draw):
    if draw.kernel.launch.items > 16:
        return None
    rows, columns = _shape(draw)
    (a_sign, a_width), (b_sign, b_width) = ((draw.pick("s", "u"), draw.pick(8, 8, 4, 2)) for _ in "ab")
    depth = 32 if 8 in (a_width, b_width) else 64

    def compute(item, c, b, a):
        b = _numbers(regroup(b, 32, b_width), b_width, b_sign == "s")
        a = _numbers(regroup(a, 32, a_width), a_width, a_sign == "s")
        return _bits(I32, _product(c, b, a, columns, 32 // b_width))

    precisions = f"xmx::dpas_argument_type::{b_sign}{b_width}, xmx::dpas_argument_type::{a_sign}{a_width}"
    template = f"xmx::dpas<8, {rows}, i32, i32, u32, u32, {precisions}>($0, $1, $2)"
    operands = (
        draw.leaf(I32, rows * columns),
        draw.leaf(U32, depth * columns * b_width // 32),
        draw.leaf(U32, rows * depth * a_width // 32),
    )
    return assign(
        draw.variable(I32, rows * columns), Expression(I32, rows * columns, template, operands, compute)
    )


@family("statement", 1)
def float_dpas(draw):
    """The operands are small integers, so that the order of the sum cannot matter."""
    if draw.kernel.launch.items > 16:
        return None
    rows, columns = _shape(draw)
    name, per_dword = draw.pick(("f16", 2), ("bf16", 2), *[("tf32", 1)] * draw.is_xe_hpc)
    depth = 8 * per_dword

    def compute(item, c, b, a):
        product = _product(
            _numbers(c, 16, True), _numbers(b, 8, True), _numbers(a, 8, True), columns, per_dword
        )
        return _bits(F32, product)

    operands = draw.leaf(I16, rows * columns), draw.leaf(I8, depth * columns), draw.leaf(I8, rows * depth)
    b, a = (f"{vector(name, operands[n].length)}(convert<f32>(${n}))" for n in (1, 2))
    template = f"xmx::dpas<8, {rows}, f32>(convert<f32>($0), {b}, {a})"
    return assign(
        draw.variable(F32, rows * columns), Expression(F32, rows * columns, template, operands, compute)
    )
