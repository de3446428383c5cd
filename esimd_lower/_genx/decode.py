"""The one decoder. No other code knows which operand of which instruction is an address, a mask or a size."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TypeVar

from esimd_lower._errors import LoweringError
from esimd_lower._genx.decoders import groups, legacy, lsc, plain, regions, synchronization
from esimd_lower._genx.decoders.call import Call
from esimd_lower._genx.operations import Operation
from esimd_lower._ir import Function, Instruction, TypeMismatchError
from esimd_lower._ir.source import error_at

_Kind = TypeVar("_Kind", bound=Operation)

DECODERS = (
    groups.DECODERS
    | legacy.DECODERS
    | lsc.DECODERS
    | plain.DECODERS
    | regions.DECODERS
    | synchronization.DECODERS
)
"""By opcode or stem."""


def decode(instruction: Instruction) -> Sequence[Operation]:
    """In order; none if it only computes. A copy is a read and a write, and a barrier a signal and a wait."""
    if (decoder := DECODERS.get(instruction.operation)) is None:
        return ()
    if decode not in instruction.notes:
        with blaming(instruction):
            instruction.notes[decode] = decoder(Call(instruction))
    found: Sequence[Operation] = instruction.notes[decode]
    return found


def decode_as(kind: type[_Kind], instruction: Instruction) -> list[_Kind]:
    return [operation for operation in decode(instruction) if isinstance(operation, kind)]


def decode_if_sound(kind: type[_Kind], instruction: Instruction) -> _Kind | None:
    """For an optimisation, which leaves a malformed instruction as it is."""
    try:
        return next(iter(decode_as(kind, instruction)), None)
    except LoweringError:
        return None


def decode_all(kind: type[_Kind], function: Function) -> dict[Instruction, list[_Kind]]:
    """The instructions that have operations of this kind."""
    return {item: found for item in function.instructions() if (found := decode_as(kind, item))}


@contextlib.contextmanager
def blaming(instruction: Instruction) -> Iterator[None]:
    """Errors name this instruction, its kernel and its line."""
    try:
        yield
    except (LoweringError, TypeMismatchError) as error:
        is_described = isinstance(error, LoweringError)
        problem = error.args[0] if is_described else f"the types of its operands do not fit together: {error}"
        function = instruction.function
        raise error_at(
            function.listing, function, instruction, f"{instruction.operation}: {problem}"
        ) from None
