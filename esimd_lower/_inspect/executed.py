"""Puts the counts of a profile beside a kernel's lines."""

import collections
from collections.abc import Sequence

from esimd_lower._errors import LoweringError
from esimd_lower._findings.traffic import read_profile
from esimd_lower._inspect.figures import Kernel, Line, Place


def add_profile(kernels: Sequence[Kernel], path: str) -> None:
    rows = collections.defaultdict(list)
    for (name, file, line), counts in read_profile(path).items():
        rows[name].append((Place(file, line) if file and line else None, counts))
    if not any(kernel.name in rows for kernel in kernels):
        raise LoweringError("none of these kernels ran in this profile", file=path)
    for kernel in kernels:
        if own := rows[kernel.name]:
            _add(kernel, own)
        strays = sum(line.counted("instructions") for line in kernel.lines if not line.instructions)
        if 2 * strays > (kernel.executed_instructions or 0):
            message = "most of this profile's counts are at lines for which this build has no code"
            raise LoweringError(message, file=path, kernel=kernel.name, note="profile this build")


def _add(kernel: Kernel, rows: list[tuple[Place | None, dict[str, int]]]) -> None:
    """No count is lost. The thread's start and end have no line, or that of the kernel's type, where the
    only messages are those that fetch the arguments."""
    lines, total = {line.place: line for line in kernel.lines}, collections.Counter[str]()
    for given, counts in rows:
        total.update(counts)
        is_start = given not in lines and counts["messages"] and not counts["executions"]
        if place := (None if is_start else given) or kernel.steps[0].place:
            line = lines.setdefault(place, Line(*place, 0, 0, 0, None))
            line.traffic = {key: line.counted(key) + count for key, count in counts.items()}
    kernel.lines = [line for _, line in sorted(lines.items())]
    kernel.moved_bytes, kernel.cache_lines = total["bytes"] - total["slm_bytes"], total["cache_lines"]
    if total["instructions"]:
        kernel.executed_instructions, kernel.executed_messages = total["instructions"], total["messages"]
