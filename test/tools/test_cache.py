"""The cache is private, bounded, and survives damage."""

import os
import sys

import pytest

from esimd_lower._tools import cache, toolchain

MIB = 1 << 20


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("ESIMD_CACHE_MIB", raising=False)


def entries():
    return sorted(path.name for path in cache.root().glob("*/*"))


def store(name, size, used_at):
    cache.cached("kind", name, lambda: bytes(size))
    os.utime(cache.folder("kind") / name, (used_at, used_at))


def test_an_entry_is_built_once():
    assert cache.cached("kind", "entry", lambda: b"first") == b"first"
    assert cache.cached("kind", "entry", lambda: b"second") == b"first"


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"!"])
def test_a_damaged_entry_is_rebuilt(damage):
    cache.cached("kind", "entry", lambda: b"first")
    path = cache.folder("kind") / "entry"
    path.write_bytes(damage(path.read_bytes()))
    assert cache.cached("kind", "entry", lambda: b"second") == b"second"
    assert cache.cached("kind", "entry", lambda: b"third") == b"second"


def test_an_interrupted_build_leaves_no_entry():
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached("kind", "entry", interrupted)
    assert entries() == []


def test_a_cache_that_cannot_be_written_only_costs_time():
    cache.root().write_text("a file where the folder should be")
    assert cache.cached("kind", "entry", lambda: b"built") == b"built"


def test_a_cache_that_others_can_read_is_made_private():
    cache.root().mkdir()
    cache.root().chmod(0o777)
    cache.cached("kind", "entry", lambda: b"built")
    assert cache.root().stat().st_mode & 0o777 == 0o700


def test_the_cache_of_another_user_is_not_read(monkeypatch):
    cache.cached("kind", "entry", lambda: b"theirs")
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    assert cache.cached("kind", "entry", lambda: b"ours") == b"ours"


def test_growth_evicts_what_has_gone_unused_for_longest(monkeypatch):
    monkeypatch.setenv("ESIMD_CACHE_MIB", "1")
    for used_at, name in enumerate("abc"):
        store(name, MIB * 3 // 10, used_at)
    cache.cached("kind", "a", lambda: pytest.fail("evicted too early"))
    cache.cached("kind", "d", lambda: bytes(MIB * 3 // 10))
    assert entries() == ["a", "c", "d"]


def test_a_folder_is_evicted_whole(monkeypatch):
    old = cache.folder("kind") / "old"
    old.mkdir()
    for name in "xyz":
        (old / name).write_bytes(bytes(MIB // 4))
    os.utime(old, (0, 0))
    monkeypatch.setenv("ESIMD_CACHE_MIB", "1")
    cache.cached("kind", "new", lambda: bytes(MIB // 2))
    assert entries() == ["new"]


def test_clearing_removes_the_entries_and_nothing_else(tmp_path):
    (tmp_path / "other-program").write_text("kept")
    store("a", MIB, 0)
    assert cache.clear() == MIB + 32
    assert entries() == []
    assert cache.clear() == 0
    assert (tmp_path / "other-program").read_text() == "kept"


def test_the_packages_identity_follows_its_content_and_not_its_time_stamps(tmp_path, monkeypatch):
    identity = cache.source_identity.__wrapped__
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    module = tmp_path / "part/module.py"
    module.parent.mkdir()
    module.write_text("a = 1")
    whole, without_part = identity(), identity("part")
    os.utime(module, (1, 1))
    assert identity() == whole
    module.write_text("a = 2")
    os.utime(module, (1, 1))
    assert identity() != whole
    assert identity("part") == without_part


def test_the_packages_identity_follows_its_llvm(tmp_path, monkeypatch):
    before = cache.source_identity.__wrapped__()
    (tmp_path / "llvmlite").mkdir()
    for name in ("__init__.py", "_version.py"):
        (tmp_path / "llvmlite" / name).write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "llvmlite", raising=False)
    assert cache.source_identity.__wrapped__() != before


def test_the_back_ends_identity_follows_its_libraries(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    (tmp_path / "libigc.so.2").write_text("old")
    before = toolchain.back_end_identity()
    (tmp_path / "libigc.so.2").write_text("newer")
    assert toolchain.back_end_identity() != before
