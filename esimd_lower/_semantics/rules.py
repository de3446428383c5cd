"""The table of what only computes: for each stem, a function that emits the same in plain IR."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from esimd_lower._ir import Value

_Build = TypeVar("_Build", bound=Callable[..., Value | None])


class Rule(NamedTuple):
    build: Callable[..., Value | None]
    """Takes an emitter, the type of the result, and the operands."""
    constants: tuple[str, ...]
    """The operands, named as in the table of intrinsics, that must be constant and arrive as numbers."""


RULES: dict[str, Rule] = {}


def semantics(stems: str, constants: str = "", **settings: object) -> Callable[[_Build], _Build]:
    """Make a function the meaning of these stems. `settings` are passed to it as keywords."""

    def register(build: _Build) -> _Build:
        for stem in stems.split():
            assert stem not in RULES, stem
            RULES[stem] = Rule(functools.partial(build, **settings), tuple(constants.split()))
        return build

    return register
