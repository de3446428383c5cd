"""--esimd-kernels: a hand-edited kernel is linked in its place, and only it is rebuilt."""

import json

import numpy as np
import pytest

import esimd_runtime
from driver.helpers import INPUTS, SLIM, cxx, steps
from support.building import command, run
from support.images import embedded_images, embedded_kernels

pytestmark = pytest.mark.slow

SOURCE = INPUTS / "twenty.cpp"
FOLDER = "Zoë's kernels"


def build(folder, *flags, count=2, **options):
    flags = [*SLIM, f"-DCOUNT={count}", f"--esimd-kernels={FOLDER}", "--esimd-verbose", *flags]
    return cxx(*flags, SOURCE, "-o", "program", folder=folder, **options)


def saved(folder):
    index = json.loads((folder / "index.json").read_text())
    return {kernel["name"]: folder / kernel["file"] for kernel in index["kernels"]}


def edit(path, old, new, encoding="utf-8"):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new), encoding, newline="\r\n")


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def test_editing_one_of_twenty_rebuilds_only_that_one(tmp_path):
    names = sorted(f"Add<{n}>" for n in range(20))
    first = build(tmp_path, count=20)
    assert (
        steps(first, "lowering") == steps(first, "translating") == sorted(saved(tmp_path / FOLDER)) == names
    )
    images, entries = set(embedded_images(tmp_path / "program")), set(tmp_path.glob("cache/*/*/*"))

    path = saved(tmp_path / FOLDER)["Add<7>"]
    edit(path, "1.007000e+03", "4.200000e+01", "utf-16")
    before = stamps(tmp_path / FOLDER)
    second = build(tmp_path, count=20)

    assert steps(second, "lowering") == [f"{FOLDER}/{path.name}"]
    assert steps(second, "translating") == ["Add<7>"]
    assert f"{path.name}: note: linking this edited file in place of kernel 'Add<7>'" in second.stderr
    assert sorted(p.parent.name for p in set(tmp_path.glob("cache/*/*/*")) - entries) == [
        "images",
        "llvm-spirv",
    ]
    assert stamps(tmp_path / FOLDER) == before
    assert len(set(embedded_images(tmp_path / "program")) - images) == 1
    assert embedded_kernels(tmp_path / "program")["_ZTS3AddILi7EE"].mentions("4.200000e+01")


@pytest.mark.parametrize("debug", [[], ["-O2", "-g"]])
def test_a_saved_kernel_is_self_contained_and_relinks_unchanged(tmp_path, debug):
    build(tmp_path, *debug)
    path = saved(tmp_path / FOLDER)["Add<1>"]
    run(command("esimd-lower"), path, "--device=dg2", "-o", tmp_path / "kernel.bin")
    assert b".text._ZTS3AddILi1EE" in (tmp_path / "kernel.bin").read_bytes()
    path.write_text(path.read_text() + "; looked at\n")
    assert "warning" not in build(tmp_path, *debug).stderr
    assert embedded_kernels(tmp_path / "program")["_ZTS3AddILi1EE"].mentions("1.001000e+03")


def test_the_edited_kernel_is_the_one_that_runs(tmp_path):
    def result():
        flags = [*SLIM, "-DCOUNT=1", f"--esimd-kernels={tmp_path}"]
        values = np.zeros(8, np.float32)
        esimd_runtime.build(SOURCE, flags, device="cpu")["Add<0>"].launch(1, values, 0)
        return values[0]

    assert result() == 1000
    edit(saved(tmp_path)["Add<0>"], "1.000000e+03", "4.200000e+01")
    assert result() == 42
    saved(tmp_path)["Add<0>"].unlink()
    assert result() == 1000


def test_a_change_of_source_behind_an_edit(tmp_path):
    build(tmp_path)
    files = saved(tmp_path / FOLDER)
    edit(files["Add<0>"], "1.000000e+03", "4.200000e+01")

    changed = build(tmp_path, "-DBASE=2000")
    assert f"{files['Add<0>'].name}: warning: the kernel has changed since" in changed.stderr
    assert "2.001000e+03" in files["Add<1>"].read_text()

    other_arguments = build(tmp_path, "-DBLOCK=block", status=1)
    assert "takes (ptr addrspace(1) svmptr_t, unused), but the program passes" in other_arguments.stderr
    assert "4.200000e+01" in files["Add<0>"].read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ret void", "ret vod", "not valid LLVM IR: line"),
        ("_ZTS3AddILi0EE", "renamed", "must define _ZTS3AddILi0EE"),
        ("version 1,", "version 2,", "version 2 of the saved-kernel format"),
    ],
)
def test_a_bad_edit_names_its_file(tmp_path, old, new, message):
    build(tmp_path, count=1)
    path = saved(tmp_path / FOLDER)["Add<0>"]
    edit(path, old, new)
    error = build(tmp_path, count=1, status=1).stderr.partition(f"{FOLDER}/{path.name}: error: ")[2]
    assert message in error.splitlines()[0]
    assert new in path.read_text()


def test_ahead_of_time_only_the_edited_kernel_is_compiled_again(tmp_path):
    target = "-fsycl-targets=intel_gpu_pvc"
    assert len(steps(build(tmp_path, target), "compiling")) == 2
    images = set(embedded_images(tmp_path / "program"))
    edit(saved(tmp_path / FOLDER / "intel_gpu_pvc")["Add<1>"], "1.001000e+03", "4.200000e+01")
    assert len(steps(build(tmp_path, target), "compiling")) == 1
    assert len(set(embedded_images(tmp_path / "program")) - images) == 1
