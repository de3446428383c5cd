"""Runs a kernel's tree lane by lane in Python. It uses nothing of esimd_lower."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from fuzz.elements import Float

INPUT_BYTES = 2048
COUNTER_BYTES = 256
SLABS_START = INPUT_BYTES + COUNTER_BYTES
"""The USM allocation and the buffer each hold inputs, then counters, then a slab for each work-item."""

PATTERNS = (
    (0xFFFFFFFF, 0),
    (0xFFFFFFFF, 0),
    (0x83FF83FF, 0x40004000),  # of moderate size in every floating-point type
    (0x83FF83FF, 0x3C003C00),
    (0x83FF83FF, 0x44004400),
    (0x07070707, 0),
    (0x80008000, 0),
    (0x80008001, 0x7FFF7FFE),
)
"""Memory starts as hashed words. Each keeps some random bits, and has others set."""


class Undefined(Exception):
    """The kernel has no one right outcome, and so is no test."""


def require(condition):
    if not condition:
        raise Undefined


def known(lanes):
    require(None not in lanes)
    return lanes


class Memory:
    def __init__(self, content, *, defined=True):
        self.content = bytearray(content)
        self.defined = bytearray([defined]) * len(content)

    def read(self, start, size):
        if 0 in self.defined[start : start + size]:
            return None
        return int.from_bytes(self.content[start : start + size], "little")

    def write(self, start, size, bits):
        self.content[start : start + size] = (bits or 0).to_bytes(size, "little")
        self.defined[start : start + size] = bytes([bits is not None]) * size


@dataclass
class WorkItem:
    group: tuple
    local: tuple
    group_number: int
    local_number: int
    slab: int
    """Which of its group's slabs it owns now. Barriers pass them round."""
    memories: dict
    values: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Expected:
    memories: dict
    has_non_finite: bool
    """Whether it computes an infinity or a NaN, which `--check=nan` may then report."""

    def difference(self, actual):
        """The first wrong byte of the memories laid end to end: its place there, its memory, its offset."""
        start = 0
        for name, memory in self.memories.items():
            found = np.frombuffer(actual, np.uint8, len(memory.content), start)
            wrong = (found != np.frombuffer(memory.content, np.uint8)) & np.frombuffer(memory.defined, bool)
            if wrong.any():
                return start + int(wrong.argmax()), name, int(wrong.argmax())
            start += len(memory.content)
        return None


def memory_sizes(kernel):
    slabs = 1 if kernel.anonymous else kernel.launch.items
    size = SLABS_START + slabs * kernel.slab_bytes
    return {"usm": size, "buffer": size, "results": max(16, kernel.launch.items * kernel.results()[1])}


def initial_content(seed, size):
    words = np.arange(size // 4, dtype=np.uint32) + np.uint32(seed * 7919 % 2**32)
    for factor in (0x9E3779B1, 0x85EBCA6B):
        words *= np.uint32(factor)
        words ^= words >> 15
    kept, forced = np.array(PATTERNS, np.uint32)[words >> 20 & 7].T
    return (words * np.uint32(0xC2B2AE35) & kept | forced).tobytes()


def run_block(statements, items):
    for statement in statements:
        statement.run(items)


def expect(kernel):
    """Kernels have no races, so a group's work-items may go through each statement together."""
    launch, sizes = kernel.launch, memory_sizes(kernel)
    content = initial_content(kernel.seed, sum(sizes.values()))
    ends = itertools.accumulate(sizes.values())
    memories = {name: Memory(content[end - sizes[name] : end]) for name, end in zip(sizes, ends, strict=True)}
    non_finite_before = Float.non_finite_results
    variables, (offsets, result_bytes) = kernel.variables(), kernel.results()
    for group_number, group in enumerate(np.ndindex(launch.groups)):
        reachable = memories | {"slm": Memory(bytes(launch.group_size * kernel.slab_bytes), defined=False)}
        items = [
            WorkItem(group, local, group_number, number, number, reachable)
            for number, local in enumerate(np.ndindex(launch.group_shape))
        ]
        for item, variable in itertools.product(items, variables):
            item.values[variable] = variable.initial.evaluate(item)
        run_block(kernel.body, items)
        for item, (variable, offset) in itertools.product(items, offsets.items()):
            start = (group_number * launch.group_size + item.local_number) * result_bytes + offset
            size = variable.element.size
            for lane, bits in enumerate(item.values[variable]):
                memories["results"].write(start + lane * size, size, bits)
    return Expected(memories, Float.non_finite_results > non_finite_before)
