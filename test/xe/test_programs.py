"""Whole programs as machine code."""

import json
import re

import pytest

from cpu.running import FEATURES, MIXED, ONE_IMAGE, SURFACES, esimd_run
from esimd_lower import LoweringError, lower
from support.building import CORPUS, without_summary
from xe.programs import KERNELS, VARIABLES

pytestmark = pytest.mark.slow

MAIN_DEVICES, OTHER_DEVICES = ("dg2", "pvc", "bmg"), ("mtl", "arl-h", "lnl", "ptl")


def suits(program, device):
    try:
        lower(program.device_ir(), device=device)
    except LoweringError:
        return False
    return True


def as_binary(program, case, *options, device="bmg", **expected):
    executable = program.executable("esimd-c++")
    return esimd_run("--binary", f"--device={device}", *options, executable, case, **expected)


@pytest.mark.parametrize("name", CORPUS)
def test_the_corpus_passes_and_compares_clean(name):
    program, turn = CORPUS[name], list(CORPUS).index(name)
    executable = program.link("esimd-c++").executable
    devices = [item for item in (*MAIN_DEVICES, OTHER_DEVICES[turn % 4]) if suits(program, item)]
    for device in devices:
        done = esimd_run("--binary", f"--device={device}", executable)
        assert (done.stdout, done.stderr) == ("PASS\n", ""), device
    done = esimd_run("--compare", f"--device={devices[turn % len(devices)]}", executable)
    assert (done.stdout, "error" in done.stderr, "compared" in done.stderr) == ("PASS\n", False, True)


@pytest.mark.parametrize("device", MAIN_DEVICES)
@pytest.mark.parametrize("case", ["inline_visa", "spills", "private_memory", "calls"])
def test_what_only_machine_code_has(case, device):
    done = as_binary(KERNELS, case, "--check", device=device)
    assert (done.stdout, without_summary(done.stderr)) == ("PASS\n", "")


@pytest.mark.parametrize("case", ["specialization_constants", "spinning", "ids", "compile_and_link", "graph"])
def test_features_of_sycl(case):
    assert as_binary(FEATURES, case).stdout == "PASS\n"


@pytest.mark.parametrize("device", ["mtl", "bmg"])
@pytest.mark.parametrize("case", MIXED.names())
def test_ordinary_kernels(case, device):
    assert esimd_run("--binary", f"--device={device}", MIXED.executable(), case).stdout == "PASS\n"


@pytest.mark.parametrize("device", MAIN_DEVICES)
def test_constants_and_variables_of_the_program(device):
    done = as_binary(VARIABLES, "program_data", "--check", device=device)
    assert (done.stdout, without_summary(done.stderr)) == ("PASS\n", "")


@pytest.mark.parametrize("case", SURFACES.names())
def test_a_binary_that_was_built_ahead_of_time(case):
    assert as_binary(SURFACES, case, device="dg2").stdout == "PASS\n"


def test_printf():
    assert as_binary(FEATURES, "print").stdout == "printed 7 1.50 text 1099511627776\nPASS\n"
    assert as_binary(KERNELS, "ordinary_print").stdout == "4 and text\nPASS\n"


def test_a_register_that_nothing_wrote_shows():
    assert as_binary(KERNELS, "unwritten_register").stdout == "cdcdcdcd\nPASS\n"


@pytest.mark.parametrize(
    ("program", "case", "words"),
    [
        (KERNELS, "overrun", "out-of-bounds: write of 64 bytes"),
        (KERNELS, "misaligned", "misaligned: .* it needs 8-byte alignment"),  # the IR's message needs 4
        (KERNELS, "race", "data-race"),
        (KERNELS, "ordinary_assertion", "assertion: .*== 1` failed"),
        # The back end damages the debug information of an image with several kernels.
        (ONE_IMAGE, "assertion", "assertion: assertion `id != 3"),
        (ONE_IMAGE, "divergence", "barrier-divergence"),
        (ONE_IMAGE, "deadlock", "deadlock"),
    ],
)
def test_a_finding_names_its_line(program, case, words):
    done = as_binary(program, case, "--check=races", device="pvc", status=1)
    assert re.search(f"{program.line_of(case)}: error: {words}", done.stderr)


def test_the_summary_leaves_out_the_checks_that_cannot_be_made():
    assert "as machine code (memory, races)" in as_binary(KERNELS, "counted", "--check=all").stderr


def test_an_older_device_is_refused_by_name():
    assert re.search("error: .*tgllp", as_binary(KERNELS, "counted", device="tgllp", status=None).stderr)


def test_the_profile_counts_instructions_and_messages(tmp_path):
    as_binary(KERNELS, "counted", f"--profile={tmp_path / 'profile.json'}")
    rows = json.loads((tmp_path / "profile.json").read_text())["lines"]
    (store,) = (row for row in rows if KERNELS.line_of("counted").endswith(f":{row['line']}"))
    assert store["messages"] == store["executions"] == 3 * 5
    assert store["instructions"] % 3 == 0
    assert sum(row["instructions"] for row in rows) > store["instructions"] > store["messages"]
