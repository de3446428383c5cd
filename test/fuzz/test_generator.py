"""What the generator covers, and the parts of the tool that need no compiler."""

import itertools
import math
import random
import re
import sys

import numpy as np
import pytest

from fuzz.configurations import Configuration, complementary_pair, full_product
from fuzz.drawing import FAMILIES
from fuzz.elements import BF16, F16, F32, FLOATS, INTEGERS
from fuzz.generator import BATCH, generate
from fuzz.program import batch_source, kernel_text
from fuzz.running import Failure, Runner, _BuildError
from support.building import ROOT, run


@pytest.fixture(scope="module")
def cases():
    return [generate(batch * BATCH + n) for batch in range(24) for n in range(20)]


def test_every_family_type_and_launch_occurs(cases):
    kernels = [case.kernel for case in cases]
    nodes = [node for kernel in kernels for node in kernel.nodes()]
    families = {function.__name__ for of_kind in FAMILIES.values() for function in of_kind}
    assert families - {node.family for node in nodes} == set()
    variables = [variable for kernel in kernels for variable in kernel.variables()]
    assert {variable.element for variable in variables} == {*INTEGERS, *FLOATS}
    assert {variable.length for variable in variables} >= {1, 3, 17, 128, 131}
    assert {kernel.invoked.length for kernel in kernels if kernel.invoked} == {8, 16, 32}
    devices = {"dg2", "pvc", "bmg", "lnl", "ptl"}
    assert {kernel.device for kernel in kernels} == {k.device for k in kernels if k.invoked} == devices
    launches = {(kernel.launch.kind, len(kernel.launch.shape)) for kernel in kernels}
    assert launches == {("single_task", 1), *itertools.product(("range", "nd_range"), (1, 2, 3))}
    assert {kernel.anonymous for kernel in kernels if math.prod(kernel.launch.groups) > 1000} == {False, True}


@pytest.mark.parametrize("operation", ["block_load", "block_store", "gather", "scatter", "atomic_update"])
def test_every_access_takes_every_route(cases, operation):
    text = "\n".join(str(statement) for case in cases for statement in case.kernel.body)
    calls = re.findall(rf"\b(slm_)?{operation}<[^>]*>\((buffer|shared|\(\w+ \*\))?", text)
    assert {prefix or handle[0] for prefix, handle in calls if prefix or handle} == {"slm_", "b", "s", "("}


def test_narrow_signed_numbers_are_shifted_with_saturation(cases):
    text = "\n".join(kernel_text(case.kernel) for case in cases)
    assert set(re.findall(r"es::shl<i(?:8|16|32)>\(block_load<(i8|i16),", text)) == {"i8", "i16"}


def test_a_kernel_without_ids_never_asks_for_one(cases):
    texts = [kernel_text(case.kernel) for case in cases if case.kernel.anonymous]
    assert texts
    assert [text for text in texts if "it." in text] == []


def test_nearly_every_result_is_compared(cases):
    shares = [np.mean(case.expected.memories["results"].defined) for case in cases]
    assert np.mean(shares) > 0.97


def test_a_seed_gives_the_same_kernel_in_any_process_and_the_reference_is_independent():
    script = (
        "import sys; from fuzz.generator import generate; from fuzz.program import batch_source;"
        "print(batch_source([generate(7).kernel]), 'esimd_lower' in sys.modules)"
    )
    printed = run(sys.executable, "-c", script, cwd=ROOT / "test").stdout
    assert printed == f"{batch_source([generate(7).kernel])} False\n"


def test_rounding_agrees_with_numpy():
    choices = random.Random(0)
    for _ in range(5000):
        value = math.ldexp(choices.randrange(-(2**26), 2**26), choices.randrange(-180, 110))
        small = math.ldexp(choices.randrange(-(2**13), 2**13), choices.randrange(-30, 5))
        whole = choices.randrange(-(2**25), 2**25) << choices.randrange(38)
        with np.errstate(over="ignore"):
            assert F32.bits(value) == np.float32(value).view(np.uint32)
            assert F16.bits(small) == np.float16(small).view(np.uint16)
        assert F32.bits(whole) == np.int64(whole).astype(np.float32).view(np.uint32)
    assert [BF16.bits(value) for value in (1 + 2**-8, 1 + 3 * 2**-8, 3.4e38)] == [0x3F80, 0x3F82, 0x7F80]


def test_every_kernel_meets_both_sides_of_every_axis():
    pairs = [complementary_pair(batch) for batch in range(16, 32)]
    assert all(a != b for first, second in pairs for a, b in zip(first[:5], second[:5], strict=True))
    assert {one[:5] for pair in pairs for one in pair} == {one[:5] for one in full_product(0)}
    assert {one.debug for pair in pairs for one in pair if one.checked} == {False, True}
    assert all(Configuration.parse(str(one)) == one for one in full_product(0))


def test_a_kernel_that_cannot_be_built_hides_no_other(cases, tmp_path):
    class Choosy(Runner):
        def _build(self, cases, configuration, folder):
            if "// seed 3\n" in (folder / "kernels.cpp").read_text():
                raise _BuildError("link error", "no")

        def _execute(self, cases, configuration, program, first):
            return [None] * len(cases), None

    (verdicts,) = Choosy(tmp_path, tmp_path).run(cases[:5], complementary_pair(0)[:1]).values()
    assert verdicts == [None, None, None, Failure("link error", "no"), None]
