"""What all benchmarks share: a row of results, and the cost of a whole process."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple


@dataclass(frozen=True)
class Row:
    """Costs, so that a ratio below 1 is a win."""

    name: str
    ours: float
    peer: float
    unit: str
    limit: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.peer


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float
    """The peak resident memory of the largest process."""


def cost_of(command: Sequence[object]) -> Cost:
    """One run, with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        # A child inherits its parent's peak memory, so it is GNU time, being small, that starts the command.
        timed = ["time", "--format=%U %S %M", "--output=cost", *map(str, command)]
        start = time.perf_counter()
        subprocess.run(timed, cwd=folder, env=os.environ | {"XDG_CACHE_HOME": folder}, check=True)
        seconds = time.perf_counter() - start
        with open(os.path.join(folder, "cost")) as stream:
            user, system, kibibytes = map(float, stream.read().split())
    return Cost(seconds, user + system, kibibytes / 1024)


def median_costs(commands: Sequence[Sequence[object]], rounds: int) -> list[Cost]:
    """The commands take turns, so that a busy moment hits them alike."""
    runs = [[cost_of(command) for command in commands] for _ in range(rounds)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*runs, strict=True)]
