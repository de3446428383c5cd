"""The figures for a terminal or a CI job."""

import json
import linecache
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from esimd_lower._findings.kernel_names import shortened
from esimd_lower._inspect.figures import JSON_VERSION, MEASURES, Kernel, Line
from esimd_lower._tools.streams import as_table

_TRAFFIC = {
    "executions": "executions",
    "bytes": "bytes",
    "cache_lines": "cache lines",
    "bank_conflicts": "conflicts",
}


def differences(kernels: Sequence[Kernel], others: Sequence[Kernel]) -> list[dict[str, Any]]:
    """For each kernel of either side, its `[other, own]` figures. Null stands for a side that lacks it."""
    sides = [{kernel.symbol: kernel for kernel in side} for side in (others, kernels)]
    return [
        {"symbol": symbol, "name": kernel.name}
        | {key: [getattr(side.get(symbol), key, None) for side in sides] for key in MEASURES}
        for symbol, kernel in (sides[0] | sides[1]).items()
    ]


def as_json(kernels: Sequence[Kernel], others: Sequence[Kernel] | None) -> str:
    content = {"version": JSON_VERSION, "kernels": [kernel.record() for kernel in kernels]}
    return (
        json.dumps(content | ({} if others is None else {"diff": differences(kernels, others)}), indent=2)
        + "\n"
    )


def as_text(kernels: Sequence[Kernel]) -> str:
    return "\n".join("".join(f"{line}\n" for line in _describe(kernel)) for kernel in kernels)


def _describe(kernel: Kernel) -> Iterator[str]:
    yield f"kernel {shortened(kernel.name)} on {kernel.device}"
    values = {title: getattr(kernel, key) for key, title in MEASURES.items()}
    values["registers"] = f"{kernel.registers} of {kernel.register_file}"
    rows = [*values.items(), *(("message", f"{count} of {kind}") for kind, count in kernel.messages.items())]
    yield from (f"  {title:17} {value}" for title, value in rows if value is not None)
    if kernel.lines:
        traffic = _TRAFFIC if any(line.traffic for line in kernel.lines) else {}
        titles = ["line", "instructions", "messages", "spills", "pressure", *traffic.values(), "source"]
        yield ""
        yield from (f"  {row}" for row in as_table([titles, *(_row(line, traffic) for line in kernel.lines)]))
    yield from map(str, kernel.advice)


def _row(line: Line, traffic: Mapping[str, str]) -> list[object]:
    counts = line.instructions, line.messages, line.spills, line.pressure
    moved = ((line.traffic or {}).get(key) for key in traffic)
    return [line.place, *counts, *moved, linecache.getline(line.file, line.line).strip()[:70]]


def diff_as_text(kernels: Sequence[Kernel], others: Sequence[Kernel]) -> str:
    lines = []
    for entry in differences(kernels, others):
        before, after = entry["instructions"]
        changes: list[Any] = [
            (title, *entry[key]) for key, title in MEASURES.items() if len(set(entry[key])) > 1
        ]
        verdict = (
            "is new" if before is None else "is gone" if after is None else "" if changes else "is the same"
        )
        lines.append(f"kernel {shortened(entry['name'])} {verdict}".rstrip())
        for title, old, new in [] if verdict else changes:
            lines.append(f"  {title:17} {old} -> {new}" + (f" ({new / old - 1:+.0%})" if old and new else ""))
    return "".join(f"{line}\n" for line in lines)


def breaches(kernels: Sequence[Kernel], limits: Sequence[tuple[str, int]]) -> Iterator[str]:
    for kernel in kernels:
        for key, most in limits:
            if (value := getattr(kernel, key) or 0) > most:
                yield f"  in kernel '{shortened(kernel.name)}', {key} is {value}, and the limit is {most}"
