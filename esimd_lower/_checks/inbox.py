"""A folder of findings that is emptied again and again, while processes go on writing to it."""

import collections
import fcntl
from collections.abc import Sequence
from pathlib import Path

from esimd_lower._checks.outcome import Outcome, files_in, lines_of, outcome_of
from esimd_lower._checks.suppressions import Suppression


class Inbox:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self._taken: dict[Path, collections.Counter[str]] = {}

    def take(self, suppressions: Sequence[Suppression]) -> Outcome:
        """What has been added since the last time."""
        news: list[tuple[int, str]] = []
        for path in files_in(self.folder):
            is_complete, counts = _is_complete(path), collections.Counter[str]()
            for count, text in lines_of(path):
                counts[text] += count
            before = self._taken.pop(path, collections.Counter())
            news += ((count, text) for text, count in (counts - before).items())
            if is_complete:
                path.unlink()
            else:
                self._taken[path] = counts
        return outcome_of(news, suppressions)


def _is_complete(path: Path) -> bool:
    """A writer locks its file before the first line, and keeps the lock for as long as it may write."""
    with open(path, "rb") as file:
        if not file.read(1):
            return False
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
