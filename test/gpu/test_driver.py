"""Intel's real GPU driver as the judge. It builds, binds and launches, but no kernel executes."""

import json
import os
import sys
from pathlib import Path

import pytest

from esimd_lower import LoweringError, lower
from esimd_lower._cpu.extensions import FOR_SYCL
from esimd_lower._genx.devices import device_named
from esimd_lower._tools import toolchain
from esimd_lower._tools.gpu_driver import FAMILIES, on_driver
from support.building import CORPUS, build_program, command, run

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
SURFACE_MODE = "-fno-sycl-esimd-force-stateless-mem"


def run_on(family, *words, interface="opencl", status=0):
    line, environment = on_driver(words, family, interface)
    for_invoke_simd = {"IGC_VCSaveStackCallLinkage": "1", "IGC_VCDirectCallsOnly": "1"}
    environment |= for_invoke_simd
    done = run(*line, env=environment, status=None, timeout=120)
    if done.returncode < 0:  # the driver's compiler, like ocloc, can crash as it exits
        done = run(*line, env=environment, status=None, timeout=120)
    assert status in (None, done.returncode), done.stderr
    return done


def has_features_of(program, family):
    try:
        lower(program.device_ir(), device=family)
    except LoweringError as error:
        assert device_named(family).name in error.message
        return False
    return True


@pytest.mark.parametrize("program", CORPUS.values(), ids=str)
def test_the_corpus_builds_and_launches(program):
    """A rejection is an exception, which ends a program before it compares its results."""
    executable = program.link("esimd-c++").executable
    suited = [family for family in FAMILIES if has_features_of(program, family)]
    assert device_named(program.device).name in [device_named(family).name for family in suited]
    in_turn = suited[list(CORPUS.values()).index(program) % len(suited)]
    for family, interface in [*((family, "opencl") for family in suited), (in_turn, "level_zero")]:
        done = run_on(family, executable, interface=interface, status=None)
        assert (done.returncode, done.stdout.splitlines()[-1][:5]) == (1, "FAIL:"), (family, done.stderr)


def test_the_corpus_has_both_memory_modes():
    assert {SURFACE_MODE in program.flags for program in CORPUS.values()} == {False, True}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_cpu_answers_and_rejects_as_the_driver_does(family):
    executable, device = build_program(HERE / "asking.cpp", driver="esimd-c++"), device_named(family)
    limits = {
        "normal": device.esimd_group_sizes[0],
        "large": device.esimd_group_sizes[1],
        "ordinary": device.ordinary_group_size,
        "slm": device.slm_bytes,
    }
    launches = [
        word for how, most in limits.items() for size in (most, most + 1) for word in (str(size), how)
    ]
    for arguments in ([], launches):
        ours = run(command("esimd-run"), f"--device={family}", executable, *arguments).stdout
        # The driver states a size that it then rejects, which makes SYCL's own reductions fail there.
        assert ours == run_on(family, executable, *arguments).stdout.replace("group 2048", "group 1024")
    assert [line.split()[2] for line in ours.splitlines()] == ["accepted", "rejected"] * len(limits)


OWN_ANSWERS = {
    "without hardware, the driver makes these up; ours are a product's": "1002 100c 1010 101e 101f 1020 1040 "
    "1054 106a 4250 4251 4253 4254",
    "a group size that the driver states and then rejects": "1004 1005",
    "the CPU says who it is": "102b 1031 106b 106d 1072",
    "the CPU runtime's timer, languages and atomics": "1025 105b 1061 1066 106f 1076",
    "the extensions, which are compared as a set": "1030 1060",
    "video, and queue families, which the CPU lacks": "410b 410c 410d 417e 417f 418b 4208",
}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_question_gets_the_drivers_answer(family):
    asking = sys.executable, HERE / "questions.py", toolchain.dpcpp_root() / "lib/libOpenCL.so.1"
    theirs = json.loads(run_on(family, *asking).stdout)
    ours = json.loads(run(command("esimd-run"), f"--device={family}", *asking).stdout)
    differing = {question for question in theirs | ours if theirs.get(question) != ours.get(question)}
    assert len(theirs) > 130 and differing - set(" ".join(OWN_ANSWERS.values()).split()) == set()
    listed = [set(bytes.fromhex(side["1030"]).decode().split()) for side in (theirs, ours)]
    assert listed[0] | set(FOR_SYCL) == listed[1]
    units, slices, sub_slices, each = (
        int.from_bytes(bytes.fromhex(ours[key]), "little") for key in ("1002", "4252", "4253", "4254")
    )
    assert units == slices * sub_slices * each == device_named(family).eus


def test_limits_on_allocations_and_parameters_are_enforced():
    executable = build_program(HERE / "limits.cpp", "-fsycl-device-code-split=per_kernel", driver="esimd-c++")
    theirs = run_on("dg2", executable).stdout
    assert run(command("esimd-run"), "--device=dg2", executable).stdout == theirs
    assert theirs == "allocation rejected\n1024 bytes accepted\n3072 bytes rejected\n"


@pytest.mark.parametrize(
    ("selector", "finds", "note"),
    [("*:gpu", True, ""), ("level_zero:gpu", True, "no Level Zero, only OpenCL"), ("!*:gpu", False, "")],
)
def test_the_users_selector_holds(selector, finds, note):
    executable = build_program(HERE / "asking.cpp", driver="esimd-c++")
    environment = os.environ | {"ONEAPI_DEVICE_SELECTOR": selector}
    done = run(command("esimd-run"), executable, env=environment, status=None)
    assert (done.returncode == 0) == finds and note in done.stderr
    assert ("ONEAPI_DEVICE_SELECTOR is now" in done.stderr) == bool(note)


@pytest.mark.parametrize("device", ["tgllp", "dg2", "pvc", "bmg", "ptl", "nvl-p", "cri"])
def test_an_ordinary_kernel_gets_what_the_device_states(device):
    executable = build_program(HERE / "asking.cpp", driver="esimd-c++")
    done = run(command("esimd-run"), f"--device={device}", executable, "3001", "stated")
    assert done.stdout == "3001 stated: sum 3002 accepted\n"


@pytest.mark.parametrize("flags", [[], [SURFACE_MODE]], ids=["pointers", "surfaces"])
def test_esimd_runtime_launches_and_the_driver_can_say_no(flags):
    script = "-W", "ignore", HERE / "launching.py", HERE / "kernels.cpp", *flags
    assert run_on("dg2", sys.executable, *script).stdout.splitlines() == [
        "Intel(R) OpenCL Graphics",
        "Scale 128 accepted",
        "Scale 256 INVALID_WORK_GROUP_SIZE",
        "Roomy 64 accepted",
        "Roomy 128 INVALID_WORK_GROUP_SIZE",
        "Ordinary 256 accepted",
        "a buffer as buffer_t accepted",
        "a buffer as image2d_t rejected",
    ]
