"""Loops over rows and neighbouring blocks, as kernels for language models have them."""

import operator
from typing import NamedTuple

from fuzz.drawing import family, remainder
from fuzz.elements import I32, I64, U32, U64
from fuzz.families.control import DEEPEST
from fuzz.places import Place, own_place
from fuzz.reference import INPUT_BYTES, known, require
from fuzz.tree import Statement, number, vector

_INPUTS = Place("usm", "pointer", "0u", lambda item: 0, INPUT_BYTES)
_RELATIONS = {"<": operator.lt, "<=": operator.le, "!=": operator.ne}


def _places(draw):
    """Where it may read, and where it may write."""
    own = own_place(draw, "usm")
    return [_INPUTS, _INPUTS, own], None if draw.kernel.anonymous else own


def _fitting_length(draw, element, most):
    return draw.pick(*(n for n in (1, 2, 4, 8, 16, 16, 32, 64, 128) if n == 1 or n * element.size <= most))


def _variable(draw, most):
    element = draw.integer()
    return draw.variable(element, _fitting_length(draw, element, 16 if draw.is_crowd else most))


class _Row(NamedTuple):
    """A pointer whose alignment the compiler may not know, and how it is accessed."""

    name: str
    place: Place
    element: object
    length: int
    start: object
    unit: int
    """What `start` counts in, in bytes."""
    is_hinted: bool

    def declaration(self, operand):
        return (
            f"{self.element} *{self.name} = {self.place.pointer(self.element, f'${operand} * {self.unit}')};"
        )

    def load(self, index):
        if self.length == 1:
            return f"simd<{self.element}, 1>({self.name}[{index}])"
        if self.unit < 4:
            return f"{vector(self.element, self.length)}({self.name} + ({index}))"
        return f"block_load<{self.element}, {self.length}>({self.name} + ({index}){self._properties('load')})"

    def store(self, index, value):
        if self.length == 1:
            return f"{self.name}[{index}] = {value}[0];"
        if self.unit < 4:
            return f"{value}.copy_to({self.name} + ({index}));"
        return f"block_store({self.name} + ({index}), {value}{self._properties('store')});"

    def _properties(self, kind):
        first = {"load": "cached", "store": "write_back"}[kind]
        hints = f", cache_hint_L1<cache_hint::{first}>, cache_hint_L2<cache_hint::{first}>" * self.is_hinted
        return f", es::properties{{es::alignment<{max(4, self.element.size)}>{hints}}}"

    def read(self, item, start, index):
        return self.place.read(item, start * self.unit + index * self.element.size, self.element, self.length)

    def write(self, item, start, index, lanes):
        self.place.write(item, start * self.unit + index * self.element.size, self.element, lanes)


def _row(draw, name, place, target, reach):
    """`reach` is the elements that are touched. None if they do not fit."""
    element, size = target.element, target.element.size * target.length
    unit = max(element.size, 4 if size % 4 == 0 and draw.chance(0.8) else 1)
    room = (place.size - reach * element.size) // unit
    if room < 0:
        return None
    count = min(room + 1, draw.pick(1, 2, 4, 8, 64, 256))
    start = number(draw.below(count)) if count == 1 or draw.chance(0.2) else remainder(draw.scalar(), count)
    return _Row(
        name, place, element, target.length, start, unit, unit >= 4 and size >= 4 and draw.chance(0.15)
    )


def _mixed(element, old, new):
    """So that the order of the blocks shows."""
    return [None if None in (a, b) else element.bits(a * 3 + b) for a, b in zip(old, new, strict=True)]


def _mixing(target, text):
    return f"{target} = {vector(target.element, target.length)}({target} * 3 + {text});"


@family("access", 7)
def row_loop(draw):
    if draw.nesting == DEEPEST:
        return None
    (sources, own), target = _places(draw), _variable(draw, draw.pick(16, 64, 256))
    length, counter, relation = (
        target.length,
        draw.pick(I32, I32, U32, U64, I64),
        draw.pick("<", "<", "<=", "!="),
    )
    stores = own and draw.chance(0.5)
    most = min(
        draw.pick(5, 9, 19), (own.size if stores else INPUT_BYTES) // (length * target.element.size) - 2
    )
    if most < 2 or (draw.is_crowd and most > 5):
        return None
    # The counter's step, and the element at which a trip starts.
    step, index, element_at = draw.pick(
        *[(length, "k", lambda k, pitch: k)] * 2,
        (1, f"k * {length}", lambda k, pitch: k * length),
        (2 * length, "k / 2", lambda k, pitch: k // 2),
        (8 * length, "k / 8", lambda k, pitch: k // 8),
        (3 * length, "k / 3", lambda k, pitch: k // 3),
        (length, "k / 2 / 4 * 4", lambda k, pitch: k // 8 * 4),
        (1, "k * pitch", lambda k, pitch: k * pitch),
    )
    # A loop of signed numbers may start below zero, and then only the address makes up for it.
    below = draw.pick(0, 0, 0, 1, 2) * step * (counter.signed and "/" not in index and "pitch" not in index)
    first = draw.pick(number(0), remainder(draw.scalar(), 2))
    trips, choice = remainder(draw.scalar(), most + 1), remainder(draw.scalar(), 2)
    trips = number(most - draw.below(2)) if draw.chance(0.2) else trips
    short = draw.below(step) * (relation == "<")
    rows = [
        _row(draw, f"p{n}", draw.pick(*sources), target, (most + 2) * length)
        for n in range(draw.pick(1, 2, 3))
    ]
    rows = [row for row in rows if row]
    output = stores and (
        _row(draw, "out", own, target, (most + 2) * length)
        if draw.chance(0.7)
        else next((r for r in rows if r.place is own), None)
    )
    if not rows:
        return None
    is_guarded, tests_last = draw.chance(0.25), draw.chance(0.1) and relation != "!="
    declared = [*rows, *[output] * bool(output and output.name == "out")]
    place = index.replace("k", f"(k + {below})") if below else index
    body = [_mixing(target, row.load(place)) for row in rows]
    body[-1] = f"if (pitch) {body[-1]}" if is_guarded else body[-1]
    body += [output.store(place, target)] if output else []
    test, inside = f"k {relation} end", "\n    ".join(body)
    lines = [
        *(row.declaration(3 + n) for n, row in enumerate(declared)),
        f"{counter} k = {counter}($0) * {step} - {below}, end = k + {counter}($1) * {step} - {short}, "
        f"pitch = {length} * {counter}($2);",
        f"do {{\n    {inside}\n    k += {step};\n  }} while ({test});"
        if tests_last
        else f"for (; {test}; k += {step}) {{\n    {inside}\n  }}",
    ]

    def perform(item, *operands):
        first, trips, choice, *starts = (known(lanes)[0] for lanes in operands)
        start_of, k = (
            {row.name: start for row, start in zip(declared, starts, strict=True)},
            first * step - below,
        )
        end, is_forced = counter.value(counter.bits(k + trips * step - short)), tests_last
        while is_forced or _RELATIONS[relation](k, end):
            require(k + below < 64 * step)  # an unsigned end has wrapped
            at = element_at(k + below, length * choice)
            for row in rows[: len(rows) - (is_guarded and not choice)]:
                item.values[target] = _mixed(
                    target.element, item.values[target], row.read(item, start_of[row.name], at)
                )
            if output:
                output.write(item, start_of[output.name], at, item.values[target])
            k, is_forced = k + step, False

    operands = (first, trips, choice, *(row.start for row in declared))
    return Statement("{\n  " + "\n  ".join(lines) + "\n}", operands, perform, target)


@family("access", 5)
def neighbouring_blocks(draw):
    """Loads and stores of two rows in any order. The rows may overlap."""
    (sources, own), target, count = (
        _places(draw),
        _variable(draw, draw.pick(4, 32, 128)),
        draw.pick(2, 3, 4, 8),
    )
    places = [draw.pick(*sources), own or _INPUTS]
    rows = [_row(draw, f"p{n}", place, target, count * target.length) for n, place in enumerate(places)]
    if not all(rows):
        return None
    steps = [
        (n, at * target.length, rows[n].place is own and draw.chance(0.7))
        for n in (0, 1)
        for at in range(count)
    ]
    steps = draw.pick(
        steps, sorted(steps, key=lambda step: step[1]), steps[::-1], draw.random.sample(steps, len(steps))
    )
    lines = [row.declaration(n) for n, row in enumerate(rows)]
    for n, at, writes in steps:
        lines.append(
            f"{target} += 1; {rows[n].store(at, target)}" if writes else _mixing(target, rows[n].load(at))
        )

    def perform(item, *starts):
        for n, at, writes in steps:
            start, old = known(starts[n])[0], item.values[target]
            if writes:
                item.values[target] = [
                    None if lane is None else target.element.bits(lane + 1) for lane in old
                ]
                rows[n].write(item, start, at, item.values[target])
            else:
                item.values[target] = _mixed(target.element, old, rows[n].read(item, start, at))

    return Statement("{\n  " + "\n  ".join(lines) + "\n}", tuple(row.start for row in rows), perform, target)


@family("access", 1)
def column(draw):
    """One element of each of some rows."""
    element = draw.integer()
    target = draw.variable(element, draw.pick(8, 16))
    pointer = _INPUTS.pointer(element, f"$0 * {element.size}")
    loop = f"for (int n = 0; n < {target.length}; ++n) {target}[n] = p[n * pitch];"

    def perform(item, start, pitch):
        offsets = ((known(start)[0] + n * known(pitch)[0]) * element.size for n in range(target.length))
        item.values[target] = [_INPUTS.read(item, offset, element)[0] for offset in offsets]

    operands = remainder(draw.scalar(), 8), draw.pick(number(3), remainder(draw.scalar(), 12))
    text = f'{{\n  {element} *p = {pointer};\n  int pitch = $1;\n  _Pragma("unroll") {loop}\n}}'
    return Statement(text, operands, perform, target)


@family("statement", 2)
def array_of_vectors(draw):
    """It is cleared, filled by a loop that only copies, and indexed by what is known only at run time."""
    target = _variable(draw, draw.pick(32, 256))
    element, length, count = target.element, target.length, draw.pick(2, 3, 4, 8)
    row = _row(draw, "p", _INPUTS, target, count * length)
    lines = [
        row.declaration(0),
        f"{vector(element, length)} kept[{count}];",
        f"for (int n = 0; n < {count}; ++n) kept[n] = 0;",
        f"for (int n = 0, end = $1; n < end; ++n) kept[n] = {row.load(f'n * {length}')};",
        f"kept[$2] ^= {target};",
        f"{target} = kept[$3];",
    ]

    def perform(item, *operands):
        start, filled, changed, chosen = (known(lanes)[0] for lanes in operands)
        require(filled <= count and max(changed, chosen) < count)
        lanes = row.read(item, start, chosen * length) if chosen < filled else [0] * length
        others = item.values[target] if changed == chosen else [0] * length
        item.values[target] = [
            None if None in pair else pair[0] ^ pair[1] for pair in zip(lanes, others, strict=True)
        ]

    indices = (remainder(draw.scalar(), limit) for limit in (count + 1, count, count))
    return Statement("{\n  " + "\n  ".join(lines) + "\n}", (row.start, *indices), perform, target)
