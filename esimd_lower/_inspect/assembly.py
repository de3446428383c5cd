"""Reads assembly, as the back end dumps it and as `iga64` prints it."""

import bisect
import os
import re
from collections.abc import Mapping

from esimd_lower._gpu import ocloc
from esimd_lower._inspect.figures import Place, Step
from esimd_lower._ir.source import is_library

_FILE, _LINE = re.compile(r"// File: (.*)"), re.compile(r"// Line (\d+)")
_ORIGIN = re.compile(r"\$(\d+)\s*$")
_LSC = re.compile(r"\b((?:load|store|atomic)\w*\.(?:ugml?|slm|tgm)\S*) \((\d+)\|")
_SEND = re.compile(r"\bsendg?c?\.(\w+) \((\d+)\|[^/]*// (?:wr:[^;]*; )?([^/]*)")
_SPILL = re.compile(r"\b(?:spill to|fill from) |scratch (?:space|block)|\.ss\[a0")
_DATA_REGISTERS = re.compile(r"// wr:\w+\+(\d+), rd:(\d+)"), re.compile(r"\br\d+:(\d+)(?=\s|$)(?!\s*\])")
_OF_PAYLOAD = re.compile(
    r"bti\[255\]|send\.dc0.* 0x\w+FD\b"
)  # a thread reads its arguments by these surfaces
_SHAPE = re.compile(r"\.d(\d+)(?:u32h?)?(?:x(\d+))?t?\.a\d+.* x(\d+)$")
_TO_GLOBAL_MEMORY = re.compile(r"(?:load|store|atomic)\w*\.(?:ugm|tgm)|dc\d: (?!.*(?:SLM|fence))")


def read_steps(assembly: str) -> list[Step]:
    steps: list[Step] = []
    file, place, label = "", None, ""
    for text in assembly.split("\n"):
        if found := _FILE.match(text):
            file = os.path.normpath(found[1])
        elif found := _LINE.match(text):
            place = None if is_library("", file) else Place(file, int(found[1]))
        elif re.fullmatch(r"\w+:\s*", text):
            label = f"{label} {text.strip()[:-1]}".strip()
        elif ocloc.INSTRUCTION.match(text):
            origin, is_spill = _ORIGIN.search(text), bool(_SPILL.search(text))
            code = re.sub(r"\s+", " ", text.partition("//")[0]).strip()
            step = Step(code, origin and place, label, None if is_spill else _message(text), is_spill)
            if step.message:
                sizes = _DATA_REGISTERS[0].search(text) or _DATA_REGISTERS[1].search(code)
                step.registers_moved = max(map(int, sizes.groups())) if sizes else 0
            step.origin, label = origin and int(origin[1]), ""
            steps.append(step)
    return steps


def _message(text: str) -> str | None:
    """Its kind, and its lanes."""
    if found := _LSC.search(text):
        return f"{found[1]} x{found[2]}"
    if not (found := _SEND.search(text)):
        return None
    kind = found[3].strip() or "send"
    if f".{found[1]}" in kind:  # it names its unit itself
        return f"{kind.partition('.flat')[0].partition('[A')[0]} x{found[2]}"
    return f"{found[1]}: {kind} x{found[2]}"


def global_bytes(step: Step, register_bytes: int) -> int:
    """What it moves with all lanes on. Where its kind does not tell, whole registers count."""
    is_payload = _OF_PAYLOAD.search(f"{step.text} {step.message}")
    if not step.message or is_payload or not _TO_GLOBAL_MEMORY.search(step.message):
        return 0
    if "block2d" not in step.message and (shape := _SHAPE.search(step.message)):
        return int(shape[1]) // 8 * int(shape[2] or 1) * int(shape[3])
    return step.registers_moved * register_bytes


def give_lines(steps: list[Step], opening: Place | None, has_own_code: bool) -> None:
    """The thread's start and end count at the `opening` line. What the back end adds in between has no line,
    and belongs to the instruction before it."""
    lineless = (None,) if has_own_code else (None, opening)
    located = [number for number, step in enumerate(steps) if step.place not in lineless]
    last = None
    for number, step in enumerate(steps):
        if step.place not in lineless:
            last = step.place
        else:
            step.place = last if last and number < located[-1] else opening


def give_pressures(steps: list[Step], pressures: Mapping[int, int]) -> None:
    """A vISA instruction that left no code hands its pressure to the next one that did."""
    origins = sorted({step.origin for step in steps if step.origin is not None})
    kept: dict[int | None, int] = {}
    for origin, live in pressures.items() if origins else ():
        heir = origins[min(bisect.bisect_left(origins, origin), len(origins) - 1)]
        kept[heir] = max(kept.get(heir, 0), live)
    for step in steps:
        step.pressure = kept.get(step.origin)
