"""The machine code of each case, with and without its workaround."""

import re
from pathlib import Path

import pytest

from esimd_lower.passes.options import WORKAROUNDS
from support.building import ROOT, command, compile_object, link, run, without_summary

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("defects.cpp")
CASES = re.findall(r"^CASE\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
INVOKED = SOURCE.with_name("invoked.cpp")
INVOKING = ("-fno-sycl-device-code-split-esimd", "-Xclang", "-fsycl-allow-func-ptr", "-w")
FLAGS = ("-fp-model=precise", "-fsycl-device-code-split=per_kernel")
WRONG, NO_BUILD = r"FAIL: \d+ mismatches", "cannot build it.*\nnote: this is a defect of Intel's back end"

# For each workaround: a case, a device, and what happens there without it.
DEFECTS = {
    "abs-in-logic": ("bytes", "bmg", NO_BUILD),
    "abs-of-constant": ("after_unrolling", "dg2", WRONG),
    "atomic-feedback": ("unused", "bmg", NO_BUILD),
    "branch-on-any": ("flag", "bmg", WRONG),
    "dpas-alignment": ("sixteen_columns", "bmg", NO_BUILD),
    "empty-rgba-mask": ("scatter", "pvc", NO_BUILD),
    "float-atomic-loop": ("slm", "bmg", "error: deadlock"),
    "fused-saturation": ("sum", "bmg", WRONG),
    "gathered-operand": ("dp4a", "pvc", WRONG),
    "generic-local-pointer": ("integer", "pvc", NO_BUILD),
    "ieee-root": ("all_ranges", "dg2", NO_BUILD),
    "load-inside-access": ("after_unrolling", "bmg", WRONG),
    "local-copy-alignment": ("ints", "bmg", "error: misaligned"),
    "long-shift": ("plain_and_saturated", "dg2", NO_BUILD),
    "mask-offset": ("two_floats", "pvc", WRONG),
    "masked-bfloat": ("merge", "bmg", WRONG),
    "scattered-lane": ("own", "bmg", NO_BUILD),
    "wide-private-access": ("zeroed_bytes", "bmg", WRONG),
    "wide-column": ("doubles", "bmg", NO_BUILD),
    "narrow-counter": ("two_bits", "bmg", NO_BUILD),
    "padded-comparison": ("floats", "bmg", "it crashed with SIGSEGV"),
    "phi-copy-order": ("floats", "dg2", WRONG),
    "region-across-rows": ("of_a_tile", "bmg", WRONG),
    "result-in-place": ("longs", "pvc", WRONG),
    "saturated-difference": ("dwords", "dg2", WRONG),
    "select-into-region": ("halves", "bmg", WRONG),
    "signed-operand": ("minimum", "bmg", WRONG),
    "split-carry": ("seven", "pvc", WRONG),
    "subtracted-offset": ("accessor", "bmg", WRONG),
    "two-lane-split": ("variable_offset", "bmg", WRONG),
    "unreserved-local-accessor": ("only_cast", "bmg", "INVALID_KERNEL_ARGUMENT_SIZE"),
    "variable-descriptor": ("later_lanes", "dg2", "it crashed with SIGSEGV"),
    "widened-abs": ("lowest", "dg2", WRONG),
}
INVOKED_DEFECTS = {
    "invoked-division": ("beside_a_zero", "dg2", WRONG),
    "invoked-stack": ("rows", "bmg", "error: (not-usm|out-of-bounds)"),
    "masked-comparison": ("thirty_two", "dg2", WRONG),
    "masked-raw-send": ("store", "dg2", WRONG),
    "returned-parts": ("longs", "lnl", WRONG),
}
EVERY_DEFECT = DEFECTS | INVOKED_DEFECTS


def program(*options, optimization=("-O2",), source=SOURCE):
    flags = *optimization, *FLAGS, *INVOKING * (source == INVOKED)
    return link(compile_object(source, *flags), *flags, *options, driver="esimd-c++").executable


def run_case(executable, case, device, *options):
    return run(command("esimd-run"), *options, f"--device={device}", executable, case, status=None)


def failures(executable, device, cases, *options):
    suited = (case for case in cases if device != "dg2" or not case.endswith(("doubles", "sixteen_columns")))
    outcomes = {case: run_case(executable, case, device, *options) for case in suited}
    printed = {case: done.stdout + without_summary(done.stderr) for case, done in outcomes.items()}
    return {case: text for case, text in printed.items() if text != "PASS\n" or outcomes[case].returncode}


def witness(name):
    return f"{name.replace('-', '_')}__{EVERY_DEFECT[name][0]}"


def test_every_workaround_has_a_case_and_a_section():
    assert sorted(EVERY_DEFECT) == sorted(WORKAROUNDS)
    assert set(map(witness, DEFECTS)) <= set(CASES)
    page = (ROOT / "docs/back-end-defects.md").read_text()
    assert sorted(re.findall(r"^### (.*)", page, re.MULTILINE)) == sorted(WORKAROUNDS)


@pytest.mark.parametrize("name", EVERY_DEFECT)
def test_the_back_end_still_needs_it(name):
    """If a new ocloc fails this test, the workaround can go."""
    _, device, symptom = EVERY_DEFECT[name]
    source = SOURCE if name in DEFECTS else INVOKED
    options = "--binary", *["--check"] * symptom.startswith("error")
    assert failures(program(source=source), device, [witness(name)], *options) == {}
    without = program(f"--esimd-no-workaround={name}", source=source)
    done = run_case(without, witness(name), device, *options)
    assert done.returncode != 0
    assert re.search(symptom, done.stdout + done.stderr, re.DOTALL)


@pytest.mark.parametrize("device", ["dg2", "pvc", "bmg"])
def test_every_case_is_right(device):
    assert failures(program(), device, CASES, "--binary") == {}


def test_a_volatile_load_before_a_call_does_not_hang_the_back_end():
    assert failures(program(source=INVOKED), "dg2", ["load_inside_access__before_a_call"], "--binary") == {}


def test_comparisons_of_any_length_are_right_in_an_invoked_function():
    cases = [
        f"masked_comparison__{name}"
        for name in ("longs", "ints", "odd_floats", "loaded_16", "loaded_24", "strided")
    ]
    assert failures(program(source=INVOKED), "dg2", cases, "--binary") == {}


def test_a_sub_group_that_would_call_twice_is_refused():
    wide = program(optimization=("-O2", "-DTOO_WIDE"), source=INVOKED)
    assert "use invoke_simd in sub-groups of at most 16" in run_case(wide, "too_wide", "dg2").stderr
    assert run_case(wide, "too_wide", "pvc").returncode == 0
    with pytest.raises(AssertionError, match="in sub-groups of at most 16"):
        program("--esimd-device=dg2", optimization=("-O2", "-DTOO_WIDE"), source=INVOKED)


def test_they_hold_in_unoptimized_code():
    unoptimized = program(optimization=("-O0", "-g"))
    for name, (_, device, _) in DEFECTS.items():
        assert failures(unoptimized, device, [witness(name)], "--binary") == {}


def test_the_checks_see_no_workaround():
    assert failures(program(), "pvc", map(witness, DEFECTS), "--check=memory,races") == {}
