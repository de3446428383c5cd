"""Fixed seeds, and kernels with planted faults to show that each kind of failure is noticed."""

from dataclasses import replace

import pytest

from fuzz import ordinary
from fuzz.configurations import Configuration, complementary_pair
from fuzz.elements import U32
from fuzz.families.values import assign
from fuzz.generator import BATCH, Case, generate
from fuzz.program import kernel_text
from fuzz.reference import expect
from fuzz.report import report
from fuzz.running import Runner, compare
from fuzz.shrinking import shrink
from fuzz.tree import Kernel, Launch, Statement, Variable, lanewise, steps
from support.building import build_program, command, run

SEEDS = [batch * BATCH + n for batch in (0, 9, 13, 21) for n in range(12)]
"""From batches for one device, so that one source holds them."""
PAIR = Launch("nd_range", (1,), (2,))
COUNT = Variable("count", steps(U32, 8, 0, 1))


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(command("esimd-run").parent, tmp_path_factory.mktemp("fuzz"))


@pytest.mark.parametrize("configuration", complementary_pair(0), ids=str)
def test_fixed_seeds(runner, configuration):
    cases = list(map(generate, SEEDS))
    verdicts = runner.run(cases, [configuration])[configuration]
    failed = [(case, failure) for case, failure in zip(cases, verdicts, strict=True) if failure]
    assert [report(case, failure, configuration).splitlines()[:2] for case, failure in failed] == []


ON_BINARIES = {
    "pvc": (149, 194, 12743, 12794),
    "dg2": (11011, 30216, 30324),
    "bmg": (30418, 30499, 30558, 31289, 32042),
    "lnl": (10601, 10614, 30723, 30798),
    "ptl": (10917, 10939, 12505, 12585),
}
"""Those from 30000 on meet a defect of the back end."""


@pytest.mark.parametrize("device", ON_BINARIES)
def test_fixed_seeds_as_machine_code(runner, device):
    cases = [generate(seed) for first in ON_BINARIES[device] for seed in (first, first + 1)]
    assert {case.kernel.device for case in cases} == {device}
    configuration = Configuration.parse("O2,stateless,ours,binary")
    verdicts = runner.run(cases, [configuration])[configuration]
    assert {case.kernel.seed: item for case, item in zip(cases, verdicts, strict=True) if item} == {}


def test_ordinary_kernels(runner):
    kernels = [ordinary.Kernel(seed) for seed in range(40)]
    kernels[7].expected = lambda: ordinary.Kernel(7).expected() + 1  # which must be noticed
    assert ordinary.failures(kernels, runner.commands, 0) == {7: "wrong value"}


def case_of(kernel):
    return Case(kernel, expect(kernel))


def unmodelled(text):
    body = (Statement(text, (), lambda item: None),)
    return case_of(Kernel(0, "pvc", PAIR, anonymous=False, slm=None, slab_bytes=256, body=body))


class Miscount:
    """A statement whose C++ adds 2, and whose reference adds `step`."""

    step = 1

    def planted_in(self, kernel):
        statement = assign(COUNT, lanewise(U32, "($0 + 2u)", [COUNT.read()], lambda lane: lane + self.step))
        return case_of(replace(kernel, body=(*kernel.body[:2], statement, *kernel.body[2:])))

    def judge(self, cases):
        """Stands in for a build and a run."""
        self.step = 2
        outcomes = [expect(case.kernel).memories.values() for case in cases]
        self.step = 1
        outputs = [b"".join(memory.content for memory in memories) for memories in outcomes]
        return list(map(compare, cases, outputs))


def test_each_failure_is_laid_to_its_own_kernel(runner):
    good = generate(1)
    cases = [
        unmodelled("assert(usm == nullptr);"),
        Miscount().planted_in(good.kernel),
        unmodelled("results[0] = results[0] + it.get_local_id(0);"),
        unmodelled('asm volatile("wait");'),
        good,
    ]
    configuration = Configuration.parse("O2,stateless,intel,check")
    verdicts = runner.run(cases, [configuration])[configuration]
    kinds = [verdict and verdict.kind for verdict in verdicts]
    assert kinds == ["crash", "wrong value", "data-race", "refusal", None]


def test_a_wrong_answer_is_shrunk_to_a_program_that_fails(tmp_path):
    fault = Miscount()
    case = fault.planted_in(generate(1).kernel)
    small, failure = shrink(case, *fault.judge([case]), fault.judge)
    assert len(case.kernel.body) > 3
    assert len(small.kernel.body) == 1
    assert "+ 2u" in kernel_text(small.kernel)

    configuration = Configuration.parse("O2,stateless,intel")
    source = tmp_path / "failure.cpp"
    source.write_text(report(small, failure, configuration))
    assert f"scripts/fuzz --seed 1 --kernels 1 --configuration {configuration}\n" in source.read_text()
    program = build_program(source, *configuration.flags)
    assert run(command("esimd-run"), program, status=1).stdout.startswith("FAIL")
