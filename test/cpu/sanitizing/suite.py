"""What `scripts/sanitize` runs. It is too slow to be among the other tests."""

import re
import shutil

import pytest

from checks.host_programs import interpreter, right_program, write_scripts
from checks.programs import OPTIMISED
from cpu.running import FEATURES
from cpu.sanitizing.layer import SanitizedLayer
from esimd_lower._native import library
from esimd_lower._native.abi import Check, Mode

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["tsan", "asan"])
def layer(request, tmp_path_factory):
    return SanitizedLayer(request.param, tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize("check", [Check.NOTHING, Check.named("all")], ids=lambda check: check.name)
@pytest.mark.parametrize("case", ["threads", "spinning", "local_accessors", "compile_and_link", "graph"])
def test_program(layer, case, check):
    assert layer.run_program(FEATURES.executable(), case, check=check, status=0).stdout == "PASS\n"


def test_every_kind_of_finding(layer):
    layer.run_program(OPTIMISED.executable(), "faulty", check=Check.named("all"), status=0)


@pytest.mark.parametrize("mode", [Mode.BINARY, Mode.COMPARE], ids=lambda mode: mode.name)
def test_machine_code(layer, mode):
    done = layer.run_program(
        FEATURES.executable(), "local_accessors", check=Check.MEMORY, status=0, mode=mode
    )
    assert done.stdout == "PASS\n"


def test_host_programs(layer, tmp_path):
    scripts = write_scripts(list(map(right_program, range(10))), tmp_path)
    assert (
        layer.run_program(interpreter(), *scripts, check=Check.named("all"), status=0).stdout == "PASS\n" * 10
    )


@pytest.mark.parametrize(
    "file", ["cpu/test_launch", "cpu/test_python_threads", "cpu/test_faults", "checks/test_random_races"]
)
def test_from_python(layer, file):
    layer.run_tests(f"test/{file}.py")


@pytest.mark.parametrize(
    ("file", "tests", "instead"),
    [
        ("base/findings.c", "cpu/test_faults", ";"),
        # Each thread passes only once, so it lingers there until the others have come.
        ("opencl/embedding.c", "cpu/test_python_threads", "{ int usleep(unsigned); usleep(500000); }"),
    ],
)
def test_race_is_seen_once_a_lock_is_taken_out(tmp_path, file, tests, instead):
    """Among the threads that run a kernel, and among Python's."""
    source = shutil.copytree(library.ROOT, tmp_path / "copy") / file
    source.write_text(re.sub(r"\bHOLD\(.*?\);", instead, source.read_text()))
    with pytest.raises(AssertionError, match=f"SUMMARY: ThreadSanitizer: data race .*{source.name}"):
        SanitizedLayer("tsan", tmp_path, tmp_path / "copy").run_tests(f"test/{tests}.py")
