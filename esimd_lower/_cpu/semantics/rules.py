"""The table of semantics: for each stem, a function that writes what the intrinsic does."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from llvmlite import ir

from esimd_lower._cpu.semantics.builder import Builder, Type, Value
from esimd_lower._errors import LoweringError

if TYPE_CHECKING:
    from esimd_lower._cpu.semantics.memory import Memory

MaybeConstant: TypeAlias = tuple[int, ...] | Value
"""An operand that arrives as its lanes' numbers where it is constant."""

_Emit = TypeVar("_Emit", bound=Callable[..., Any])


class Operation(Builder):
    """The builder of one intrinsic's body."""

    def __init__(self, block: ir.Block, stem: str, memory: "Memory", tags: Sequence[Value]) -> None:
        super().__init__(block)
        self.stem = stem
        self.result_type: Type = block.function.ftype.return_type
        self.memory = memory
        self.tags = tags
        """What `Memory.tags` gave for the call site."""

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            raise LoweringError(f"{self.stem}: {problem}")


@dataclass(frozen=True)
class Rule:
    emit: Callable[..., Value | None]
    """Takes an `Operation`, then the intrinsic's operands."""

    @functools.cached_property
    def operands(self) -> list[inspect.Parameter]:
        """An operand annotated `int` must be constant; bodies are specialised on it."""
        parameters = list(inspect.signature(self.emit).parameters.values())[1:]
        return [parameter for parameter in parameters if parameter.kind != parameter.KEYWORD_ONLY]

    def takes(self, count: int) -> bool:
        needed = [
            item for item in self.operands if item.default is item.empty and item.kind != item.VAR_POSITIONAL
        ]
        is_open = any(item.kind == item.VAR_POSITIONAL for item in self.operands)
        return len(needed) <= count and (is_open or count <= len(self.operands))


RULES: dict[str, Rule] = {}


def semantics(stem: str, **settings: object) -> Callable[[_Emit], _Emit]:
    """Make a function the meaning of `stem`. `settings` are passed to it as keywords."""

    def register(emit: _Emit) -> _Emit:
        assert stem not in RULES, stem
        RULES[stem] = Rule(functools.partial(emit, **settings))
        return emit

    return register
