"""A crash is blamed on a kernel only if it is the kernel's, and no failure is worded as a success."""

import os
import shutil
import signal

import pytest

from cpu.running import ONE_IMAGE, Cases, esimd_run
from esimd_lower._tools import cache

pytestmark = pytest.mark.slow

CRASHES = Cases("crashes", ("-O2", "-fsycl-device-code-split=per_kernel"))


@pytest.mark.parametrize(
    ("case", "kernel", "name"),
    [
        ("wild_store", "Wild", "SIGSEGV"),
        ("beyond_a_file", "Wild", "SIGBUS"),
        ("stack_overflow", "Deep", "SIGSEGV"),
        ("ordinary", "Ordinary", "SIGSEGV"),
        ("in_a_library", "Copying", "SIGSEGV"),
        ("in_a_graph", "Wild", "SIGSEGV"),
    ],
)
def test_crashed_kernel_is_named(case, kernel, name):
    report = esimd_run(CRASHES.executable(), case, status=1).stderr
    assert f"::{kernel}': it crashed with {name}" in report
    assert "--check" in report
    assert "Harmless" not in report and "Waiting" not in report


def test_long_name_is_shortened_as_in_findings():
    report = esimd_run(CRASHES.executable(), "unnamed", status=1).stderr
    assert "in kernel 'unnamed::lambda': it crashed" in report


def test_check_is_not_suggested_to_one_who_used_it():
    report = esimd_run("--check", CRASHES.executable(), "unchecked", status=1).stderr
    assert "it crashed" in report and "--check" not in report


@pytest.mark.parametrize("case", ["host_afterwards", "host_meanwhile", "host_calls_null", "host_raises"])
def test_crash_of_the_host_is_not_blamed_on_a_kernel(case):
    assert esimd_run(CRASHES.executable(), case, status=-signal.SIGSEGV).stderr == ""


def test_program_keeps_its_own_handler():
    esimd_run(CRASHES.executable(), "own_handler", status=42)


@pytest.mark.parametrize(
    ("program", "case", "cause"),
    [(ONE_IMAGE, "raw_send", "a raw send"), (CRASHES, "undefined", "defined_nowhere")],
)
def test_refusal_is_not_called_a_success(program, case, cause):
    report = esimd_run(program.executable(), case, status=1).stderr
    assert cause in report and "sycl::_V1::exception" in report
    assert "SUCCESS" not in report


@pytest.mark.parametrize("case", ["wild_store", "linked"])
def test_failed_build_is_not_called_a_success(case, tmp_path):
    (tmp_path / "llvmlite").mkdir()
    for name in ("__init__", "_version"):
        (tmp_path / f"llvmlite/{name}.py").write_text("import os; os._exit(1)")
    (tmp_path / "cache/esimd-lower").mkdir(parents=True)
    esimd_run("true")
    shutil.copytree(cache.folder("layer"), tmp_path / "cache/esimd-lower/layer")
    broken = os.environ | {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    report = esimd_run(CRASHES.executable(), case, env=broken, status=1).stderr
    assert "did not finish" in report and "sycl::_V1::exception" in report
    assert "SUCCESS" not in report
