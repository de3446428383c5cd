"""The spellings of a request for 256 registers."""

import re
from collections.abc import Callable

LARGE = "-doubleGRF"
"""For the vector back end."""
LARGE_FOR_ORDINARY = "-ze-opt-large-register-file"
AUTOMATIC = "-ze-intel-enable-auto-large-GRF-mode"
"""The back end then chooses."""
SIZE_PROPERTY, _MODE_PROPERTY, LARGE_COUNT = "sycl-grf-size", "sycl-register-alloc-mode", 256
OPTION_FOR_PROPERTY = {
    (SIZE_PROPERTY, LARGE_COUNT): LARGE,
    (SIZE_PROPERTY, 0): AUTOMATIC,
    (_MODE_PROPERTY, 2): LARGE,
    (_MODE_PROPERTY, 0): AUTOMATIC,
}

_OPTIONS = re.compile(
    f"{LARGE}|{LARGE_FOR_ORDINARY}|-256-GRF-per-thread|-ze-exp-register-file-size={LARGE_COUNT}"
)


def are_large(options: str) -> bool:
    return bool(_OPTIONS.search(options))


def count_for(stated: Callable[[str], str | None]) -> int | None:
    """From the properties of an image or the attributes of a kernel. Zero leaves it to the back end."""
    count = str(LARGE_COUNT) if stated(_MODE_PROPERTY) == "2" else stated(SIZE_PROPERTY)
    return int(count) if count and count.isdecimal() else None
