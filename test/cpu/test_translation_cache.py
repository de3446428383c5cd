"""Translations are kept on disk, where the layer finds them without Python."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from cpu.running import FEATURES, esimd_run
from esimd_lower._cpu.seed import install_seed
from esimd_lower._tools import cache, toolchain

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


def run_without_python(environment, status=0):
    program = ["env", "ESIMD_RUN_PYTHON=/bin/false", FEATURES.executable(), "ids"]
    return esimd_run(*program, env=environment, status=status)


def test_second_run_starts_no_python(environment):
    assert (
        "the translator of ESIMD kernels did not finish" in run_without_python(environment, status=1).stderr
    )
    esimd_run(FEATURES.executable(), "ids", env=environment)
    assert run_without_python(environment).stdout == "PASS\n"


def test_second_run_compiles_no_stub(environment, tmp_path):
    environment["CL_CONFIG_DUMP_ASM"] = "True"  # the runtime then writes a file for whatever it compiles
    for run, compiled in (("first", 1), ("second", 0)):
        (tmp_path / run).mkdir()
        assert esimd_run(FEATURES.executable(), "ids", env=environment, cwd=tmp_path / run).stdout == "PASS\n"
        assert len(list((tmp_path / run).glob("*.s"))) == compiled


def test_an_empty_cache_starts_from_what_the_installer_built(monkeypatch, tmp_path):
    program = FEATURES.executable()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{toolchain.icpx().parent}")
    monkeypatch.setenv("ESIMD_TOOLCHAIN", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    install_seed()
    monkeypatch.setenv("CL_CONFIG_DUMP_ASM", "True")
    monkeypatch.setenv("ICXCFG", str(tmp_path / "missing.cfg"))  # with which icx fails
    assert esimd_run(program, "ids", cwd=tmp_path).stdout == "PASS\n"
    assert not list(tmp_path.glob("*.s"))


def test_a_translator_stands_by_for_a_new_program_only(environment):
    def pythons_and_translators():
        imports = esimd_run(FEATURES.executable(), "ids", env=environment).stderr.split()
        return imports.count("site"), imports.count("llvmlite.binding")

    environment["PYTHONPROFILEIMPORTTIME"] = "1"
    assert pythons_and_translators() == (1, 1)
    assert pythons_and_translators() == (1, 0)
    shutil.rmtree(f"{environment['XDG_CACHE_HOME']}/esimd-lower/translations")
    assert pythons_and_translators() == (2, 1)


def test_watching_the_passes_bypasses_it(environment):
    for _ in range(2):
        options = "--time-passes", "--print-after=lower-memory"
        report = esimd_run(*options, FEATURES.executable(), "ids", env=environment).stderr
        assert "*** IR Dump After lower-memory ***" in report and "%  generate-code" in report


def test_damaged_entries_are_rebuilt(environment):
    esimd_run(FEATURES.executable(), "ids", env=environment)
    for damage in (lambda data: data[:40], lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]):
        for entry in entries(environment):
            with open(entry, "r+b") as file:
                damaged = damage(file.read())
                file.seek(0)
                file.truncate(file.write(damaged))
        assert esimd_run(FEATURES.executable(), "ids", env=environment).stdout == "PASS\n"
        assert run_without_python(environment).stdout == "PASS\n"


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
