"""A folder of findings that is emptied again and again, while processes go on writing to it."""

import fcntl
from collections.abc import Sequence
from pathlib import Path

from esimd_lower._findings.outcome import Outcome, outcome_of
from esimd_lower._findings.records import FROM_HANDLERS, files_in, records_in
from esimd_lower._findings.suppressions import Suppression


class Inbox:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self._taken: dict[Path, list[int]] = {}

    def take(self, suppressions: Sequence[Suppression]) -> Outcome:
        """What has been added since the last time."""
        news = []
        for path in files_in(self.folder):
            is_complete, records = _is_complete(path), list(records_in(path.read_bytes()))
            counts = [record.count for record in records]
            for record, before in zip(records, self._taken.pop(path, []), strict=False):
                record.count -= before
            news += [record for record in records if record.count]
            if is_complete:
                path.unlink()
            else:
                self._taken[path] = counts
        return outcome_of(news, suppressions)


def _is_complete(path: Path) -> bool:
    """A writer locks its file before the first record, and keeps the lock for as long as it may write."""
    with open(path, "rb") as file:
        if path.name.startswith(FROM_HANDLERS) or not file.read(1):
            return False
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
