"""A mirror's passing failure must not end an install."""

import time
from collections.abc import Callable

from esimd_lower._errors import LoweringError

_PAUSES = (1, 4)  # seconds


def retrying(download: Callable[[], object], progress: Callable[[str], None]) -> None:
    for pause in _PAUSES:
        try:
            download()
            return
        except LoweringError as error:
            progress(f"trying again after: {error.message.splitlines()[0]}")
            time.sleep(pause)
    download()
