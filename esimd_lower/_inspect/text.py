"""The figures for a terminal or a CI job."""

import difflib
import json
import linecache
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.traffic import used_share
from esimd_lower._inspect.differences import Comparison, differences, pairs, plain_code, verdict
from esimd_lower._inspect.figures import JSON_VERSION, SHOWN, Kernel, Line, Place, shown
from esimd_lower._tools.streams import as_table

_EXECUTED = {"instructions": "executed", "messages": "sent"}
_TRAFFIC = {
    "executions": "executions",
    "bytes": "bytes",
    "cache_lines": "cache lines",
    "bank_conflicts": "conflicts",
}
_WIDTH = 110


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _source(place: Place) -> str:
    return linecache.getline(*place).strip()[:70]


def title_of(kernel: Kernel) -> str:
    return (
        f"{shortened(kernel.name)} on {kernel.device}"
        + {
            "esimd": "",
            "ordinary": " (ordinary)",
            "invoke_simd": " (with its invoke_simd functions)",
        }[kernel.kind]
    )


def as_json(kernels: Sequence[Kernel], comparison: Comparison | None) -> str:
    content = {"version": JSON_VERSION, "kernels": [kernel.record() for kernel in kernels]}
    if comparison:
        content |= {"sides": comparison.sides, "diff": differences(kernels, comparison.others)}
    return json.dumps(content, indent=2) + "\n"


def as_text(kernels: Sequence[Kernel]) -> str:
    return "\n".join(_joined(_describe(kernel)) for kernel in kernels)


def _describe(kernel: Kernel) -> Iterator[str]:
    yield f"kernel {title_of(kernel)}"
    rows = [(title, shown(kernel, key)) for key, title in SHOWN.items()]
    rows += (("message", f"{count} of {kind}") for kind, count in kernel.messages.items())
    yield from (f"  {title:21} {value}" for title, value in rows if value is not None)
    if kernel.model:
        yield from textwrap.wrap(
            f"model: {kernel.model.text}", _WIDTH, initial_indent="  ", subsequent_indent="    "
        )
    if not kernel.executed_instructions:
        yield from ("  " * loop.depth + str(loop) for loop in kernel.loops)
    if kernel.lines:
        yield ""
        yield from (f"  {row}" for row in as_table(list(_line_table(kernel))))
    yield from map(str, kernel.advice)


def _line_table(kernel: Kernel) -> Iterator[list[object]]:
    """What has run most comes first."""
    executed = _EXECUTED if kernel.executed_instructions else {}
    traffic = _TRAFFIC if kernel.moved_bytes is not None else {}
    static = "instructions", "messages", "spills", "pressure"
    yield ["line", *executed.values(), *static, *traffic.values(), *(["used"] if traffic else []), "source"]
    for line in sorted(kernel.lines, key=lambda line: -line.counted("instructions")):
        yield [
            line.place,
            *map(line.counted, executed),
            *(getattr(line, key) for key in static),
            *_moved(line, traffic),
            _source(line.place),
        ]


def _moved(line: Line, keys: Iterable[str]) -> list[object]:
    counts: list[object] = [line.counted(key) if line.counted("executions") else None for key in keys]
    return [*counts, used_share(line.traffic or {})] if counts else []


def _change(key: str, old: int, new: int) -> str:
    remarks = ", ".join(
        filter(None, (f"{new / old - 1:+.0%}" if old and new else "", verdict(key, old, new)))
    )
    return f"{old} -> {new}" + (f" ({remarks})" if remarks else "")


def _changes(entry: dict[str, Any]) -> Iterator[str]:
    for key, title in SHOWN.items():
        if None not in entry[key] and len(set(entry[key])) > 1:
            yield f"  {title:21} {_change(key, *entry[key])}"
    for kind, (old, new) in entry["messages"].items():
        yield f"  {'message':21} {old} -> {new} of {kind}"
    if entry["lines"]:
        keys = list(entry["lines"][0])[2:]
        rows: list[list[object]] = [["line", *(key.replace("_", " ") for key in keys), "source"]]
        for line in sorted(entry["lines"], key=lambda line: -abs(line[keys[0]][0] - line[keys[0]][1])):
            place = Place(line["file"], line["line"])
            cells = (f"{old} -> {new}" if old != new else old for old, new in map(line.get, keys))
            rows.append([place, *cells, _source(place)])
        yield from (f"  {row}" for row in as_table(rows))


def diff_as_text(kernels: Sequence[Kernel], comparison: Comparison) -> str:
    lines = [" -> ".join(comparison.sides)]
    for entry in differences(kernels, comparison.others):
        (before, after), changes = entry["instructions"], list(_changes(entry))
        state = (
            "is new" if before is None else "is gone" if after is None else "" if changes else "is the same"
        )
        lines += f"kernel {shortened(entry['name'])} {state}".rstrip(), *changes
    return _joined(lines)


def _listing(kernel: Kernel) -> Iterator[str]:
    yield f"// kernel {title_of(kernel)}"
    place = None
    for step in kernel.steps:
        yield from (f"{name}:" for name in step.label.split())
        if step.place and step.place != place:
            yield f"// {step.place}: {_source(place := step.place)}".rstrip()
        yield f"    {step.text}"


def as_assembly(kernels: Sequence[Kernel]) -> str:
    return "\n".join(_joined(_listing(kernel)) for kernel in kernels)


def diff_as_assembly(kernels: Sequence[Kernel], comparison: Comparison) -> str:
    """A hunk's heading names the source line at which it starts."""
    lines = []
    for old, new in pairs(kernels, comparison.others):
        name = next(shortened(kernel.name) for kernel in (new, old) if kernel)
        before, after = (f"{side}: {name}" for side in comparison.sides)
        for line in difflib.unified_diff(plain_code(old), plain_code(new), before, after, lineterm=""):
            start = int(line.split()[2].partition(",")[0]) if line.startswith("@@") else 0
            place = new.steps[start - 1].place if new and start else None
            lines.append(f"{line} {place}: {_source(place)}" if place else line)
    return _joined(lines)


def breaches(kernels: Sequence[Kernel], limits: Sequence[tuple[str, int]]) -> Iterator[str]:
    for kernel in kernels:
        for key, most in limits:
            if (value := getattr(kernel, key) or 0) > most:
                yield f"  in kernel '{shortened(kernel.name)}', {key} is {value}, and the limit is {most}"
