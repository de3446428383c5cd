"""The counts of `esimd-run --profile`, as a table and as a file. docs/inspect.md describes both."""

import collections
import json
import os
from collections.abc import Iterator, Mapping

from esimd_lower._errors import LoweringError, require
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._tools.files import MAX_FILE_BYTES, read_text
from esimd_lower._tools.streams import as_table

VERSION = 1
MEASURES = ("executions", "bytes", "slm_bytes", "cache_lines", "bank_conflicts")
EXECUTED = ("instructions", "messages")
"""Only a run of machine code has these."""
CACHE_LINE_BYTES = 64

Profile = dict[tuple[str, str | None, int | None], collections.Counter[str]]
"""By kernel, file and line."""


def _executed(profile: Profile) -> tuple[str, ...]:
    return EXECUTED if any(counts["instructions"] for counts in profile.values()) else ()


def used_share(counts: Mapping[str, int]) -> str | None:
    """Of the cache lines that were touched."""
    touched = counts.get("cache_lines", 0) * CACHE_LINE_BYTES
    return f"{(counts['bytes'] - counts['slm_bytes']) / touched:.0%}" if touched else None


def as_text(profile: Profile) -> Iterator[str]:
    executed, with_lines = _executed(profile), {kernel for kernel, file, _ in profile if file}
    rows: list[list[object]] = [
        ["line", *executed, "executions", "bytes", "cache lines", "used", "bank conflicts", "kernel"]
    ]
    ranked = sorted(profile.items(), key=lambda item: (-item[1]["instructions"], -item[1]["bytes"]))
    for (kernel, file, line), counts in ranked:
        conflicts = counts["bank_conflicts"] if counts["slm_bytes"] else None
        place = (
            f"{os.path.basename(file)}:{line}"
            if file
            else "(no line)"
            if kernel in with_lines
            else "(needs -g)"
        )
        measures = [counts[key] for key in (*executed, "executions", "bytes")]
        rows.append(
            [
                place,
                *measures,
                counts["cache_lines"] or None,
                used_share(counts),
                conflicts,
                shortened(kernel),
            ]
        )
    return as_table(rows)


def as_json(profile: Profile) -> bytes:
    keys = *MEASURES, *_executed(profile)
    lines = [
        {"kernel": kernel, "file": file, "line": line} | {key: counts[key] for key in keys}
        for (kernel, file, line), counts in profile.items()
    ]
    return json.dumps({"version": VERSION, "lines": lines}, indent=2).encode() + b"\n"


def read_profile(path: str) -> dict[tuple[str, str | None, int | None], dict[str, int]]:
    try:
        content = json.loads(read_text(path, MAX_FILE_BYTES))
        require(content["version"] == VERSION, f"'{path}' has a version that this release cannot read")
        return {
            (item["kernel"], item["file"] and os.path.normpath(item["file"]), item["line"]): {
                key: int(item[key]) for key in (*MEASURES, *(EXECUTED if EXECUTED[0] in item else ()))
            }
            for item in content["lines"]
        }
    except (ValueError, KeyError, TypeError):
        raise LoweringError(
            "this is no profile", file=path, note="esimd-run --profile=FILE writes one"
        ) from None
