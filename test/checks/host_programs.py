"""Random host programs that are right, as scripts for host_script.cpp, and the same with one wait less.

`python -m checks.host_programs FIRST COUNT` tries so many seeds.
"""

import random
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from checks.programs import FOLDER, run_checked
from support.building import build_program

_COMMANDS = ("launch", "ordinary", "copy", "fill", "upload", "graph")
_ON_HOST = ("read", "write", "load", "save")
_WAITS = ("wait", "poll", "finish")
_IN_ORDER = 0  # of the three queues
_BATCH = 20


@dataclass(frozen=True)
class Step:
    what: str
    number: int
    queue: int = 0
    target: int = -1
    source: int = -1
    content: tuple[int, int] = (0, 0)
    after: tuple[int, ...] = ()

    def __str__(self):
        content = (number % 2**32 for number in self.content)
        return " ".join(
            map(str, (self.what, self.number, self.queue, self.target, self.source, *content, *self.after))
        )

    def conflicts_with(self, earlier):
        if self.what == "unstage":
            return earlier.number == self.content[1]
        written = {self.target, self.source if self.what == "free" else -1} - {-1}
        return bool(written & {earlier.target, earlier.source} or self.source == earlier.target >= 0)


@dataclass
class Order:
    """What comes before what, by SYCL's rules."""

    commands: list[Step] = field(default_factory=list)
    before: dict[int, set[int]] = field(default_factory=dict)
    awaited: set[int] = field(default_factory=set)

    def earlier_than(self, step):
        is_queued = step.what == "finish" or (
            step.what in (*_COMMANDS, "download") and step.queue == _IN_ORDER
        )
        direct = {
            *step.after,
            *(item.number for item in self.commands if is_queued and item.queue == step.queue),
        }
        return self.awaited.union(direct, *(self.before[number] for number in direct))

    def races(self, step):
        earlier = self.earlier_than(step)
        return [item for item in self.commands if item.number not in earlier and step.conflicts_with(item)]

    def add(self, step):
        if step.what in _COMMANDS:
            self.before[step.number] = self.earlier_than(step)
            self.commands.append(step)
        elif step.what in (*_WAITS, "download"):
            self.awaited = self.earlier_than(step)


class _Thread:
    def __init__(self, draw):
        self.draw, self.steps, self.order = draw, [], Order()
        self.kinds, self.contents, self.allocations, self.staged = {}, {}, [], []
        self.add("size", content=(0, draw.choice([16, 272, 1024, 3088])))
        for _ in range(draw.randint(10, 30)):
            self.act()
        for regions in self.allocations:
            self.add("free", target=regions[0], source=regions[1])

    def add(self, what, **facts):
        """After all the waits, or with all the dependencies, that it needs."""
        step = Step(what, 0, **facts)
        while races := self.order.races(step):
            other = races[-1]
            if what in (*_COMMANDS, "download") and self.draw.random() < 0.7:
                step = replace(step, after=(*step.after, other.number))
            elif (way := self.draw.choice(("wait", "wait", "poll", "finish"))) == "finish":
                self.add(way, queue=other.queue)
            else:
                self.add(way, after=(other.number,))
        self.steps.append(replace(step, number=len(self.steps)))
        self.order.add(self.steps[-1])

    def allocate(self):
        """One region, or two that share a page."""
        kind, first = self.draw.choice(("device", "host", "shared")), len(self.steps) * 2
        regions = first, self.draw.choice((-1, -1, first + 1))
        self.allocations.append(regions)
        self.kinds |= {region: kind for region in regions if region >= 0}
        self.steps.append(Step(kind, len(self.steps), 0, *regions))

    def act(self):
        draw = self.draw
        if len(self.kinds) < 3:
            return self.allocate()
        what = draw.choice(
            (*_COMMANDS, "launch", "launch", *_ON_HOST, "download", "buffer", "free", "unstage")
        )
        usable = [region for region, kind in self.kinds.items() if what not in _ON_HOST or kind != "device"]
        written = [region for region in usable if region in self.contents]
        queue, content = draw.randrange(3), (draw.randrange(9), draw.getrandbits(32))
        target, source = draw.choice(usable or [-1]), draw.choice(written or [-1])
        if what == "free":
            regions = self.allocations.pop(draw.randrange(len(self.allocations)))
            self.kinds = {region: kind for region, kind in self.kinds.items() if region not in regions}
            self.add(what, target=regions[0], source=regions[1])
        elif what == "unstage" and self.staged:
            self.add(what, content=(0, self.staged.pop()))
        elif what == "buffer":
            self.add(what, queue=draw.choice((1, 2)), content=content)
        elif what in ("read", "save", "download") and written:
            self.add(what, queue=queue, source=source, content=self.contents[source])
        elif what in ("write", "load", "upload", "fill") and usable:
            self.contents[target] = content = (content[0] * (what != "fill"), content[1])
            self.add(what, queue=queue, target=target, content=content)
            self.staged += [self.steps[-1].number] * (what == "upload")
        elif what in ("launch", "ordinary", "copy", "graph"):
            source = -1 if source == target and what in ("copy", "graph") else source
            if source >= 0 or what == "graph":
                slope, start = self.contents.get(source, (0, content[1] % 256 * 0x01010101))
                self.contents[target] = (slope, start) if what == "copy" else (3 * slope, 3 * start + 1)
                self.add(what, queue=queue, target=target, source=source, content=content)
        return None


def right_program(seed):
    draw = random.Random(seed)
    return [_Thread(draw).steps for _ in range(draw.choice((1, 1, 2, 3)))]


def _has_visible_race(steps):
    """The checks do not see the host's accesses to a part of a page."""
    order, shares_pages, found = Order(), set(), False
    for step in steps:
        if step.what in ("device", "host", "shared"):
            shares_pages |= {step.target, step.source} if step.source >= 0 else set()
            continue
        races = order.races(step)
        if races and step.what in ("load", "save"):  # the system call would fail instead
            return False
        is_hidden = step.what in _ON_HOST and max(step.target, step.source) in shares_pages
        found |= bool(races) and not is_hidden
        order.add(step)
    return found


def wrong_program(seed):
    """The first thread of the right one, without one wait or dependency that it needs. Or None."""
    steps, variants = right_program(seed)[0], []
    for place, step in enumerate(steps):
        fewer = ([replace(step, after=tuple(set(step.after) - {gone}))] for gone in step.after)
        variants += (
            [*steps[:place], *new, *steps[place + 1 :]] for new in ([[]] if step.what in _WAITS else fewer)
        )
    variants = list(filter(_has_visible_race, variants))
    return [random.Random(seed).choice(variants)] if variants else None


def interpreter():
    return build_program(FOLDER / "host_script.cpp", "-O2", "-g")


def write_scripts(programs, folder):
    paths = [Path(folder, f"script-{number}") for number in range(len(programs))]
    for path, threads in zip(paths, programs, strict=True):
        path.write_text("".join(f"{line}\n" for steps in threads for line in ("thread", *steps)))
    return paths


def run_programs(programs):
    with tempfile.TemporaryDirectory() as folder:
        return run_checked(interpreter(), *write_scripts(programs, folder))


def is_harmless(seeds):
    done = run_programs(list(map(right_program, seeds)))
    return (done.status, done.stdout, done.report["findings"]) == (0, "PASS\n" * len(seeds), [])


def is_reported(program):
    kinds = {
        item["kind"] for item in run_programs([program]).report["findings"] if item["severity"] == "error"
    }
    return bool(kinds & {"data-race", "use-after-free"})


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    batches = [
        range(start, min(start + _BATCH, first + count)) for start in range(first, first + count, _BATCH)
    ]
    harmed = [batch for batch in batches if not is_harmless(batch)]
    wrong = {seed: program for batch in batches for seed in batch[:2] if (program := wrong_program(seed))}
    missed = [seed for seed, program in wrong.items() if not is_reported(program)]
    print(f"{count} right programs, harmed in {harmed}; {len(wrong)} wrong ones, missed: {missed}")
    sys.exit(bool(harmed or missed))
