"""Advice. Each piece needs a cause in the IR, and its effect in the back end's figures."""

import collections
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from esimd_lower._genx.decode import decode_if_sound
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._inspect.back_end import Dump
from esimd_lower._inspect.figures import Advice, Kernel, Place
from esimd_lower._ir import Function, Instruction, Module, types
from esimd_lower._ir.source import Frame, frames, opening_frame, variable_frames
from esimd_lower.passes.analysis.offsets import Offsets

_WIDE_ARITHMETIC = ("add", "sub", "mul", "shl", "lshr", "ashr", "sdiv", "udiv", "srem", "urem")
# Instructions that work on the halves of a 64-bit integer, and the steps of a double's division or root.
_BY_HALVES = re.compile(r"\b(addc|subb|mach|madw) ")
_BY_STEPS = re.compile(r"\b(madm|math\.invm|math\.rsqtm) .*:df")


class Source(NamedTuple):
    """What a kernel's IR says."""

    opening: Place | None
    """The line of its lambda or function."""
    arrays: list[tuple[int, Place | None]]
    """The sizes of the variables that are still in memory."""
    wide_integers: set[Place | None]
    needless_gathers: set[Place | None]


def _place(chain: Iterable[Frame | None]) -> Place | None:
    own = next((frame for frame in chain if frame and frame.line and not frame.in_library), None)
    return own and Place(os.path.normpath(os.path.join(own.directory, own.file)), own.line)


def _place_of(instruction: Instruction) -> Place | None:
    return _place(frames(instruction.function.listing.metadata, instruction.debug))


def _needless_gathers(function: Function) -> Iterator[Instruction]:
    offsets = Offsets(function)
    for item in function.instructions():
        op = decode_if_sound(MemoryOp, item)
        if not op or op.atomic or op.place.lanes < 2 or (op.mask and not all(op.mask.integers or [0])):
            continue
        lanes = offsets.of_lanes(op.place, 32) if types.is_integer(op.place.type) else None
        steps = {
            (second - first) * op.scale
            for first, second in itertools.pairwise(lanes.constants if lanes else ())
        }
        if steps == {op.lane_bytes} and op.elements == 1 and op.element_bytes >= 4:
            yield item


def read_sources(module: Module, kernels: list[str]) -> dict[str, Source]:
    listing, found = module.listing, {}
    for name in kernels:
        function = listing.functions[name]
        found[name] = Source(
            _place([opening_frame(function)]),
            [
                (types.store_size(item.stated_type, listing.types), _place(variable_frames(item)))
                for item in function.having("alloca")
            ],
            {
                _place_of(item)
                for item in function.having(*_WIDE_ARITHMETIC)
                if item.value.lanes > 1 and item.value.bits == 64
            },
            set(map(_place_of, _needless_gathers(function))),
        )
    return found


def _advice(kind: str, place: Place | None, text: str) -> Advice:
    return Advice(kind, text, *place or ())


def advise(kernel: Kernel, source: Source, with_large_registers: Dump | None) -> Iterator[Advice]:
    left = kernel.private_bytes
    for size, place in sorted(source.arrays, key=lambda array: -array[0]):
        if not 0 < size <= left:  # the back end keeps the smaller ones in registers
            break
        left -= size
        text = f"a variable of {size} bytes lives in private memory, so each use of it is a message"
        yield _advice("private-memory", place, f"{text}; make it smaller, or index it by constants")
    if kernel.spill_bytes and (roomy := with_large_registers) and not roomy.kernel.memory_bytes("scratch"):
        worst = max(kernel.lines, key=lambda line: line.spills, default=None)
        text = f"{kernel.spill_bytes} bytes are spilled, and none are with grf_size<256>"
        threads = f"{roomy.stats['numThreads']} threads per EU in place of {kernel.threads_per_eu}"
        text += f", which leaves {threads}"
        if kernel.device == "pvc":
            text += "; by default, DPC++ lets the back end switch to 256 by itself on this GPU"
        yield _advice("large-registers", worst.place if worst else None, text)
    sent = {step.place for step in kernel.steps if step.message}
    for place in sorted(source.needless_gathers & sent, key=str):
        text = (
            "a gather or scatter moves consecutive elements; block_load or block_store needs only one address"
        )
        yield _advice("could-be-block", place, text)
    looped = collections.defaultdict(list)
    for step in (step for step in kernel.steps if step.is_in_loop):
        looped[step.place].append(step.text)
    for place, texts in looped.items():
        cost = f"is emulated in a loop, where this line has {len(texts)} instructions"
        if place in source.wide_integers and any(map(_BY_HALVES.search, texts)):
            yield _advice("emulated-arithmetic", place, f"64-bit arithmetic on vectors {cost}; use 32 bits")
        elif any(map(_BY_STEPS.search, texts)):
            yield _advice("emulated-arithmetic", place, f"a division or root of doubles {cost}; use float")
