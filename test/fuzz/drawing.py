"""The random choices that make a kernel. A family is a function that takes a `Draw` and returns a node,
or None if it does not fit there."""

import contextlib
import math
from dataclasses import replace
from typing import NamedTuple

from fuzz.elements import BF16, F16, F32, U32
from fuzz.reference import INPUT_BYTES, require
from fuzz.tree import SCALAR, Expression, Variable, lanewise, number, vector

FAMILIES = {kind: {} for kind in ("statement", "access", "vector", "leaf", "scalar", "mask")}


def family(kind, weight):
    """An `access` is a statement on memory, and a `leaf` a vector that needs no arithmetic.

    A `vector` or `leaf` is also given an element type and a length, and a `mask` a length.
    """

    def register(function):
        FAMILIES[kind][function] = weight
        return function

    return register


class Palette(NamedTuple):
    """What the kernels of a batch choose from. The front end's time goes into each new type of vector."""

    device: str
    elements: list
    lengths: list


class Draw:
    def __init__(self, random, kernel, palette):
        self.random, self.kernel, self.palette = random, kernel, palette
        self.is_xe_hpc = kernel.device != "dg2"
        self.is_crowd = kernel.launch.items > 256
        self._all_lengths = [length for length in palette.lengths if length <= 8 or not self.is_crowd]
        # A few of each, so that the statements meet in the same variables and the same memory.
        self._elements = random.choices(palette.elements, k=2)
        self._lengths = random.choices(self._all_lengths, k=self.pick(1, 2, 2))
        self.spaces = ["usm", "buffer", *[self.pick("usm", "usm", "buffer")] * 8]
        self.spaces = ["usm"] if kernel.invoked else self.spaces  # an accessor cannot be handed over
        self.spaces += ["slm"] * 14 * bool(kernel.slm)
        # A GPU may fuse a multiplication with an addition, so a kernel has only one of the two on floats.
        self.multiplies_floats = self.chance(0.4)
        self.access_share = self.pick(0.1, 0.4, 0.9)
        self.variables = [kernel.invoked] * bool(kernel.invoked)
        self.remembered = {}
        """What families keep from one node to the next."""
        self.depth = 0
        self.nesting = 0
        self.counters = ()
        self.converged = True
        self.in_call = False

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def below(self, limit):
        return self.random.randrange(limit)

    @contextlib.contextmanager
    def inside(self, **changes):
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        yield
        vars(self).update(before)

    def element(self, fits=lambda element: True):
        usual = list(filter(fits, self._elements))
        return self.pick(*(usual if usual and self.chance(0.7) else filter(fits, self.palette.elements)))

    def integer(self):
        return self.element(lambda element: not element.is_float)

    def length(self, most=math.inf):
        usual, others = ([n for n in lengths if n <= most] for lengths in (self._lengths, self._all_lengths))
        return self.pick(*usual or others or [most])

    def variable(self, element=None, length=None):
        fitting = [v for v in self.variables if element in (None, v.element) and length in (None, v.length)]
        if fitting and self.chance(1 - 0.4 ** (len(fitting) + 1)):
            return self.pick(*fitting)
        return self.new_variable(element, length)

    def new_variable(self, element=None, length=None):
        initial = self.input(element or self.element(), length or self.length())
        self.variables.append(Variable(f"v{len(self.variables)}", initial))
        return self.variables[-1]

    def input(self, element, length):
        """Lanes of which the compiler knows nothing."""
        start = self.below(40) * 16
        require(start + 7 * 16 + length * element.size <= INPUT_BYTES)  # other work-items write behind them
        varies = self.kernel.launch.kind != "single_task" and not self.kernel.anonymous
        place = f"usm + {start}" + " + local % 8 * 16" * varies

        def compute(item):
            first = start + item.local_number % 8 * 16 * varies
            return [item.memories["usm"].read(first + n * element.size, element.size) for n in range(length)]

        text = f"block_load<{element}, {length}>(({element} *)({place}), overaligned<16>)"
        return Expression(element, length, text, (), compute)

    def statement(self):
        return self._node("access" if self.chance(self.access_share) else "statement")

    def block(self, most, **changes):
        with self.inside(nesting=self.nesting + 1, **changes):
            return tuple(self.statement() for _ in range(1 + self.below(most)))

    def vector(self, element, length):
        is_leaf = self.chance((max(0.5, self.access_share), 0.85, 1)[min(self.depth, 2)])
        return self.leaf(element, length) if is_leaf else self.operation(element, length)

    def operation(self, element, length):
        return self._operand("vector", element, length)

    def leaf(self, element, length):
        if self.depth > 1:
            return cast(self.variable(length=length).read(), element)
        return self._operand("leaf", element, length)

    def mask(self, length):
        return self._operand("mask", length)

    def scalar(self):
        with self.inside(depth=self.depth + 1):
            return self._operand("scalar")

    def index(self, limit, scale=1):
        """`scale` times a scalar below `limit`, which may be known only at run time."""
        if limit == 1 or self.depth > 1 or self.chance(0.55):
            return number(self.below(limit) * scale)
        rising, last = scaled(remainder(self.scalar(), limit), scale), (limit - 1) * scale
        return subtracted(last, rising) if self.chance(0.25) else rising

    def _operand(self, kind, *shape):
        with self.inside(depth=self.depth + 1):
            return self._node(kind, *shape)

    def _node(self, kind, *shape):
        while True:
            (chosen,) = self.random.choices(list(FAMILIES[kind]), FAMILIES[kind].values())
            if node := chosen(self, *shape):
                return replace(node, family=chosen.__name__)


def remainder(value, limit):
    template = f"($0 % {limit}u)" if limit & (limit - 1) else f"($0 & {limit - 1}u)"
    return lanewise(U32, template, [value], lambda lane: lane % limit)


def scaled(value, scale):
    return value if scale == 1 else lanewise(U32, f"($0 * {scale}u)", [value], lambda lane: lane * scale)


def subtracted(start, value):
    return lanewise(U32, f"({start}u - $0)", [value], lambda lane: start - lane)


def converted(value, element):
    """What C++ makes of a number, but clamped on the way from a float to an integer, as on a GPU."""
    if not element.is_float:
        return element.clamp(value) if isinstance(value, float) else value
    if element not in (F16, BF16) or value != value:
        return value
    single = F32.value(F32.bits(value))
    # The headers make a bfloat16 from a float. A half may be rounded once or twice.
    return single if element is BF16 or F16.bits(single) == F16.bits(value) else None


def cast(value, element):
    """A conversion that C++ defines for every number."""
    if value.element is element:
        return value
    template = f"{element if value.length == SCALAR else vector(element, value.length)}($0)"
    if value.element.is_float and not element.is_float:
        # The headers' saturate takes the bits of a bfloat16 for an integer.
        value = cast(value, F32) if value.element is BF16 else value
        template = f"saturate<{element}>($0)"
    return lanewise(element, template, [value], lambda lane: converted(lane, element))


def merged(mask, chosen, others):
    return [None if bit is None else a if bit else b for bit, a, b in zip(mask, chosen, others, strict=True)]
