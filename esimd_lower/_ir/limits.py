"""Bounds on input, far above real use, that keep time and memory in proportion to a file's size."""

import re

from esimd_lower._errors import LoweringError

MAX_VECTOR_LENGTH = 1 << 16

_LONG_VECTOR = re.compile(r"<\s*(\d{5,})\s*x\s")
_OUTSIDE_STRINGS = re.compile(rf'"[^"]*"|;.*|{_LONG_VECTOR.pattern}')


def check_vector_lengths(text: str) -> None:
    """LLVM would spell out every lane of a constant of such a type."""
    if _LONG_VECTOR.search(text):
        for digits in filter(None, _OUTSIDE_STRINGS.findall(text)):
            if len(digits) > 20 or int(digits) > MAX_VECTOR_LENGTH:
                raise LoweringError(
                    f"a vector of {digits[:20]} lanes is longer than the limit of {MAX_VECTOR_LENGTH}"
                )
