"""A kernel's syntax tree. Each node carries both its C++ and the Python that gives its meaning."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import indent

from fuzz.elements import MASK, U32

SCALAR = 0
"""The length of an expression that is no vector in C++. The reference gives it one lane."""


def vector(element, length):
    return f"simd_mask<{length}>" if element is MASK else f"simd<{element}, {length}>"


@dataclass(frozen=True)
class Expression:
    element: object
    length: int
    template: str
    """C++, in which $0, $1 and so on stand for the operands."""
    operands: tuple
    compute: Callable
    """From the work-item and each operand's lanes to the result's lanes."""
    variable: "Variable | None" = None
    family: str = ""
    shrinks: bool = True
    """False if other operands could make the C++ undefined without the reference noticing."""
    bodies = ()

    def __str__(self):
        return _filled(self.template, self.operands)

    def evaluate(self, item):
        return self.compute(item, *[operand.evaluate(item) for operand in self.operands])


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    initial: Expression

    def __str__(self):
        return self.name

    @property
    def element(self):
        return self.initial.element

    @property
    def length(self):
        return self.initial.length

    def read(self):
        return Expression(self.element, self.length, self.name, (), lambda item: item.values[self], self)


@dataclass(frozen=True)
class Statement:
    template: str
    """As for an expression. The bodies are numbered after the operands."""
    operands: tuple
    perform: Callable
    """Takes the work-item and each operand's lanes."""
    variable: Variable | None = None
    """The one that it writes."""
    bodies: tuple = ()
    family: str = ""
    shrinks = True

    def __str__(self):
        return _filled(self.template, [*self.operands, *map(block_text, self.bodies)])

    def run(self, items):
        for item in items:
            self.perform(item, *[operand.evaluate(item) for operand in self.operands])


class Control(Statement):
    """Its `perform` takes all work-items of a group that reach it, then its operands and bodies as nodes."""

    def run(self, items):
        self.perform(items, *self.operands, *self.bodies)


@dataclass(frozen=True)
class Launch:
    kind: str
    """`single_task`, `range` or `nd_range`."""
    groups: tuple = (1,)
    group_shape: tuple = (1,)

    @property
    def shape(self):
        return tuple(count * size for count, size in zip(self.groups, self.group_shape, strict=True))

    @property
    def items(self):
        return math.prod(self.shape)

    @property
    def group_size(self):
        return math.prod(self.group_shape)


@dataclass(frozen=True)
class Kernel:
    seed: int
    device: str
    """A GPU that has all that it needs."""
    launch: Launch
    anonymous: bool
    """Its work-items never ask who they are, so they have no memory of their own."""
    slm: str | None
    """`slm_init` or `local_accessor`."""
    slab_bytes: int
    """How much of each kind of memory a work-item owns."""
    body: tuple
    invoked: Variable | None = None
    """If there is one, the body is a function that an ordinary kernel calls with `invoke_simd`. A work-item
    is then a sub-group, whose lanes give this variable its value and get it back."""

    def nodes(self):
        return [node for statement in self.body for node in walk(statement)]

    def variables(self):
        return list(dict.fromkeys(node.variable for node in self.nodes() if node.variable))

    def results(self):
        """Where a work-item leaves each variable that it may have written, and the bytes that they take."""
        offsets, end = {}, 0
        for node in self.nodes():
            written = isinstance(node, Statement) and node.variable
            if written and written not in offsets and not self.anonymous:
                offsets[written] = end
                end += -(-written.length * written.element.size // 16) * 16
        return offsets, end


def walk(node):
    yield node
    for child in (*node.operands, *(statement for body in node.bodies for statement in body)):
        yield from walk(child)


def block_text(statements):
    return indent("\n".join(map(str, statements)), "  ")


def _filled(template, parts):
    for number, part in enumerate(parts):
        template = template.replace(f"${number}", str(part))
    return template


def lanewise(element, template, operands, function, **options):
    """Applies `function` to the operands' numbers, lane by lane. A scalar goes to every lane."""
    length = max(operand.length for operand in operands)
    readers = [operand.element.value for operand in operands]

    def lane(*inputs):
        if None in inputs:
            return None
        result = function(*[read(bits) for read, bits in zip(readers, inputs, strict=True)])
        return None if result is None else element.bits(result)

    def compute(item, *vectors):
        return list(map(lane, *[lanes * (length or 1) if len(lanes) == 1 else lanes for lanes in vectors]))

    return Expression(element, length, template, tuple(operands), compute, **options)


def constant(element, length, values):
    """`values` has a number for each lane, or one for all."""
    lanes = [element.bits(value) for value in values]
    text = ", ".join(map(element.literal, lanes))
    if length != SCALAR:
        text = f"{vector(element, length)}({text if len(lanes) == 1 else '{' + text + '}'})"
        lanes *= length // len(lanes)
    return Expression(element, length, text, (), lambda item: lanes)


def number(value):
    return constant(U32, SCALAR, [value])


def steps(element, length, first, step):
    lanes = [element.bits(first + step * lane) for lane in range(length)]
    return Expression(element, length, f"{vector(element, length)}({first}, {step})", (), lambda item: lanes)
