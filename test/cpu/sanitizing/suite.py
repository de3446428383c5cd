"""What `scripts/sanitize` runs. It is too slow to be among the other tests."""

import re
import shutil

import pytest

from checks.programs import OPTIMISED
from cpu.running import FEATURES
from cpu.sanitizing.layer import SanitizedLayer
from esimd_lower._native import library
from esimd_lower._native.abi import Check

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["tsan", "asan"])
def layer(request, tmp_path_factory):
    return SanitizedLayer(request.param, tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize("check", [Check.NOTHING, Check.named("races")], ids=lambda check: check.name)
@pytest.mark.parametrize("case", ["threads", "spinning", "local_accessors", "compile_and_link", "graph"])
def test_program(layer, case, check):
    assert layer.run_program(FEATURES.executable(), case, check=check, status=0).stdout == "PASS\n"


def test_every_kind_of_finding(layer):
    layer.run_program(OPTIMISED.executable(), "faulty", check=Check.named("races"), status=0)


@pytest.mark.parametrize(
    "file", ["cpu/test_launch", "cpu/test_python_threads", "cpu/test_faults", "checks/test_random_races"]
)
def test_from_python(layer, file):
    layer.run_tests(f"test/{file}.py")


@pytest.mark.parametrize(
    ("file", "tests", "instead"),
    [
        ("findings.c", "cpu/test_faults", ";"),
        # Each thread passes only once, so it lingers there until the others have come.
        ("embedding.c", "cpu/test_python_threads", "{ int usleep(unsigned); usleep(500000); }"),
    ],
)
def test_race_is_seen_once_a_lock_is_taken_out(monkeypatch, tmp_path, file, tests, instead):
    """Among the threads that run a kernel, and among Python's."""
    copies = [shutil.copytree(folder, tmp_path / folder.name) for folder in library._SOURCE_FOLDERS]
    monkeypatch.setattr(library, "_SOURCE_FOLDERS", copies)
    source = tmp_path / "layer" / file
    source.write_text(
        re.sub(r"\b(take_lock|drop_lock|pthread_mutex_(un)?lock)\(.*?\);", instead, source.read_text())
    )
    with pytest.raises(AssertionError, match=f"SUMMARY: ThreadSanitizer: data race .*{file}"):
        SanitizedLayer("tsan", tmp_path).run_tests(f"test/{tests}.py")
