"""The table of what only computes: for each stem, a function that emits the same in plain IR."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from esimd_lower._ir import Value
from esimd_lower._native.abi import Format

_Build = TypeVar("_Build", bound=Callable[..., Value | None])


class Rule(NamedTuple):
    build: Callable[..., Value | None]
    """Takes an emitter, the type of the result, and the operands."""
    constants: tuple[str, ...]
    """The operands, named as in the table of intrinsics, that must be constant and arrive as numbers."""
    may_overflow: bool = True
    """Whether it can make an infinity or a NaN that it was not given."""
    is_lanewise: bool = True
    """Whether a lane of a floating-point result depends only on that lane of the operands."""
    converts: Format | None = None
    """The format that it converts to or from. LLVM's type for it says only its width."""


RULES: dict[str, Rule] = {}


def semantics(
    stems: str,
    constants: str = "",
    *,
    may_overflow: bool = True,
    is_lanewise: bool = True,
    converts: Format | None = None,
    **settings: object,
) -> Callable[[_Build], _Build]:
    """Make a function the meaning of these stems. `settings` are passed to it as keywords."""

    def register(build: _Build) -> _Build:
        for stem in stems.split():
            assert stem not in RULES, stem
            bound = functools.partial(build, **settings)
            RULES[stem] = Rule(bound, tuple(constants.split()), may_overflow, is_lanewise, converts)
        return build

    return register
