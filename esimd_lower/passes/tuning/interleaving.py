"""Like computations whose results are interleaved become one, on interleaved integers.

Why no result changes: each lane goes through the same operations, with the flags that all had.
"""

from collections.abc import Callable, Mapping, Sequence

from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower.passes.tuning import regions

_LANEWISE = ("fadd", "fsub", "fmul")
CONVERSIONS = ("uitofp", "sitofp")
_MAX_DEPTH = 6

_Build = Callable[[Emitter], Value]


def interleave_early(
    write: Instruction, definitions: Mapping[str, Instruction], are_kin: Callable[[Sequence[Value]], bool]
) -> None:
    """Only if all differences start at conversions of integers that `are_kin`."""
    found = regions.interleaved_by(write, definitions)
    if not found:
        return
    sources = [definitions.get(value.text) for value in found]
    parts = [
        item.operands[0] if item and item.opcode == "bitcast" else value
        for item, value in zip(sources, found, strict=True)
    ]
    if (
        len({part.type for part in parts}) == 1
        and types.is_float(parts[0].type)
        and parts[0].lanes == found[0].lanes
        and len(set(parts)) > 1
        and (build := _zipped(parts, definitions, are_kin, 0))
    ):
        emit = Emitter(before=write)
        write.replace_with(emit.bitcast(build(emit), write.type))


def _zipped(
    parts: Sequence[Value],
    definitions: Mapping[str, Instruction],
    are_kin: Callable[[Sequence[Value]], bool],
    depth: int,
) -> _Build | None:
    first, count = parts[0], len(parts)
    if len(set(parts)) == 1:
        if first.is_local:
            return lambda emit: regions.read(emit, first, first.lanes * count, 0, (1, count, 0))
        is_splat = first.text.startswith(("splat", "zero"))
        return (
            (lambda _: Value(types.vector(first.lanes * count, first.element), first.text))
            if is_splat
            else None
        )
    steps = [step for part in parts if (step := definitions.get(part.text))]
    if len(steps) < count or len({step.opcode for step in steps}) > 1 or depth == _MAX_DEPTH:
        return None
    opcode, columns = steps[0].opcode, list(zip(*(step.operands for step in steps), strict=False))
    if opcode in CONVERSIONS and len({value.type for value in columns[0]}) == 1 and are_kin(columns[0]):
        return lambda emit: emit.cast(opcode, regions.interleaved(emit, columns[0]), first.element)
    left, right = (
        (_zipped(column, definitions, are_kin, depth + 1) for column in columns)
        if opcode in _LANEWISE
        else (None, None)
    )
    flags = [flag for flag in steps[0].flags if all(flag in step.flags for step in steps)]
    return (lambda emit: emit.binary(opcode, left(emit), right(emit), flags)) if left and right else None
