"""Advice. Each piece needs a cause in the IR, and its effect in the code that the tuning has left."""

import collections
import re
from collections.abc import Iterator

from esimd_lower._inspect.back_end import Dump
from esimd_lower._inspect.causes import Source
from esimd_lower._inspect.figures import Advice, Kernel, Place, Step

# Instructions that work on the halves of a 64-bit integer, and the steps of a double's division or root.
_BY_HALVES = re.compile(r"\b(addc|subb|mach|madw) \((?!1\|)")
_BY_STEPS = re.compile(r"\b(madm|math\.invm|math\.rsqtm) .*:df")
_ON_ONE_LANE = re.compile(r"(?:\(\S+\) )?(?!mov|send|load|store|sync|jmpi|cmp)(\S+) \(1\|")
_INDEXED_LANE = re.compile(r"\(1\|.*r\[a0")
_SCALAR_LOAD = re.compile(r"load\.\w+\.d\d+(?:u32|x1t)?\.a.* x1$|(?:gathering|scattered) read.* x1$")
_NARROW = re.compile(r"\.d(?:8|16)u32\S* x(?!1$)|byte (?:gathering|scattering|scattered).* x(?!1$)")
_BLOCK = re.compile(r"\.d\d+x(?!1t)\d+t\.|block")
_FEWEST_LANES = 8
_LEAST_SHARE = 0.02  # of a line's instructions, below which a cause is not worth advice

ByPlace = dict[Place | None, list[Step]]


def _advice(kind: str, place: Place | None, text: str) -> Advice:
    return Advice(kind, text, *place or ())


def _on_registers(kernel: Kernel, source: Source, roomy: Dump | None) -> Iterator[Advice]:
    left = kernel.private_bytes
    for size, place in sorted(source.arrays, key=lambda array: -array[0]):
        if not 0 < size <= left:  # the back end keeps the smaller ones in registers
            break
        left -= size
        text = f"a variable of {size} bytes lives in private memory, so each use of it is a message"
        yield _advice("private-memory", place, f"{text}; make it smaller, or index it by constants")
    if kernel.spill_bytes and roomy and not roomy.kernel.memory_bytes("scratch"):
        worst = max(kernel.lines, key=lambda line: line.spills, default=None)
        text = f"{kernel.spill_bytes} bytes are spilled, and none are with grf_size<256>"
        text += (
            f", which leaves {roomy.stats['numThreads']} threads per EU in place of {kernel.threads_per_eu}"
        )
        if kernel.device == "pvc":
            text += "; by default, DPC++ lets the back end switch to 256 by itself on this GPU"
        yield _advice("large-registers", worst.place if worst else None, text)


def _on_messages(place: Place | None, messages: list[str], source: Source) -> Iterator[Advice]:
    if messages and place in source.needless_gathers:
        text = "a gather or scatter moves consecutive elements; block_load or block_store needs one address"
        yield _advice("could-be-block", place, text)
    if any(map(_BLOCK.search, messages)):  # the tuning has made one, and the others are its fallback
        return
    if place in source.scalar_loads and any(map(_SCALAR_LOAD.search, messages)):
        text = f"neighbouring scalars take a message each, because {source.scalar_loads[place]}"
        yield _advice("scalar-loads", place, f"{text}; load them with one block_load")
    if place in source.unaligned_blocks and any(map(_NARROW.search, messages)):
        text = (
            f"consecutive elements of {8 * source.unaligned_blocks[place]} bits take a lane each, because"
            " their address is not known to be a multiple of 4; pad the rows, and say overaligned<4>"
        )
        yield _advice("narrow-message", place, text)


def _on_arithmetic(place: Place | None, steps: list[Step], source: Source) -> Iterator[Advice]:
    looped = [step.text for step in steps if step.is_in_loop]
    cost = f"is emulated in a loop, where this line has {len(looped)} instructions"
    halves = sum(bool(_BY_HALVES.search(text)) for text in looped)
    if place in source.wide_integers and halves > _LEAST_SHARE * len(looped):
        yield _advice("emulated-arithmetic", place, f"64-bit arithmetic on vectors {cost}; use 32 bits")
    elif any(map(_BY_STEPS.search, looped)):
        yield _advice("emulated-arithmetic", place, f"a division or root of doubles {cost}; use float")
    alike = collections.Counter(found[1] for step in steps if (found := _ON_ONE_LANE.match(step.text)))
    most = min(max(alike.values(), default=0), source.single_lanes[place])
    remedy = "use operators on whole vectors, merge, iselect or reduce"
    if most >= _FEWEST_LANES:
        text = f"{most} alike instructions work on one lane each, as the source names single elements"
        yield _advice("lane-by-lane", place, f"{text}; {remedy}")
    elif source.single_lanes[place] and any(map(_INDEXED_LANE.search, looped)):
        text = "a loop works on one lane in each trip, as its index is known only at run time"
        yield _advice("lane-by-lane", place, f"{text}; {remedy}")


def advise(kernel: Kernel, source: Source, with_large_registers: Dump | None) -> Iterator[Advice]:
    yield from _on_registers(kernel, source, with_large_registers)
    by_place: ByPlace = collections.defaultdict(list)
    for step in kernel.steps:
        by_place[step.place].append(step)
    for place, steps in sorted(by_place.items(), key=lambda item: item[0] or Place("", 0)):
        yield from _on_messages(place, [step.message for step in steps if step.message], source)
        yield from _on_arithmetic(place, steps, source)
