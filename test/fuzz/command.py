"""Runs random kernels, and prints each failure as a small program."""

import argparse
import collections
import itertools
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import indent

from fuzz import ordinary
from fuzz.configurations import Configuration, drawn, full_product
from fuzz.generator import BATCH, generate
from fuzz.report import report
from fuzz.running import Runner
from fuzz.shrinking import shrink


def _positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _parse(arguments):
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, metavar="N", help="start no batch after this long")
    add("--kernels", type=_positive, metavar="N", help=f"how many to run (without --minutes: {BATCH})")
    add("--seed", type=int, default=0, metavar="S", help="the first kernel's; the others follow it")
    add("--jobs", type=_positive, default=1, metavar="J", help="batches at once")
    add("--commands", type=Path, default=Path(sys.executable).parent, metavar="DIR", help="has esimd-run")
    add("--shrink", type=int, default=3, metavar="N", help="shrink only the first N failures")
    add("--failures", type=Path, metavar="DIR", help="write the programs there, and do not print them")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--ordinary", action="store_true", help="draw ordinary kernels, and run them under --check=all")
    add("--all-configurations", action="store_true", help="all 32 on the CPU for each kernel")
    add(
        "--configuration",
        type=Configuration.parse,
        action="append",
        metavar="C",
        help="as a failure names it",
    )
    options = parser.parse_args(arguments)
    for name in ("esimd-c++", "esimd-run"):
        if not (options.commands / name).exists():
            parser.error(f"there is no {name} in {options.commands}")
    return options


def _batches(options):
    """Ranges of seeds, none of which crosses a multiple of `BATCH`."""
    deadline = time.monotonic() + 60 * (options.minutes or float("inf"))
    start, end = options.seed, options.seed + (options.kernels or (sys.maxsize if options.minutes else BATCH))
    while start < end and time.monotonic() < deadline:
        seeds = range(start, min(end, (start // BATCH + 1) * BATCH))
        yield seeds
        start = seeds.stop


class _Campaign:
    def __init__(self, options, runner):
        self.options, self.runner = options, runner
        self.totals, self.failures = collections.Counter(), collections.Counter()
        self.stopped = False
        self._batches, self._reported, self._lock = _batches(options), itertools.count(), threading.Lock()

    def work(self):
        while not self.stopped:
            with self._lock:
                seeds = next(self._batches, None)
            if not seeds:
                return
            (self._run_ordinary if self.options.ordinary else self._run)(seeds)

    def _run_ordinary(self, seeds):
        kernels = {seed: ordinary.Kernel(seed) for seed in seeds}
        failed = ordinary.failures(
            kernels.values(), self.runner.commands, seeds.start // BATCH, self.runner.scratch
        )
        with self._lock:
            self.totals.update(kernels=len(seeds), runs=len(seeds))
            self.failures.update(ordinary=len(failed))
            print(f"seeds {seeds[0]} to {seeds[-1]}, ordinary: {len(failed)} failed", flush=True)
        for seed, failure in failed.items():
            self._show(
                seed, indent(f"Seed {seed}: {failure}", "// ") + "\n" + ordinary.source_of([kernels[seed]])
            )

    def _run(self, seeds):
        choose = full_product if self.options.all_configurations else drawn
        configurations = self.options.configuration or choose(seeds.start // BATCH)
        cases = list(map(generate, seeds))
        failed = {}
        for configuration, verdicts in self.runner.run(cases, configurations).items():
            for n, failure in enumerate(verdicts):
                if failure:
                    failed.setdefault(n, (failure, configuration))
        with self._lock:
            self.totals.update(kernels=len(cases), runs=len(cases) * len(configurations))
            self.failures.update(failure.kind for failure, _ in failed.values())
            names = " and ".join(map(str, configurations))
            print(f"seeds {seeds[0]} to {seeds[-1]}, {names}: {len(failed)} failed", flush=True)
        for n, (failure, configuration) in failed.items():
            self._report(cases[n], failure, configuration)

    def _report(self, case, failure, configuration):
        if next(self._reported) < self.options.shrink:
            case, failure = shrink(
                case, failure, lambda cases: self.runner.run(cases, [configuration])[configuration]
            )
        self._show(case.kernel.seed, report(case, failure, configuration))

    def _show(self, seed, text):
        if self.options.failures:
            self.options.failures.mkdir(parents=True, exist_ok=True)
            path = self.options.failures / f"seed-{seed}.cpp"
            path.write_text(text)
            text = f"{path}: {text.splitlines()[0].removeprefix('// ')}"
        with self._lock:
            print(text, flush=True)


def main(arguments=None):
    options = _parse(arguments)
    with (
        tempfile.TemporaryDirectory(prefix="esimd-fuzz-") as scratch,
        ThreadPoolExecutor(options.jobs) as pool,
    ):
        campaign = _Campaign(options, Runner(options.commands.absolute(), Path(scratch)))
        try:
            for worker in [pool.submit(campaign.work) for _ in range(options.jobs)]:
                worker.result()
        finally:
            campaign.stopped = True
    kernels, failures = campaign.totals["kernels"], +campaign.failures
    kinds = "".join(f", {count} {kind}" for kind, count in failures.most_common())
    seconds = sum(os.times()[:4]) / max(kernels, 1)
    print(f"{kernels} kernels, {campaign.totals['runs']} runs, {failures.total()} failed{kinds}")
    print(f"{seconds:.2f} CPU-seconds a kernel")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
