"""The race detector against the definition of a race, on seeded random programs."""

import itertools
import random
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower._cpu.launch import CpuProgram, cpu_device

NOTHING, READ, WRITE, UPDATE, READ_SLM, WRITE_SLM, BARRIER, RAISE, POLL, MEET, READ_BLOCK, WRITE_BLOCK = (
    range(12)
)
SIZES = {READ: 4, WRITE: 2, UPDATE: 4, READ_SLM: 4, WRITE_SLM: 2, READ_BLOCK: 32, WRITE_BLOCK: 16}
SLM, WRITES = {READ_SLM, WRITE_SLM}, {WRITE, WRITE_SLM, WRITE_BLOCK}
OFFSETS = {UPDATE: [12, 16], READ_BLOCK: [0, 16, 16, 20], WRITE_BLOCK: [0, 16, 16, 5]}
# The operations that a program often does, and those that it does once or twice.
MIXES = [
    ([READ, READ_BLOCK], [WRITE, WRITE_BLOCK]),
    ([READ_BLOCK], [WRITE_BLOCK]),
    ([READ], [UPDATE]),
    ([UPDATE], [READ, WRITE]),
    ([READ_SLM], [WRITE_SLM]),
]
GROUP, STEPS, PROGRAMS = 4, 14, 400


def _access(rng, operations):
    operation = rng.choice(operations)
    return operation, rng.choice(OFFSETS.get(operation, range(11, 18)))


def _generate(rng, with_pairs):
    """Step by step for all work-items, so that no wait can block for ever."""
    items = GROUP * rng.choice([1, 1, 2, 3])
    scripts = np.zeros((items, STEPS, 2), np.int32)
    often, seldom = rng.choice(MIXES)
    writing = rng.sample(range(STEPS), rng.choice([1, 2]))
    for step in range(STEPS):
        first, second = rng.sample(range(items), 2)
        event = rng.choice(["read", "barrier", *["flag", "flag", "meet"] * with_pairs])
        if step in writing:
            scripts[first, step] = _access(rng, seldom)
        elif event == "read":
            for item in rng.sample(range(items), rng.choice([1, 1, 3])):
                scripts[item, step] = _access(rng, often)
        elif event == "barrier":
            scripts[:, step] = BARRIER, 0
        elif event == "flag":
            scripts[min(first, second), step], scripts[max(first, second), step] = (RAISE, step), (POLL, step)
        else:
            for member in rng.sample(range(GROUP), 2):
                scripts[first - first % GROUP + member, step] = MEET, 1 + step
    return scripts


def _conflict(first, second):
    return first in WRITES or second in WRITES or (first == UPDATE) != (second == UPDATE)


def _has_race(scripts, is_handed_over):
    """With vector clocks, and every pair of accesses."""
    items = len(scripts)
    clocks, accesses = np.full((items, items), -1), []
    for step in range(STEPS):
        np.fill_diagonal(clocks, step)
        operations, before = scripts[:, step, 0], clocks.copy()
        for item, (operation, offset) in enumerate(scripts[:, step]):
            if operation in SIZES:
                memory = item // GROUP if operation in SLM else "global"
                touched = {(memory, offset + byte) for byte in range(SIZES[operation])}
                accesses.append((item, step, operation, touched, before[item]))
            elif operation in (BARRIER, MEET):
                met = (operations == operation) & (np.arange(items) // GROUP == item // GROUP)
                clocks[item] = before[met].max(axis=0)
            elif operation == POLL and is_handed_over(item, step):
                clocks[item] = np.maximum(before[item], before[operations == RAISE][0])
    return any(
        _conflict(first_operation, second_operation) and touched & also and clock[item] < step
        for (item, step, first_operation, touched, _), (
            *_,
            second_operation,
            also,
            clock,
        ) in itertools.combinations(accesses, 2)
    )


class _Runner:
    def __init__(self, with_pairs):
        lines = Path(__file__).with_name("scripted.ll").read_text().splitlines()
        text = "\n".join(line for line in lines if with_pairs or not line.endswith("; pairs"))
        self._context = cl.Context([cpu_device()])
        self._queue = cl.CommandQueue(self._context)
        self._program = CpuProgram(self._context, text.encode(), check="races")

    def run(self, scripts):
        """The kinds of the findings, and what each step read."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        seen = np.zeros(scripts.shape[:2], np.int32)
        arrays = scripts, np.zeros(16, np.int32), np.zeros(STEPS, np.int32), seen
        first, *buffers = (cl.Buffer(self._context, flags, hostbuf=array) for array in arrays)
        outcome = self._program.run(
            self._queue, "scripted", (len(scripts),), (GROUP,), [first, np.int64(STEPS), *buffers]
        )
        kinds = {finding.kind for finding in outcome.findings}
        cl.enqueue_copy(self._queue, seen, buffers[-1])
        return kinds, seen


@pytest.mark.parametrize("with_pairs", [False, True], ids=["barriers", "flags-and-named-barriers"])
def test_a_race_is_found_if_and_only_if_there_is_one(with_pairs):
    runner, racy = _Runner(with_pairs), 0
    for seed in range(PROGRAMS):
        scripts = _generate(random.Random(seed), with_pairs)
        kinds, seen = runner.run(scripts)
        # A poll that just misses its flag on another thread may count as a hand-over.
        surely = _has_race(scripts, lambda item, step: True)
        possibly = _has_race(scripts, lambda item, step, seen=seen: seen[item, step])
        assert kinds in ({"data-race"} if verdict else set() for verdict in (surely, possibly)), seed
        racy += bool(kinds)
    assert PROGRAMS / 5 < racy < PROGRAMS * 4 / 5
