"""The natural loops of a kernel's machine code."""

import collections
import re

from esimd_lower._inspect.assembly import global_bytes
from esimd_lower._inspect.figures import Loop, Step

_JUMP = re.compile(r"\b(?:jmpi|goto|while)\S*\s+(?:\(\d+\|\w+\)\s+)?([\w ]+)")
_NEVER_GOES_ON = re.compile(r"^(?:\(W\) )?(?:jmpi|ret)\b|\bEOT\b")


def _jumps(steps: list[Step]) -> list[tuple[int, int]]:
    labels = {name: number for number, step in enumerate(steps) for name in step.label.split()}
    return [
        (number, labels[name])
        for number, step in enumerate(steps)
        if (jump := _JUMP.search(step.text))
        for name in jump[1].split()
        if name in labels
    ]


def _bodies(steps: list[Step]) -> dict[int, set[int]]:
    """By their first steps. A jump back makes no loop if its source can be reached without its target."""
    jumps, before = _jumps(steps), collections.defaultdict(list)
    for source, target in jumps:
        before[target].append(source)
    for number, step in enumerate(steps):
        if not _NEVER_GOES_ON.search(step.text):
            before[number + 1].append(number)
    bodies: dict[int, set[int]] = {}
    for latch, first in jumps:
        for header in _headers(latch, first, jumps):
            body, pending = {header}, [latch]
            while pending and 0 not in body:
                if (number := pending.pop()) not in body:
                    body.add(number)
                    pending += before[number]
            if 0 not in body and first in body:
                bodies.setdefault(header, set()).update(body)
                break
    return bodies


def _headers(latch: int, first: int, jumps: list[tuple[int, int]]) -> list[int]:
    """A loop starts where it jumps back to, or else where a jump from before enters its middle."""
    if first > latch:
        return []
    return [first, *(target for source, target in jumps if source < first < target <= latch)]


def find_loops(steps: list[Step], register_bytes: int) -> list[Loop]:
    """Also marks the steps that are in one."""
    bodies, loops = _bodies(steps), []
    for header, body in sorted(bodies.items()):
        inside = [steps[number] for number in sorted(body)]
        for step in inside:
            step.is_in_loop = True
        file, line = inside[-1].place or (None, None)
        loops.append(
            Loop(
                file,
                line,
                depth=sum(header in other for other in bodies.values()),
                instructions=len(inside),
                messages=sum(bool(step.message) for step in inside),
                bytes=sum(global_bytes(step, register_bytes) for step in inside),
                spills=sum(step.is_spill for step in inside),
                steps=sorted(body),
            )
        )
    return loops
