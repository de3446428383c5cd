"""One HTML file that needs no network. Its scripts draw only the kernel that is picked."""

import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from esimd_lower._errors import LoweringError
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.traffic import used_share
from esimd_lower._inspect.differences import Comparison, differences, pairs, plain_code, verdict
from esimd_lower._inspect.figures import SHOWN, Kernel, shown
from esimd_lower._inspect.text import title_of
from esimd_lower._tools.files import MAX_FILE_BYTES, read_text


def _highlighted(path: str) -> list[str]:
    """As HTML, a string for each line. Nothing if the source has moved."""
    try:
        text = read_text(path, MAX_FILE_BYTES)
    except LoweringError:
        return []
    return pygments.highlight(
        text, get_lexer_by_name("cpp", stripnl=False), HtmlFormatter(nowrap=True)
    ).split("\n")


def _described(kernel: Kernel, files: Mapping[str, int]) -> dict[str, Any]:
    record = kernel.record()
    for line in record["lines"]:
        line["used"] = used_share(line["traffic"] or {})
    for loop, entry in zip(kernel.loops, record["loops"], strict=True):
        entry["text"] = str(loop)
    return record | {
        "short": shortened(kernel.name),
        "title": title_of(kernel),
        "cells": {key: [shown(kernel, key), ""] for key in SHOWN},
        "steps": [
            [
                step.text,
                step.place and f"{files[step.place.file]}:{step.place.line}",
                step.pressure,
                step.label,
            ]
            for step in kernel.steps
        ],
    }


def _compared(old: Kernel | None, new: Kernel | None, entry: dict[str, Any], files: Mapping[str, int]) -> Any:
    kernel = new or old
    assert kernel
    described = _described(kernel, files)
    if not (old and new):
        return described | {"state": "new" if new else "gone"}
    for key, (before, after) in ((key, entry[key]) for key in SHOWN):
        if before != after and None not in (before, after):
            described["cells"][key] = [f"{before} → {after}", verdict(key, before, after)]
    blocks = difflib.SequenceMatcher(None, plain_code(old), plain_code(new)).get_opcodes()
    edits = [
        [start, end, [step.text for step in old.steps[first:last]]]
        for action, first, last, start, end in blocks
        if action != "equal"
    ]
    return described | {"changes": {"messages": entry["messages"], "lines": entry["lines"], "edits": edits}}


def as_html(title: str, kernels: Sequence[Kernel], comparison: Comparison | None) -> str:
    others = comparison.others if comparison else ()
    paths = dict.fromkeys(line.file for kernel in (*kernels, *others) for line in kernel.lines)
    files = {path: number for number, path in enumerate(paths)}
    if comparison:
        entries = zip(pairs(kernels, others), differences(kernels, others), strict=True)
        described = [_compared(old, new, entry, files) for (old, new), entry in entries]
    else:
        described = [_described(kernel, files) for kernel in kernels]
    data = {
        "measures": [item for item in SHOWN.items() if any(each["cells"][item[0]][0] for each in described)],
        "files": [{"path": path, "lines": _highlighted(path)} for path in files],
        "sides": comparison and comparison.sides,
        "kernels": described,
    }
    light, dark = (
        HtmlFormatter(style=name).get_token_style_defs(".code")  # type: ignore[no-untyped-call]
        for name in ("xcode", "github-dark")
    )
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")), autoescape=True
    )
    return templates.get_template("page.html").render(title=title, data=data, light=light, dark=dark)
