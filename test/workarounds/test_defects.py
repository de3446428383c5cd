"""The machine code of each case, with and without its workaround."""

import re
from pathlib import Path

import pytest

from esimd_lower.passes.options import WORKAROUNDS
from support.building import ROOT, command, compile_object, link, run, without_summary

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("defects.cpp")
CASES = re.findall(r"^CASE\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
FLAGS = ("-fp-model=precise", "-fsycl-device-code-split=per_kernel")
WRONG, NO_BUILD = r"FAIL: \d+ mismatches", "cannot build it.*\nnote: this is a defect of Intel's back end"

# For each workaround: a case, a device, and what happens there without it.
DEFECTS = {
    "abs-of-constant": ("after_unrolling", "dg2", WRONG),
    "float-atomic-loop": ("slm", "bmg", "error: deadlock"),
    "generic-local-pointer": ("integer", "pvc", NO_BUILD),
    "ieee-root": ("all_ranges", "dg2", NO_BUILD),
    "load-inside-access": ("after_unrolling", "bmg", WRONG),
    "local-copy-alignment": ("ints", "bmg", "error: misaligned"),
    "mask-offset": ("two_floats", "pvc", WRONG),
    "phi-copy-order": ("floats", "dg2", WRONG),
    "result-in-place": ("longs", "pvc", WRONG),
    "subtracted-offset": ("accessor", "bmg", WRONG),
    "unreserved-local-accessor": ("only_cast", "bmg", "INVALID_KERNEL_ARGUMENT_SIZE"),
}


def program(*options, optimization=("-O2",)):
    flags = *optimization, *FLAGS
    return link(compile_object(SOURCE, *flags), *flags, *options, driver="esimd-c++").executable


def run_case(executable, case, device, *options):
    return run(command("esimd-run"), *options, f"--device={device}", executable, case, status=None)


def failures(executable, device, cases, *options):
    suited = (case for case in cases if device != "dg2" or not case.endswith("doubles"))
    outcomes = {case: run_case(executable, case, device, *options) for case in suited}
    printed = {case: done.stdout + without_summary(done.stderr) for case, done in outcomes.items()}
    return {case: text for case, text in printed.items() if text != "PASS\n" or outcomes[case].returncode}


def witness(name):
    return f"{name.replace('-', '_')}__{DEFECTS[name][0]}"


def test_every_workaround_has_a_case_and_a_section():
    assert sorted(DEFECTS) == sorted(WORKAROUNDS)
    assert set(map(witness, DEFECTS)) <= set(CASES)
    page = (ROOT / "docs/back-end-defects.md").read_text()
    assert sorted(re.findall(r"^### (.*)", page, re.MULTILINE)) == sorted(WORKAROUNDS)


@pytest.mark.parametrize("name", DEFECTS)
def test_the_back_end_still_needs_it(name):
    """If a new ocloc fails this test, the workaround can go."""
    _, device, symptom = DEFECTS[name]
    options = "--binary", *["--check"] * symptom.startswith("error")
    assert failures(program(), device, [witness(name)], *options) == {}
    without = program(f"--esimd-no-workaround={name}")
    done = run_case(without, witness(name), device, *options)
    assert done.returncode != 0
    assert re.search(symptom, done.stdout + done.stderr, re.DOTALL)


@pytest.mark.parametrize("device", ["dg2", "pvc", "bmg"])
def test_every_case_is_right(device):
    assert failures(program(), device, CASES, "--binary") == {}


def test_they_hold_in_unoptimized_code():
    unoptimized = program(optimization=("-O0", "-g"))
    for name, (_, device, _) in DEFECTS.items():
        assert failures(unoptimized, device, [witness(name)], "--binary") == {}


def test_the_checks_see_no_workaround():
    assert failures(program(), "pvc", map(witness, DEFECTS), "--check=memory,races") == {}
