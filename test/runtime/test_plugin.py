"""The pytest plugin, in a project of its own."""

import re
import sys
from pathlib import Path

import pytest

from checks.programs import OPTIMISED
from support.building import run

TESTS = f"""
import subprocess, sys, numpy, pytest, esimd_runtime

def fill(items, step, **options):
    program = esimd_runtime.build({str(Path(__file__).parent / "Inputs/faulty.cpp")!r}, **options)
    program["Fill"].launch(items, data=numpy.zeros(64, "i4"), step=step)

def test_right(): fill(4, 16)
def test_overrun(): fill(5, 16)
def test_same_bytes(): fill(2, 0)

@pytest.mark.esimd_finding("out-of-bounds")
def test_expected(): fill(5, 16)

@pytest.mark.esimd_finding("out-of-bounds")
def test_expected_in_vain(): fill(4, 16)

def test_own_check():
    with pytest.raises(esimd_runtime.KernelError):
        fill(5, 16, check=True)
"""


def outcomes(folder, *options, tests=TESTS):
    (folder / "tests").mkdir(exist_ok=True)
    (folder / "tests/test_it.py").write_text(tests)
    printed = run(sys.executable, "-m", "pytest", "-rA", *options, cwd=folder, status=None).stdout
    return dict(
        map(reversed, re.findall(r"^(PASSED|FAILED) \S+::test_(\w+)", printed, re.MULTILINE))
    ), printed


def failed(results):
    return {name for name, result in results.items() if result == "FAILED"}


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["-n2"]], ids=["alone", "xdist"])
def test_an_error_fails_its_own_test(tmp_path, options):
    results, printed = outcomes(tmp_path, "--esimd-check=races", *options)
    assert (len(results), failed(results)) == (6, {"overrun", "expected_in_vain"})
    assert re.search(r"faulty.cpp:8: error: out-of-bounds.*\n +8 \| block_store.*the store", printed)
    assert re.search(
        r"warnings summary(.*\n)+.*test_same_bytes\n.*faulty.cpp:8: .*warning: data-race", printed
    )
    assert "esimd: checked 1 kernel in 6 launches (memory, races)" in printed


@pytest.mark.slow
def test_suppressions_in_pyproject_and_a_path_after_the_option(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[[tool.esimd.suppress]]\nfile = "faulty.cpp"\nline = 8')
    results, printed = outcomes(tmp_path, "-k", "overrun", "--esimd-check", "tests")
    assert results == {"overrun": "PASSED"} and "findings suppressed: 1" in printed


@pytest.mark.slow
def test_without_the_option_nothing_is_checked(tmp_path):
    results, printed = outcomes(tmp_path)
    assert (len(results), failed(results)) == (4, set())
    assert "needs --esimd-check" in printed and "esimd: checked" not in printed


@pytest.mark.slow
def test_a_program_that_a_test_starts_is_checked_too(tmp_path):
    program = str(OPTIMISED.executable())
    tests = "import subprocess\n" + "".join(
        f"def test_{how}(): subprocess.run([{program!r}, '{how}', 'OneBadLane'], check=True)\n"
        for how in ("faulty", "fixed")
    )
    assert outcomes(tmp_path, "--esimd-check", tests=tests)[0] == {"faulty": "FAILED", "fixed": "PASSED"}


SKIPPED = "import pytest\n@pytest.mark.skip\ndef test_kernel(): ..."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "status"), [([], 1), (["-n1"], 1), (["--collect-only"], 0), (["--fixtures"], 0)]
)
def test_a_run_that_checked_nothing_fails(tmp_path, options, status):
    (tmp_path / "test_it.py").write_text(SKIPPED)
    done = run(sys.executable, "-m", "pytest", "--esimd-check=all", *options, cwd=tmp_path, status=status)
    assert ("no kernel that can be checked was launched" in done.stdout) == bool(status)
    assert ("tests skipped: 1" in done.stdout) == bool(status)


FILL = TESTS.partition("def test_")[0]


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["-n1"]], ids=["alone", "xdist"])
def test_an_error_outside_of_any_test_fails_the_run(tmp_path, options):
    (tmp_path / "test_it.py").write_text(f"{FILL}fill(5, 16)\ndef test_nothing(): ...")
    printed = run(sys.executable, "-m", "pytest", "--esimd-check", *options, cwd=tmp_path, status=1).stdout
    assert "error: out-of-bounds" in printed and "outside of any test" in printed and "1 passed" in printed


LATE = f"""{FILL}
def test_skipped(): fill(5, 16), pytest.skip()

@pytest.fixture(scope="module")
def child():
    script = {FILL!r} + "for line in sys.stdin: fill(int(line), 16, device='cpu'), print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, bufsize=0) as process:
        yield lambda items: (process.stdin.write(b"%d\\n" % items), process.stdout.readline())

def test_first(child): child(4)
def test_second(child): child(5)
def test_third(child): child(4)
def test_fourth(child): child(5)
"""


@pytest.mark.slow
def test_neither_a_skip_nor_a_lasting_child_loses_a_finding(tmp_path):
    results, printed = outcomes(tmp_path, "--esimd-check", tests=LATE)
    assert (len(results), failed(results)) == (5, {"skipped", "second", "fourth"}), printed
    assert "checked 1 kernel in 5 launches" in printed


def test_other_projects_load_nothing_of_ours(tmp_path):
    tests = "import sys\ndef test_alone(): assert not {'esimd_lower', 'numpy'} & set(sys.modules)"
    assert outcomes(tmp_path, "-p", "no:hypothesispytest", tests=tests)[0] == {"alone": "PASSED"}


def test_a_wrong_option_is_a_usage_error(tmp_path):
    done = run(sys.executable, "-m", "pytest", "--esimd-device=h100", cwd=tmp_path, status=4)
    assert "unknown device 'h100'" in done.stderr
