"""What kernels and their hosts rely on, each from real C++ that checks its own result."""

import os

import pytest

from cpu.running import FEATURES, ONE_IMAGE, SURFACES, esimd_run
from support.building import without_summary

pytestmark = pytest.mark.slow

PRINTING = ("device", "print")


@pytest.mark.parametrize("case", [name for name in FEATURES.names() if name not in PRINTING])
def test_feature(case):
    done = esimd_run(FEATURES.executable(), case)
    assert (done.stdout, done.stderr) == ("PASS\n", "")


@pytest.mark.parametrize("case", ["private_globals", "specialization_constants", "function_pointers"])
def test_feature_as_this_project_lowers_it(case):
    assert esimd_run(FEATURES.executable(driver="esimd-c++"), case).stdout == "PASS\n"


@pytest.mark.parametrize("case", ["spinning", "long_vectors", "barriers_in_branches", "function_pointers"])
def test_rewritten_control_flow_is_clean_under_the_checks(case):
    done = esimd_run("--check=races", FEATURES.executable(), case)
    assert (done.stdout, without_summary(done.stderr)) == ("PASS\n", "")


def test_printf():
    assert esimd_run(FEATURES.executable(), "print").stdout == "printed 7 1.50 text 1099511627776\nPASS\n"


@pytest.mark.parametrize("device", [None, "tgllp", "dg2", "pvc", "bmg"])
def test_device_answers_as_the_chosen_gpu(device):
    done = esimd_run(*[f"--device={device}"] * bool(device), FEATURES.executable(), "device")
    architecture, name, verdict = done.stdout.splitlines()
    assert architecture == f"architecture {device or 'dg2'}"
    assert name.startswith(f"name CPU standing in for {device or 'dg2'} (")
    assert verdict == "PASS"


def test_needs_no_environment_and_overrides_a_choice_of_gpu():
    dropped = ("LD_LIBRARY_PATH", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES")
    environment = {key: value for key, value in os.environ.items() if key not in dropped}
    environment["ONEAPI_DEVICE_SELECTOR"] = "level_zero:gpu"
    assert esimd_run(FEATURES.executable(), "ids", env=environment).stdout == "PASS\n"


@pytest.mark.parametrize("case", ["device_global", "doubles", "large_local_accessor"])
def test_kernel_runs_beside_refused_ones_in_its_image(case):
    done = esimd_run(ONE_IMAGE.executable(), case)
    assert (done.stdout, done.stderr) == ("PASS\n", "")


@pytest.mark.parametrize("case", SURFACES.names())
def test_surfaces_in_a_program_compiled_ahead_of_time(case):
    assert esimd_run(SURFACES.executable(), case).stdout == "PASS\n"


def test_a_rounded_range_has_no_finding_on_its_surfaces():
    assert esimd_run("--check=all", SURFACES.executable(), "rounded_range").stdout == "PASS\n"
