"""Translations are kept on disk, where the server finds them without LLVM."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cpu.running import FEATURES, esimd_run
from esimd_lower._tools import cache
from support.building import run

pytestmark = pytest.mark.slow


@pytest.fixture
def environment(tmp_path):
    """An empty cache, but for the compiled layer."""
    esimd_run("true")
    shutil.copytree(cache.folder("layer"), tmp_path / "a cache/esimd-lower/layer")
    return os.environ | {"XDG_CACHE_HOME": str(tmp_path / "a cache")}


def entries(environment):
    folder = f"{environment['XDG_CACHE_HOME']}/esimd-lower/translations"
    return sorted(entry.path for entry in os.scandir(folder))


def loads_llvm(environment):
    done = esimd_run(FEATURES.executable(), "ids", env=environment | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout == "PASS\n"
    return "llvmlite.binding" in done.stderr.split()


def test_second_run_loads_no_llvm(environment):
    assert [loads_llvm(environment) for _ in range(2)] == [True, False]


def test_second_run_compiles_no_stub(environment, tmp_path):
    environment["CL_CONFIG_DUMP_ASM"] = "True"  # the runtime then writes a file for whatever it compiles
    for turn, compiled in (("first", 1), ("second", 0)):
        (tmp_path / turn).mkdir()
        assert (
            esimd_run(FEATURES.executable(), "ids", env=environment, cwd=tmp_path / turn).stdout == "PASS\n"
        )
        assert len(list((tmp_path / turn).glob("*.s"))) == compiled


def test_the_installer_leaves_nothing_to_compile_but_kernels(monkeypatch, tmp_path):
    program = FEATURES.executable()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    run(sys.executable, "-c", "from esimd_lower._commands.tasks import fill_cache; fill_cache()")
    monkeypatch.setenv("CL_CONFIG_DUMP_ASM", "True")
    monkeypatch.setenv("ICXCFG", str(tmp_path / "missing.cfg"))  # with which icx fails
    assert esimd_run(program, "ids", cwd=tmp_path).stdout == "PASS\n"
    assert not list(tmp_path.glob("*.s"))


def test_watching_the_passes_bypasses_it(environment):
    for _ in range(2):
        options = "--time-passes", "--print-after=lower-memory"
        report = esimd_run(*options, FEATURES.executable(), "ids", env=environment).stderr
        assert "*** IR Dump After lower-memory ***" in report and "%  generate-code" in report


def test_damaged_entries_are_rebuilt(environment):
    esimd_run(FEATURES.executable(), "ids", env=environment)
    for damage in (lambda data: data[:40], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]):
        for entry in entries(environment):
            with open(entry, "r+b") as file:
                damaged = damage(file.read())
                file.seek(0)
                file.truncate(file.write(damaged))
        assert esimd_run(FEATURES.executable(), "ids", env=environment).stdout == "PASS\n"
        assert not loads_llvm(environment)


def test_processes_and_threads_fill_it_at_once(environment):
    program = FEATURES.executable()
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: esimd_run(program, "threads", env=environment), range(3)))
    assert [done.stdout for done in runs] == ["PASS\n"] * 3
    assert not [entry for entry in entries(environment) if entry.endswith(".tmp")]


def test_runs_without_a_usable_cache(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "file")}
    assert esimd_run(FEATURES.executable(), "ids", env=environment).stdout == "PASS\n"
