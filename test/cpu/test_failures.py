"""Refusals, failed assertions and stuck barriers name their kernel and line, and fail the run."""

import signal

import pytest

from cpu.running import ONE_IMAGE, SURFACES, esimd_run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("case", "kernel", "feature"),
    [
        ("inline_assembly", "Assembly", "inline assembly: add (M1, 16) $0 $1 $1"),
        ("raw_send", "RawSend", "a raw send with descriptor 0x0207c000: type 0x1f is unknown"),
    ],
)
def test_refusal(case, kernel, feature):
    done = esimd_run(ONE_IMAGE.executable(), case, status=1)
    assert f"::{kernel}' at {ONE_IMAGE.line_of(case)}: the CPU cannot run {feature}" in ONE_IMAGE.shorten(
        done.stderr
    )
    assert done.stdout == ""


def test_program_may_catch_a_refusal_and_go_on():
    done = esimd_run(ONE_IMAGE.executable(), "caught_refusal")
    assert done.stdout == "PASS\n"
    assert "the CPU cannot run a raw send" in done.stderr


def test_failed_assertion_ends_the_program():
    done = esimd_run(ONE_IMAGE.executable(), "assertion", status=1)
    assert done.stdout == "before\n"
    assert f"{ONE_IMAGE.line_of('assertion')}: error: assertion: " in done.stderr
    assert r'`id != 3 && "a \"quoted\" reason"` failed' in done.stderr
    assert "::Asserting', work-item 3 " in done.stderr


@pytest.mark.parametrize(
    ("case", "report"),
    [
        (
            "divergence",
            "barrier-divergence: waits at a barrier that only 3 of the group's 4 work-items reach",
        ),
        ("deadlock", "deadlock: waits at named barrier 1, which only 1 of 2 producers and 1 of 2 consumers"),
    ],
)
def test_stuck_barrier_is_reported_rather_than_hung(case, report):
    done = esimd_run(ONE_IMAGE.executable(), case, status=1)
    assert f"{ONE_IMAGE.line_of(case)}: error: {report}" in done.stderr
    assert done.stdout == ""


def test_stated_device_refuses_what_it_lacks():
    """SYCL itself turns down the image, as it does on that GPU."""
    done = esimd_run("--device=dg2", ONE_IMAGE.executable(), "doubles", status=-signal.SIGABRT)
    assert "Required aspect fp64 is not supported" in done.stderr


def test_stated_device_limits_local_accessors():
    done = esimd_run("--device=mtl", ONE_IMAGE.executable(), "large_local_accessor", status=1)
    assert "::Large': 100000 bytes of SLM are asked for, and the limit is 65536" in done.stderr


def test_gpu_code_without_its_spirv_runs_as_it_is(tmp_path):
    spirv_section, plain_section = (0xFF000009).to_bytes(4, "little"), (1).to_bytes(4, "little")
    content = SURFACES.executable().read_bytes()
    # ocloc keeps its SPIR-V input even with -exclude_ir. A section's type is followed by its empty flags.
    (tmp_path / "stripped").write_bytes(content.replace(spirv_section + bytes(16), plain_section + bytes(16)))
    (tmp_path / "stripped").chmod(0o755)
    assert esimd_run(tmp_path / "stripped", "sub_buffer").stdout == "PASS\n"


def test_gpu_code_for_another_device_is_explained():
    done = esimd_run("--device=pvc", SURFACES.executable(), "sub_buffer", status=1)
    assert "holds only ahead-of-time GPU code" in done.stderr
    assert "note: pass --device=dg2" in done.stderr


def test_fault_in_the_layer_fails_the_run_even_if_a_script_hides_the_status():
    script = 'trap "" XFSZ; ulimit -f 0; "$0" assertion; echo "status $?"'
    done = esimd_run("sh", "-c", script, ONE_IMAGE.executable(), status=1)
    assert done.stdout == "before\nstatus 1\n"
    assert "esimd-run: error: cannot store this finding" in done.stderr
