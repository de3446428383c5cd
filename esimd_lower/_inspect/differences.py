"""What has changed between two builds of the same kernels. Each figure is a pair: other, own."""

import difflib
import functools
import linecache
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from esimd_lower._inspect.figures import MEASURES, Kernel, Line, Place

_NEUTRAL, _BETTER_IF_MORE = ("registers", "slm_bytes", "dpas"), ("threads_per_eu",)
_ALLOCATION = re.compile(r"\b(r|f|acc|BB_|L)\d+(?:\.\d+)?| \{[^}]*\}")


class Comparison(NamedTuple):
    others: Sequence[Kernel]
    sides: tuple[str, str]
    """The names of the other side and of the own."""


def verdict(key: str, old: int | None, new: int | None) -> str:
    if old is None or new is None or old == new or key in _NEUTRAL:
        return ""
    return "better" if (new > old) == (key in _BETTER_IF_MORE) else "worse"


def pairs(
    kernels: Sequence[Kernel], others: Sequence[Kernel]
) -> Iterator[tuple[Kernel | None, Kernel | None]]:
    old, new = ({kernel.symbol: kernel for kernel in side} for side in (others, kernels))
    return ((old.get(symbol), new.get(symbol)) for symbol in old | new)


def differences(kernels: Sequence[Kernel], others: Sequence[Kernel]) -> list[dict[str, Any]]:
    """Null stands for a side that lacks a kernel."""
    entries = []
    for old, new in pairs(kernels, others):
        known = new or old
        assert known
        entry: dict[str, Any] = {"symbol": known.symbol, "name": known.name}
        entry |= {key: [getattr(old, key, None), getattr(new, key, None)] for key in MEASURES}
        entry["messages"] = _messages(old, new) if old and new else {}
        entry["lines"] = list(_lines(old, new)) if old and new else []
        entries.append(entry)
    return entries


def _messages(old: Kernel, new: Kernel) -> dict[str, list[int]]:
    kinds = sorted(old.messages | new.messages)
    counts = {kind: [side.messages.get(kind, 0) for side in (old, new)] for kind in kinds}
    return {kind: pair for kind, pair in counts.items() if pair[0] != pair[1]}


@functools.cache
def _line_numbers(old: str, new: str) -> dict[int, int]:
    """From one file to its edited copy. A changed line stays in its place among the others."""
    before, after = linecache.getlines(old), linecache.getlines(new)
    blocks = difflib.SequenceMatcher(None, before, after).get_opcodes() if after else ()
    return {
        number + 1: min(start + number - first, max(start, end - 1)) + 1
        for _, first, last, start, end in blocks
        for number in range(first, last)
    }


def _moved(place: Place, old: Kernel, new: Kernel) -> Place:
    """Where a line of the other build is in this one. Its source may have another folder or name."""
    files = [line.file for line in new.lines]
    namesakes = [file for file in files if os.path.basename(file) == os.path.basename(place.file)]
    openings = old.steps[0].place, new.steps[0].place
    if openings[0] and openings[1] and openings[0].file == place.file:
        namesakes.append(openings[1].file)
    if place.file in files or not namesakes:
        return place
    return Place(namesakes[0], _line_numbers(place.file, namesakes[0]).get(place.line, place.line))


def _lines(old: Kernel, new: Kernel) -> Iterator[dict[str, Any]]:
    has_run = old.executed_instructions and new.executed_instructions
    keys = "instructions", "messages"

    def figures(line: Line) -> dict[str, int]:
        executed = {f"executed_{key}": line.counted(key) for key in keys} if has_run else {}
        return executed | {key: getattr(line, key) for key in (*keys, "spills")}

    found: dict[Place, dict[str, list[int]]] = {}
    for side, kernel in enumerate((old, new)):
        for line in kernel.lines:
            row = found.setdefault(line.place if side else _moved(line.place, old, new), {})
            for key, count in figures(line).items():
                row.setdefault(key, [0, 0])[side] += count
    for place, row in sorted(found.items()):
        if any(before != after for before, after in row.values()):
            yield place._asdict() | row


def plain_code(kernel: Kernel | None) -> list[str]:
    """Without the numbers of registers and labels, and without scheduling, which any edit changes."""
    return [_ALLOCATION.sub(r"\1", step.text) for step in (kernel.steps if kernel else ())]
