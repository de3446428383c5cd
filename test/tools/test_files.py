"""A write that fails leaves the old file, and nothing else."""

import os
import resource
import sys

import pytest

from esimd_lower._tools.files import write_atomically
from support.building import run

SAVE = """
import pathlib, sys
from esimd_lower._driver.saved import Kernel, save_kernels
save_kernels(pathlib.Path(), [Kernel("k", "k", "; padding\\n" * int(sys.argv[1]))], complete=True)
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_full_disk_leaves_saved_kernels_as_they_were(tmp_path):
    run(sys.executable, "-B", "-c", SAVE, 1, cwd=tmp_path)
    before = contents(tmp_path)

    def allow_small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = run(
        sys.executable, "-B", "-c", SAVE, 999, cwd=tmp_path, status=1, preexec_fn=allow_small_files_only
    )
    assert ".ll: error: cannot write it: File too large" in done.stderr
    assert contents(tmp_path) == before


def test_an_interruption_leaves_the_old_content(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "out").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "out", b"new")
    assert contents(tmp_path) == {"out": b"old"}
